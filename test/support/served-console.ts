import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";
import { systemClock } from "../../src/clock.ts";
import { startGateway } from "./harness.ts";
import { ASSETS_DIR } from "./process.ts";
import { SECRET, servePort } from "./server.ts";

/** The network between a browser and a port. It is `up`, `down` (it resets) or `silent` (it swallows everything). */
async function startNetwork(port) {
  const sockets = new Set();
  let state = "up";
  const track = (socket) => {
    sockets.add(socket);
    return socket.on("error", () => {}).on("close", () => sockets.delete(socket));
  };
  const server = createServer((near) => {
    track(near);
    if (state === "down") near.destroy();
    if (state !== "up") return;
    const far = track(connect(port, "127.0.0.1"));
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  function set(next) {
    state = next;
    for (const socket of sockets) {
      if (next === "silent") socket.unpipe();
      else socket.destroy();
    }
  }
  onTestFinished(() => (set("down"), server.close()));
  return { url: `http://127.0.0.1:${server.address().port}`, set };
}

/** The built console in front of the harness's gateway, on the real clock. It starts much sooner than a process. */
export async function serveConsole(config, options) {
  const h = await startGateway(config, { clock: systemClock, ...options });
  const port = await servePort(h.gateway, undefined, { assetsDir: ASSETS_DIR });
  const network = await startNetwork(port.number);
  return Object.assign(h, { port, network, link: `${network.url}/#token=${SECRET}` });
}
