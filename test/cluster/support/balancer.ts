import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";
import { freePort } from "../../support/ports.ts";

let installations = 0;

/** Ports that have failed a health check. */
export const unhealthy = new Set();

/** Hands each TCP connection to the next port that accepts it. */
async function startBalancer(ports) {
  const sockets = new Set();
  let turn = 0;
  const server = createServer({ noDelay: true }, async (client) => {
    sockets.add(client.on("error", () => {}));
    const first = turn++;
    const healthy = ports.filter((port) => !unhealthy.has(port));
    for (const offset of healthy.keys()) {
      const upstream = connect({ host: "127.0.0.1", port: healthy[(first + offset) % healthy.length], noDelay: true });
      if (!(await once(upstream, "connect").catch(() => false))) continue;
      upstream.on("error", () => {}).on("close", () => client.destroy());
      client.on("close", () => upstream.destroy());
      return void client.pipe(upstream).pipe(client);
    }
    client.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

/** The `cluster` block for each gateway of a new installation, behind one balancer. */
export async function clusterBlocks(restate, gateways) {
  const ports = [];
  while (ports.length < gateways) ports.push(await freePort());
  const shared = { ...restate.block, name: `Test${++installations}`, advertise: await startBalancer(ports) };
  return ports.map((port) => ({ ...shared, port }));
}
