import { LRUCache } from "lru-cache";
import type { InboundMessage, Sender } from "../../machines/message.ts";

const KEPT = 1000;

export interface Quotable {
  text: string;
  sender: Sender;
  /** What the platform needs to show this message as a quote. */
  handle?: string;
}

/** The account itself, on a platform that need not say what its ID is. */
export const SELF: Sender = { id: "", isBot: true, isSelf: true };

/** The latest messages, for a platform that names a quoted message without saying who wrote it or what it was. */
export class Quotes {
  readonly #messages = new LRUCache<string, Quotable>({ max: KEPT });

  remember(chat: string, id: string, message: Quotable): void {
    this.#messages.set(`${chat} ${id}`, message);
  }

  find(chat: string, id: string | undefined): Quotable | undefined {
    return id === undefined ? undefined : this.#messages.get(`${chat} ${id}`);
  }

  /** What is known of the message that a new one quotes. */
  context(chat: string, id: string | undefined): Pick<InboundMessage, "ReplyToId" | "ReplyToBody" | "ReplyToSender"> {
    const quoted = this.find(chat, id);
    return { ReplyToId: id, ReplyToBody: quoted?.text, ReplyToSender: quoted?.sender };
  }
}
