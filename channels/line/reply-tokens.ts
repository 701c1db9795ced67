import { LRUCache } from "lru-cache";

/** LINE promises a minute. */
const LIFE_MS = 50_000;
const MOST_PER_CHAT = 10;

interface Token {
  token: string;
  expiresAt: number;
}

/** Each incoming message allows one free request. Every other is a push, which counts against the month's allowance. */
export class ReplyTokens {
  /** By chat, oldest first. */
  readonly #unused = new LRUCache<string, Token[]>({ max: 1000 });
  /** How each send was tried, by its idempotency key. */
  readonly #tried = new LRUCache<string, Token | "push">({ max: 1000 });

  add(chat: string, token: string): void {
    const others = (this.#unused.get(chat) ?? []).filter((known) => known.token !== token);
    this.#unused.set(chat, [...others, { token, expiresAt: Date.now() + LIFE_MS }].slice(-MOST_PER_CHAT));
  }

  /**
   * The token for a send, or undefined if it is to be a push. A repeat never gets a new token: the first attempt may
   * have arrived, and only a push's retry key can tell.
   */
  take(chat: string, key: string): string | undefined {
    const way = this.#tried.get(key) ?? this.#oldest(chat) ?? "push";
    this.#tried.set(key, way);
    return way !== "push" && way.expiresAt > Date.now() ? way.token : undefined;
  }

  refused(key: string): void {
    this.#tried.set(key, "push");
  }

  #oldest(chat: string): Token | undefined {
    const [oldest, ...others] = (this.#unused.get(chat) ?? []).filter(({ expiresAt }) => expiresAt > Date.now());
    this.#unused.set(chat, others.length > 0 ? others : undefined);
    return oldest;
  }
}
