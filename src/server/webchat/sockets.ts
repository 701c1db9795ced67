import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { type WebSocket, WebSocketServer } from "ws";
import { z } from "zod";
import { parseJson } from "../../../channels/json.ts";
import {
  type AgentsFrame,
  type ChatEvents,
  MAX_FRAME_BYTES,
  PROTOCOL,
  type ResponseFrame,
} from "../../../visualizations/chat/protocol.ts";
import { numbered } from "../../../visualizations/chat/replies.ts";
import type { Cancel } from "../../clock.ts";
import { getOrCreate } from "../../config/setting.ts";
import type { Gateway } from "../../gateway.ts";
import { ConsoleMethodTable } from "../console/methods.ts";
import { describeProblem } from "../problems.ts";
import { pressedBy } from "./buttons.ts";
import type { ChatMethodTable } from "./methods.ts";
import { statusOf, toChatEntry } from "./view.ts";

/** A reader that falls this far behind is cut off. A chat loses nothing, since it catches up from the transcript. */
const MAX_BUFFERED_BYTES = 8 * 1024 * 1024;
const PING_MS = 30_000;

const requestId = z.looseObject({ id: z.union([z.string(), z.number()]) });
const requestFrame = z.object({ type: z.literal("req"), method: z.string(), params: z.unknown().default({}) });

export function socketServer(maxPayload: number): WebSocketServer {
  const handleProtocols = (offered: Set<string>): string | false => offered.has(PROTOCOL) && PROTOCOL;
  return new WebSocketServer({ noServer: true, maxPayload, handleProtocols });
}

export function sendFrame(socket: WebSocket, frame: string): void {
  if (socket.bufferedAmount > MAX_BUFFERED_BYTES) socket.terminate();
  else socket.send(frame);
}

interface Client {
  socket: WebSocket;
  /** The sessions that it hears about, each with what ends that. */
  sessions: Map<string, Cancel>;
  console: ConsoleMethodTable;
  answeredPing: boolean;
  hasListedAgents?: true;
}

/** WebChat's connections: takes their requests, and tells each what happens in the sessions that it follows. */
export class ChatSockets {
  readonly #clients = new Set<Client>();
  readonly #server = socketServer(MAX_FRAME_BYTES);
  readonly #reloads: { unsubscribe(): void };
  #cancelPing: Cancel;

  constructor(
    private readonly gateway: Gateway,
    private readonly methods: ChatMethodTable,
  ) {
    const { feed, stores } = gateway;
    // Each view that a console watches listens too, and any number may be open.
    feed.setMaxListeners(0);
    for (const name of ["entry", "revised"] as const) {
      feed.on(name, ({ sessionKey, entry }) =>
        this.#publish(sessionKey, `chat.${name}`, () => ({
          entry: toChatEntry(stores.ofSession(sessionKey), sessionKey, entry),
        })),
      );
    }
    feed.on("delta", ({ sessionKey, turn, ...delta }) =>
      this.#publish(sessionKey, "chat.delta", () => ({ runId: turn, ...delta })),
    );
    feed.on("modelFailure", ({ sessionKey, turn, detail }) =>
      this.#publish(sessionKey, "chat.modelFailure", () => ({ runId: turn, detail })),
    );
    feed.on("fate", ({ sessionKey, messageId, verdict }) => {
      if (verdict.fate === "received")
        this.#publish(sessionKey, "chat.pressed", () => pressedBy(stores.ofSession(sessionKey), messageId));
      this.#publish(sessionKey, "chat.fate", () => ({ runId: messageId, ...verdict }));
    });
    feed.on("snapshot", ({ sessionKey }) =>
      this.#publish(sessionKey, "chat.state", () => statusOf(stores.ofSession(sessionKey), sessionKey)),
    );
    feed.on("reply", ({ sessionKey, text, media, buttons }) =>
      this.#publish(sessionKey, "chat.reply", () => ({
        // A client that shows only this text still shows the choices.
        text: buttons ? `${text}\n\n${numbered(buttons.map(({ label }) => label))}` : text,
        media: media && { mimeType: media.mimeType, fileName: media.fileName },
      })),
    );
    this.#reloads = gateway.live.select(({ config }) => config).subscribe(() => this.#publishAgents());
    this.#cancelPing = this.#schedulePing();
  }

  accept(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    this.#server.handleUpgrade(request, stream, head, (socket) => {
      const console = new ConsoleMethodTable(this.gateway, (payload) =>
        sendFrame(client.socket, JSON.stringify({ type: "event", event: "console.view", payload })),
      );
      const client: Client = { socket, sessions: new Map(), console, answeredPing: true };
      this.#clients.add(client);
      socket.on("close", () => {
        this.#clients.delete(client);
        for (const unfollow of client.sessions.values()) unfollow();
        console.close();
      });
      socket.on("error", (error) => this.gateway.log.debug(`a WebChat connection failed: ${error.message}`));
      socket.on("pong", () => (client.answeredPing = true));
      socket.on("message", (data: Buffer) => void this.#answer(client, data.toString()));
    });
  }

  close(): void {
    this.#cancelPing();
    this.#reloads.unsubscribe();
    this.#server.close();
    for (const { socket, console } of this.#clients) {
      console.close();
      socket.terminate();
    }
  }

  async #answer(client: Client, text: string): Promise<void> {
    let response: ResponseFrame;
    let id: ResponseFrame["id"] = null;
    try {
      const frame = requestId.parse(parseJson(text));
      ({ id } = frame);
      const { method, params } = requestFrame.parse(frame);
      if (method === "agents.list") client.hasListedAgents = true;
      const result = method.startsWith("console.")
        ? client.console.call(method, params)
        : this.methods.call(method, params, (key) => this.#subscribe(client, key));
      response = { type: "res", id, ok: true, payload: result instanceof Promise ? await result : result };
    } catch (error) {
      response = { type: "res", id, ok: false, error: describeProblem(error, this.gateway.log) };
    }
    sendFrame(client.socket, JSON.stringify(response));
  }

  #subscribe(client: Client, key: string): void {
    if (this.#clients.has(client)) getOrCreate(client.sessions, key, () => this.gateway.host.reader.follow(key));
  }

  /** The payload is worked out only if someone is listening. Without one there is no event. */
  #publish<Name extends keyof ChatEvents>(
    sessionKey: string,
    event: Name,
    payload: () => ChatEvents[Name] | undefined,
  ): void {
    let frame: string | undefined;
    for (const client of this.#clients) {
      if (!client.sessions.has(sessionKey)) continue;
      if (frame === undefined) {
        const fields = payload();
        if (!fields) return;
        frame = JSON.stringify({ type: "event", event, payload: { sessionKey, ...fields } });
      }
      sendFrame(client.socket, frame);
    }
  }

  #publishAgents(): void {
    const frame: AgentsFrame = { type: "event", event: "agents.changed", payload: this.methods.agents() };
    for (const { socket, hasListedAgents } of this.#clients)
      if (hasListedAgents) sendFrame(socket, JSON.stringify(frame));
  }

  #schedulePing(): Cancel {
    const { clock } = this.gateway;
    return clock.at(clock.now() + PING_MS, () => {
      for (const client of this.#clients) {
        if (client.answeredPing) client.socket.ping();
        else client.socket.terminate();
        client.answeredPing = false;
      }
      this.#cancelPing = this.#schedulePing();
    });
  }
}
