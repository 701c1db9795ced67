import { LRUCache } from "lru-cache";
import type { Attachment, Sender } from "../../machines/message.ts";

export interface RecentMessage {
  text: string;
  sender: Sender;
  /** When it came to read like this. */
  at?: number;
  quoteToken?: string;
  readToken?: string;
  /** Only for the bot's own. The gateway has the files of everyone else's. */
  sentFile?: Attachment;
}

/** The latest messages. LINE names one by its ID alone, and takes a token to quote it or mark it as read. */
export class RecentMessages {
  readonly #messages = new LRUCache<string, RecentMessage | { isUnsent: true }>({ max: 1000 });

  /** Edits and redeliveries come in any order, and must not bring back an older text or an unsent one. */
  remember(chat: string, id: string, message: RecentMessage): void {
    const known = this.#messages.get(`${chat} ${id}`);
    if (known && ("isUnsent" in known || (known.at ?? 0) > (message.at ?? 0))) return;
    this.#messages.set(`${chat} ${id}`, { ...message, readToken: message.readToken ?? known?.readToken });
  }

  unsend(chat: string, id: string): void {
    this.#messages.set(`${chat} ${id}`, { isUnsent: true });
  }

  find(chat: string, id: string | undefined): RecentMessage | undefined {
    const known = id === undefined ? undefined : this.#messages.get(`${chat} ${id}`);
    return known && "isUnsent" in known ? undefined : known;
  }
}
