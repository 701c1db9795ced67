import { type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import { getRequestListener } from "@hono/node-server";
import { SOCKET_PATH } from "../../visualizations/inspector/protocol.ts";
import type { ListenerSettings } from "../config/listener.ts";
import type { Gateway } from "../gateway.ts";
import type { Guard } from "./guard.ts";
import { createApp } from "./http.ts";
import { InspectorSockets } from "./inspector/sockets.ts";
import { TurnWebhooks } from "./turn-webhooks/endpoints.ts";
import { ChatMethodTable } from "./webchat/methods.ts";
import { ChatSockets } from "./webchat/sockets.ts";

export interface ServerOptions {
  gateway: Gateway;
  listener: ListenerSettings;
  /** The folder with the built page. */
  assetsDir: string;
  /** Replaces Stately's page. */
  inspectorUrl?: string;
  usesDemo(agentId: string): boolean;
}

export interface Routes {
  request(request: IncomingMessage, response: ServerResponse): Promise<void>;
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void>;
  /** Resolves once the requests that wait for a turn have been answered. */
  close(): Promise<void>;
}

/** All that is served on the port. */
export function createRoutes(options: ServerOptions, guard: Guard): Routes {
  const { gateway, assetsDir, inspectorUrl = "https://stately.ai/inspect" } = options;
  const turnWebhooks = new TurnWebhooks(gateway);
  const app = createApp(gateway, { guard, turnWebhooks, assetsDir, inspectorUrl });
  const sockets = new ChatSockets(gateway, new ChatMethodTable(gateway, (agentId) => options.usesDemo(agentId)));
  const inspectors = new InspectorSockets(gateway);
  return {
    request: getRequestListener(app.fetch, { overrideGlobalObjects: false }),
    async upgrade(request, socket, head) {
      const refusal = guard.checkPlace(request) ?? (await guard.checkSecret(request));
      const path = request.url?.split("?")[0];
      const taker = path === "/ws" ? sockets : path === `/${SOCKET_PATH}` ? inspectors : undefined;
      if (taker && !refusal) return taker.accept(request, socket, head);
      const status = refusal?.status ?? 404;
      const answer = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n`;
      socket.end(answer, () => socket.destroy());
    },
    close() {
      sockets.close();
      inspectors.close();
      return turnWebhooks.close();
    },
  };
}
