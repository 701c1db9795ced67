import { LRUCache } from "lru-cache";
import { ChannelError, type ReactRequest } from "../contract.ts";
import { withoutVariants } from "../shared/emoji.ts";
import { selectorOf } from "./target.ts";

const KEPT = 1000;

/** The six that imsg can send, by its name for each, with the emoji that may stand for it. */
const TAPBACKS = Object.entries({
  love: ["❤", "♥"],
  like: ["👍"],
  dislike: ["👎"],
  laugh: ["😂", "🤣", "😆"],
  emphasize: ["‼", "❗"],
  question: ["❓", "❔"],
});

function kindOf(emoji: string): string {
  const bare = withoutVariants(emoji);
  const [kind] = TAPBACKS.find(([name, signs]) => name === bare || signs.includes(bare)) ?? [];
  if (kind) return kind;
  throw new ChannelError("permanent", `iMessage takes only the tapbacks ❤️ 👍 👎 😂 ‼️ ❓, and not ${emoji}`);
}

/** The bot's tapbacks. A message holds one of them at a time, and a new one takes its place. */
export class Tapbacks {
  readonly #chats = new LRUCache<string, number>({ max: KEPT });
  /** Empty once it has been taken off. */
  readonly #own = new LRUCache<string, string>({ max: KEPT });

  /** A person can have several chats with the bot, such as one for SMS, and a tapback has to name the right one. */
  saw(messageId: string, chatId: number): void {
    this.#chats.set(messageId, chatId);
  }

  async set(
    { to, messageId, emoji, remove = false }: ReactRequest,
    call: (params: object) => Promise<unknown>,
  ): Promise<void> {
    const reaction = kindOf(emoji);
    const own = this.#own.get(messageId);
    // Each request is a message, which the person is notified of.
    if (own !== undefined && (own === reaction) !== remove) return;
    await call({ ...this.#chatOf(to, messageId), message_guid: messageId, reaction, remove });
    this.#own.set(messageId, remove ? "" : reaction);
  }

  /** A direct chat's identifier is the other person's handle. */
  #chatOf(to: string, messageId: string): object {
    const { to: handle, service: _, ...chat } = selectorOf(to, "auto");
    if (handle === undefined) return chat;
    const chatId = this.#chats.get(messageId);
    return chatId === undefined ? { chat_identifier: handle } : { chat_id: chatId };
  }
}
