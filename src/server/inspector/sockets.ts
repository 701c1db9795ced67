import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import type { WebSocket } from "ws";
import { fromParams, type InspectionChoice } from "../../../visualizations/inspector/protocol.ts";
import type { Gateway } from "../../gateway.ts";
import { NoSuchSessionError } from "../../operator/sessions.ts";
import { withSession } from "../webchat/choice.ts";
import { sendFrame, socketServer } from "../webchat/sockets.ts";

/** The Stately inspector is attached for as long as one of these sockets is open. */
export class InspectorSockets {
  readonly #server = socketServer(1024);

  constructor(private readonly gateway: Gateway) {}

  accept(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    const choice = fromParams(new URL(request.url ?? "", "ws://gateway").searchParams);
    this.#server.handleUpgrade(request, stream, head, (socket) => {
      socket.on("error", (error) => this.gateway.log.debug(`an inspector's connection failed: ${error.message}`));
      this.#attach(socket, choice).catch((error: unknown) => {
        // A closing frame has no room for a session key.
        if (error instanceof NoSuchSessionError) return socket.close(4404, "There is no such session.");
        this.gateway.log.error({ err: error }, "an inspector could not attach");
        socket.close(1011, "The inspector could not be attached. The gateway's log says why.");
      });
    });
  }

  close(): void {
    for (const socket of this.#server.clients) socket.terminate();
    this.#server.close();
  }

  async #attach(socket: WebSocket, { sessionKey: typed, reveal }: InspectionChoice): Promise<void> {
    const { Inspection } = await import("./stream.ts");
    const sessionKey =
      typed === undefined ? undefined : await withSession(this.gateway, { sessionKey: typed }, (_, key) => key);
    if (socket.readyState !== socket.OPEN) return;
    if (sessionKey !== undefined) socket.on("close", this.gateway.host.reader.follow(sessionKey));
    const inspection = new Inspection(this.gateway, { sessionKey, reveal }, (event) =>
      sendFrame(socket, JSON.stringify(event)),
    );
    socket.on("close", () => inspection.detach());
    this.gateway.log.info({ session: sessionKey, reveal }, "an inspector attached");
  }
}
