import { LRUCache } from "lru-cache";
import type { AccountContext, Link } from "../contract.ts";
import type { TelegramClient } from "./client.ts";
import { Supergroups } from "./supergroups.ts";

const MOST_MESSAGES = 2000;
const MOST_REDIRECTS = 200;

/** What a later update or request needs to know of a message, and Telegram does not say. */
interface Remembered {
  /** A reaction names no topic. */
  topic?: number;
  /** A checksum of what it said, and the update that brought that. */
  content?: number;
  updateId?: number;
  /** The bot's one reaction to it. */
  emoji?: string;
}

/** What receiving and sending share, for as long as the account is open. */
export class Bot {
  readonly supergroups: Supergroups;
  /**
   * New IDs that only a refused request has named. They steer requests but no session, since the upgrade may be
   * years old and the supergroup have a session of its own.
   */
  readonly redirects = new LRUCache<number, number>({ max: MOST_REDIRECTS });
  /** Unset on a gateway that only sends. */
  link: Link | undefined;
  readonly #messages = new LRUCache<string, Remembered>({ max: MOST_MESSAGES });

  constructor(
    readonly account: AccountContext,
    readonly client: TelegramClient,
  ) {
    this.supergroups = new Supergroups(account);
  }

  recall(chatId: number | string, messageId: number): Remembered {
    return this.#messages.get(`${chatId}/${messageId}`) ?? {};
  }

  remember(chatId: number | string, messageId: number, facts: Remembered): void {
    this.#messages.set(`${chatId}/${messageId}`, { ...this.recall(chatId, messageId), ...facts });
  }
}
