import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";
import { freePort } from "../../support/ports.ts";

let installations = 0;

/** Ports that have failed a health check. */
export const unhealthy = new Set();

/** Hands each TCP connection to the next port that accepts it. */
export async function startBalancer(ports) {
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
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** All that has passed, in both directions. */
    bytes: () => [...sockets].reduce((sum, socket) => sum + socket.bytesRead + socket.bytesWritten, 0),
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

/** The `cluster` block for each gateway of a new installation, behind one balancer. */
export async function clusterBlocks(restate, gateways) {
  const ports = [];
  while (ports.length < gateways) ports.push(await freePort());
  const balancer = await startBalancer(ports);
  const shared = { ...restate.block, name: `Test${++installations}`, advertise: balancer.url };
  onTestFinished(async () => {
    balancer.close();
    await restate.endWorkOf(shared.name);
  });
  return ports.map((port) => ({ ...shared, port }));
}
