import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { http } from "../../channels/shared/node-http.ts";
import { messageOf, UserError } from "../errors.ts";
import { Guard } from "./guard.ts";
import type { Routes, ServerOptions } from "./routes.ts";

export interface Server {
  port: number;
  close(): Promise<void>;
}

/** Serves the page, the API and WebChat on one port. Their code is loaded by the first request. */
export async function startServer(options: ServerOptions): Promise<Server> {
  const { gateway, listener } = options;
  const guard = new Guard(listener, gateway.config.gateway?.controlUi?.allowedOrigins ?? [], gateway.clock);
  let loading: Promise<Routes> | undefined;
  const serve = (connection: { destroy(): void }, use: (routes: Routes) => Promise<void>): void => {
    loading ??= import("./routes.ts").then(({ createRoutes }) => createRoutes(options, guard));
    loading.then(use).catch((error: unknown) => {
      gateway.log.error({ err: error }, "could not serve a request");
      connection.destroy();
    });
  };
  const server = http.createServer((request, response) =>
    serve(response, (routes) => routes.request(request, response)),
  );
  server.on("upgrade", (request, socket, head) => {
    socket.on("error", () => socket.destroy());
    serve(socket, (routes) => routes.upgrade(request, socket, head));
  });

  try {
    await once(server.listen(listener.port, listener.host), "listening");
  } catch (error) {
    const isTaken = (error as NodeJS.ErrnoException).code === "EADDRINUSE";
    const cause = isTaken ? "something else is using it. Choose another with --port" : messageOf(error);
    throw new UserError(`Cannot listen on ${listener.host} port ${listener.port}: ${cause}.`);
  }

  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      const closed = once(server.close(), "close");
      await loading?.then(
        (routes) => routes.close(),
        () => {},
      );
      server.closeAllConnections();
      await closed;
    },
  };
}
