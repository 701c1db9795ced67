import type { WAMessage } from "baileys";
import { LRUCache } from "lru-cache";
import type { EventBase, InboundMessage } from "../../machines/message.ts";
import { contentOf, contextOf } from "./content.ts";

const CHATS_KEPT = 200;
const MESSAGES_KEPT = 2000;
const REACTIONS_KEPT = 200;

export interface Seen {
  message: WAMessage;
  inbound: InboundMessage;
}

/** The latest messages. A quote carries the message that it quotes, and a receipt its key. */
export class Chats {
  readonly #messages = new LRUCache<string, Seen>({ max: MESSAGES_KEPT });
  readonly #expirations = new LRUCache<string, number>({ max: CHATS_KEPT });
  readonly #reactions = new LRUCache<string, string>({ max: REACTIONS_KEPT });

  remember(seen: Seen): void {
    const { peer, id } = seen.inbound;
    // Senders choose their IDs, so a later message must not take an earlier one's place.
    if (!this.find(peer.id, id)) this.#messages.set(`${peer.id} ${id}`, seen);
    this.#expirations.set(peer.id, contextOf(contentOf(seen.message.message)).expiration || undefined);
  }

  find(to: string, id: string | null | undefined): Seen | undefined {
    return this.#messages.get(`${to} ${id}`);
  }

  /** Notes a person's emoji on a message, and returns the one that they had there before. */
  swapReaction({ peer, sender }: EventBase, id: string, emoji: string | undefined): string | undefined {
    const key = `${peer.id} ${id} ${sender.id}`;
    const before = this.#reactions.get(key);
    this.#reactions.set(key, emoji);
    return before;
  }

  /** After how many seconds the chat's messages disappear, if they do. */
  expiration(to: string): number | undefined {
    return this.#expirations.get(to);
  }
}
