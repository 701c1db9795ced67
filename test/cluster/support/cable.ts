import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";

/** A TCP relay to a port. While it is cut, nothing passes and nothing is closed, as in a broken network. */
export async function startCable(port) {
  const sockets = new Set();
  const cable = { isCut: false };
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host: "127.0.0.1", port, noDelay: true });
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(from.on("error", () => {}));
      from.on("data", (bytes) => cable.isCut || to.write(bytes)).on("close", () => cable.isCut || to.destroy());
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const reset = () => sockets.forEach((socket) => socket.destroy());
  onTestFinished(() => (server.close(), reset()));
  /** What lost bytes in between is closed. */
  const mend = () => ((cable.isCut = false), reset());
  return Object.assign(cable, { port: server.address().port, mend });
}
