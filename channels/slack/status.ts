import { LRUCache } from "lru-cache";
import type { Destination, PlatformRequest, TypingRequest } from "../contract.ts";
import type { SlackClient } from "./client.ts";
import type { Extras } from "./extras.ts";
import { react } from "./reactions.ts";

/** Slack puts the app's name before it. */
const WORKING = "is thinking…";
/** Slack drops a status after two minutes. */
const RENEW_AFTER_MS = 60_000;

export interface StatusPorts {
  client: SlackClient;
  channelOf(request: PlatformRequest): Promise<string>;
  typingReaction: string | undefined;
  extras: Extras;
}

/** A request that got no answer may have worked, so it counts as `set`. */
type Sign = "none" | "set" | "unavailable";

/** What one conversation is shown. */
interface Shown {
  /** The message that has the signs. Several agents may be at work there, on different ones. */
  messageId?: string;
  renewAt: number;
  status: Sign;
  reaction: Sign;
  /** Its last request. Each waits for the one before, or a slow one would bring back what has been cleared. */
  last: Promise<unknown>;
}

const keyOf = ({ to, threadId }: Destination): string => `${to}/${threadId ?? ""}`;

/**
 * A status belongs to a thread. In a direct chat the message being answered can stand for one. In a room it would
 * point people at a thread where no answer comes.
 */
function anchorOf({ to, threadId, messageId }: TypingRequest): string | undefined {
  return threadId ?? (to.startsWith("user:") ? messageId : undefined);
}

/** Shows that the app is at work, by Slack's status and by `typingReaction`. */
export class Status {
  readonly #shown = new LRUCache<string, Shown>({ max: 1000 });

  constructor(private readonly ports: StatusPorts) {}

  show(request: TypingRequest): Promise<void> {
    return this.#inTurn(request, (shown) => {
      const marked = { ...request, messageId: (shown.messageId ??= request.messageId) };
      return [this.#showStatus(marked, shown), this.#showReaction(marked, shown)];
    });
  }

  clear(request: TypingRequest): Promise<void> {
    return this.#inTurn(request, (shown) => {
      const { status, reaction, messageId } = shown;
      const marked = { ...request, messageId };
      Object.assign(shown, { messageId: undefined, renewAt: 0, status: "none", reaction: "none" });
      return [status === "set" && this.#setStatus(marked, ""), reaction === "set" && this.#react(marked, true)];
    });
  }

  /** A post clears the status, though the work may go on. */
  notePost(destination: Destination): void {
    const shown = this.#shown.get(keyOf(destination));
    if (shown) shown.renewAt = 0;
  }

  async #inTurn(destination: Destination, start: (shown: Shown) => (Promise<unknown> | false)[]): Promise<void> {
    const key = keyOf(destination);
    const shown = this.#shown.get(key) ?? { renewAt: 0, status: "none", reaction: "none", last: Promise.resolve() };
    this.#shown.set(key, shown);
    const results = shown.last.then(() => Promise.allSettled(start(shown).filter((request) => request !== false)));
    shown.last = results;
    for (const result of await results) if (result.status === "rejected") throw result.reason;
  }

  async #showStatus(request: TypingRequest, shown: Shown): Promise<void> {
    if (shown.status === "unavailable" || performance.now() < shown.renewAt) return;
    shown.status = "set";
    shown.renewAt = performance.now() + RENEW_AFTER_MS;
    if (!(await this.#setStatus(request, WORKING))) shown.status = "unavailable";
  }

  async #showReaction(request: TypingRequest, shown: Shown): Promise<void> {
    if (shown.reaction !== "none") return;
    shown.reaction = "set";
    if (!(await this.#react(request, false))) shown.reaction = "unavailable";
  }

  async #setStatus(request: TypingRequest, status: string): Promise<boolean> {
    const thread = anchorOf(request);
    if (thread === undefined) return false;
    const { client, extras } = this.ports;
    const channel = await this.ports.channelOf(request);
    return extras.attempt("The status", () =>
      client.call("assistant.threads.setStatus", request.signal, (api) =>
        api.assistant.threads.setStatus({ channel_id: channel, thread_ts: thread, status }),
      ),
    );
  }

  async #react(request: TypingRequest, remove: boolean): Promise<boolean> {
    const { client, extras, typingReaction: emoji } = this.ports;
    const { messageId } = request;
    if (!emoji || messageId === undefined) return false;
    const channel = await this.ports.channelOf(request);
    return extras.attempt("typingReaction", () => react(client, channel, { ...request, messageId, emoji, remove }));
  }
}
