import { LRUCache } from "lru-cache";
import { ChannelError, type ReactRequest } from "../contract.ts";
import { standardEmoji } from "./emoji.ts";

const KEPT = 200;

/** The account's reactions on a platform that takes any emoji, but only one from each person on a message. */
export class SoleReactions {
  readonly #shown = new LRUCache<string, string>({ max: KEPT });

  constructor(private readonly platform: string) {}

  /** A removal takes off whatever is there, so it is not sent for an emoji that another has replaced. */
  async change(request: ReactRequest, send: (emoji: string) => Promise<unknown>): Promise<void> {
    const emoji = standardEmoji(request.emoji);
    if (!emoji) throw new ChannelError("permanent", `${this.platform} takes one Unicode emoji, such as 👍`);
    const key = `${request.to} ${request.messageId}`;
    const before = this.#shown.get(key);
    if (request.remove && before !== undefined && before !== emoji) return;
    this.#shown.set(key, request.remove ? "" : emoji);
    try {
      await send(emoji);
    } catch (error) {
      this.#shown.set(key, before);
      throw error;
    }
  }
}
