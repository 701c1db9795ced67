import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

/** An HTTP server on loopback that lasts as long as the test. */
export async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  const loopback = {
    port,
    url: `http://127.0.0.1:${port}`,
    connections: 0,
    close: () => server.close().closeAllConnections(),
  };
  server.on("connection", () => loopback.connections++);
  onTestFinished(loopback.close);
  return loopback;
}
