import { Link, type LinkOptions, type Socket } from "./link.ts";
import type { ChatEntry, ChatHistory, ChatMethods, EventFrame, SessionChoice } from "./protocol.ts";

const MOST_OPEN = 50;

export interface ChatListener {
  /** Each entry of the session comes exactly once and in order, however often the connection is lost. */
  event(frame: EventFrame): void;
  /** The client has caught up, at first or after a reconnect. */
  attached(sessionKey: string): void;
  disconnected(): void;
  /** The session cannot be opened. */
  failed(error: Error): void;
}

/** Follows one session over WebChat, for the page and the terminal alike. */
export class ChatClient {
  /** The transcript goes further back than the entries that the client began with. */
  beganMidway = false;
  readonly #link: Link<ChatMethods, EventFrame>;
  #lastEntry: number | undefined;
  /** The latest entries whose buttons are unused. Another client may press one while this one is away. */
  #open: number[] = [];

  constructor(
    connect: () => Socket,
    private readonly session: SessionChoice,
    private readonly listener: ChatListener,
    options?: LinkOptions,
  ) {
    this.#link = new Link(
      connect,
      {
        opened: () => this.#catchUp(),
        event: (frame) => this.#receive(frame),
        disconnected: () => listener.disconnected(),
      },
      options,
    );
  }

  /** Resolves once the message is on the gateway's disk. Until then it is sent again under the same key. */
  send(message: string, idempotencyKey: string): Promise<ChatMethods["chat.send"]["result"]> {
    return this.#link.call("chat.send", { ...this.session, message, idempotencyKey }, "repeat");
  }

  /** It can be sent again after a reconnect, since a second press does nothing. */
  async press(entryId: number, index: number): Promise<ChatMethods["chat.press"]["result"]> {
    const first = await this.#link.call("chat.press", { ...this.session, entryId, index }, "repeat");
    if (first.duplicate) this.#showPress(first.sessionKey, entryId, first.index);
    return first;
  }

  /** It is not repeated after a reconnect, where it could hit a later run. */
  async abort(runId?: number): Promise<void> {
    await this.#link.call("chat.abort", { ...this.session, runId }, "fail");
  }

  async entriesBefore(before: number): Promise<ChatHistory> {
    const history = await this.#link.call("chat.history", { ...this.session, before }, "repeat");
    for (const entry of history.entries) this.#noteIfOpen(entry);
    return history;
  }

  async textOf(runId: number): Promise<string> {
    return (await this.#link.call("chat.text", { ...this.session, runId }, "repeat")).text;
  }

  close(): void {
    this.#link.close();
  }

  /** The answer is handled in the same turn that it arrives in, so no live entry can slip in ahead of it. */
  #catchUp(): void {
    const after = this.#lastEntry;
    this.#link.request("chat.history", { ...this.session, after }, "fail", (response) => {
      if (!response.ok) return this.#link.isOpen ? this.listener.failed(new Error(response.error.message)) : undefined;
      const { sessionKey, entries, more, state, waiting } = response.payload as ChatHistory;
      this.#lastEntry ??= 0;
      for (const entry of entries) this.#show(sessionKey, entry);
      if (after === undefined) this.beganMidway = more;
      else if (more) return this.#catchUp();
      this.listener.event({ type: "event", event: "chat.state", payload: { sessionKey, state, waiting } });
      this.listener.attached(sessionKey);
      if (after !== undefined) for (const entryId of this.#open) this.#checkAgain(entryId);
    });
  }

  #checkAgain(entryId: number): void {
    this.#link.request("chat.history", { ...this.session, before: entryId + 1, limit: 1 }, "fail", (response) => {
      if (!response.ok) return;
      const { sessionKey, entries } = response.payload as ChatHistory;
      const [entry] = entries;
      if (entry?.role === "assistant" && entry.unsent !== "held")
        this.#receive({ type: "event", event: "chat.revised", payload: { sessionKey, entry } });
      const pressed = entry?.role === "tool" ? entry.buttons?.pressed : undefined;
      if (pressed !== undefined) this.#showPress(sessionKey, entryId, pressed);
    });
  }

  #noteIfOpen(entry: ChatEntry): void {
    const isUnpressed = entry.role === "tool" && entry.buttons && entry.buttons.pressed === undefined;
    if (!isUnpressed && (entry.role !== "assistant" || entry.unsent !== "held")) return;
    this.#open = [...new Set([...this.#open, entry.id])].sort((a, b) => a - b).slice(-MOST_OPEN);
  }

  #showPress(sessionKey: string, entryId: number, index: number): void {
    this.#receive({ type: "event", event: "chat.pressed", payload: { sessionKey, entryId, index } });
  }

  #show(sessionKey: string, entry: ChatEntry): void {
    this.#receive({ type: "event", event: "chat.entry", payload: { sessionKey, entry } });
  }

  #receive(frame: EventFrame): void {
    if (frame.event === "chat.entry") {
      this.#lastEntry = frame.payload.entry.id;
      this.#noteIfOpen(frame.payload.entry);
    } else if (frame.event === "chat.pressed") this.#open = this.#open.filter((id) => id !== frame.payload.entryId);
    else if (frame.event === "chat.revised") {
      this.#open = this.#open.filter((id) => id !== frame.payload.entry.id);
      this.#noteIfOpen(frame.payload.entry);
    }
    this.listener.event(frame);
  }
}
