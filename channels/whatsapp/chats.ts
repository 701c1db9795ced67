import type { WAMessage, WAMessageKey } from "baileys";
import { LRUCache } from "lru-cache";
import { contextOf } from "./inbound.ts";

const CHATS_KEPT = 200;
const MESSAGES_KEPT = 20;

interface Chat {
  recent: WAMessage[];
  unread: WAMessageKey[];
}

/** The latest messages of each chat. A quote carries the message that it quotes, and a receipt its key. */
export class Chats {
  readonly #chats = new LRUCache<string, Chat>({ max: CHATS_KEPT });

  remember(to: string, message: WAMessage): void {
    const { recent = [], unread = [] } = this.#chats.get(to) ?? {};
    this.#chats.set(to, {
      recent: [...recent, message].slice(-MESSAGES_KEPT),
      unread: [...unread, message.key].slice(-MESSAGES_KEPT),
    });
  }

  find(to: string, id: string | undefined): WAMessage | undefined {
    return this.#chats.get(to)?.recent.find(({ key }) => key.id === id);
  }

  /** After how many seconds the chat's messages disappear, if they do. */
  expiration(to: string): number | undefined {
    const last = this.#chats.get(to)?.recent.at(-1);
    return (last && contextOf(last).expiration) || undefined;
  }

  takeUnread(to: string): WAMessageKey[] {
    return this.#chats.get(to)?.unread.splice(0) ?? [];
  }
}
