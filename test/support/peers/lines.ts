import { once } from "node:events";
import { createServer } from "node:net";
import { createInterface } from "node:readline";

/** A loopback server for a protocol of lines. `accept(socket)` returns the handler for that client's lines. */
export async function serveLines(accept) {
  const sockets = new Set();
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket));
    createInterface({ input: socket, crlfDelay: Infinity })
      .on("line", accept(socket))
      .on("error", () => {});
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const disconnect = () => sockets.forEach((socket) => socket.destroy());
  return {
    port: server.address().port,
    sockets,
    disconnect,
    close: () => new Promise((resolve) => (server.close(resolve), disconnect())),
  };
}
