import { LRUCache } from "lru-cache";
import type { Reason } from "../../../machines/fate.ts";
import { type Address, addressKey, addressOf, type InboundMessage } from "../../../machines/message.ts";
import type { Config } from "../../config/schema.ts";
import { type BotLoopLimits, botLoopLimits } from "./bot-loop-limits.ts";

const MOST_TRACKED = 2000;

/** This account and one other bot, in one conversation. */
interface Exchange {
  limits: BotLoopLimits;
  /** When either side wrote, oldest first. */
  events: number[];
  ignoredUntil: number;
}

/** Returns whether this event is one too many, which starts the cooldown. */
function count(exchange: Exchange, now: number): boolean {
  const { maxEventsPerWindow, windowSeconds, cooldownSeconds } = exchange.limits;
  exchange.events = [...exchange.events.filter((time) => time > now - windowSeconds * 1000), now];
  if (exchange.events.length <= maxEventsPerWindow) return false;
  exchange.events = [];
  exchange.ignoredUntil = now + cooldownSeconds * 1000;
  return true;
}

/** Pauses two bots that answer each other fast. `exchangeRefusal` is what ends an exchange. */
export class BotLoopGuard {
  readonly #exchanges = new LRUCache<string, Exchange>({ max: MOST_TRACKED });
  /** The conversations where a bot wrote last. A send there is taken to answer it. */
  readonly #lastSpeakers = new LRUCache<string, Exchange>({ max: MOST_TRACKED });

  /** Counts an admitted message, a person's too, and says why it is ignored if it is. */
  received(config: Config, message: InboundMessage, now: number): Reason | undefined {
    if (!message.sender.isBot && this.#lastSpeakers.size === 0) return undefined;
    const conversation = addressKey(addressOf(message));
    this.#lastSpeakers.delete(conversation);
    const limits = botLoopLimits(config, message);
    if (!limits) return undefined;

    const key = conversation + message.sender.id;
    const exchange = { events: [], ignoredUntil: -Infinity, ...this.#exchanges.get(key), limits };
    this.#exchanges.set(key, exchange);
    this.#lastSpeakers.set(conversation, exchange);
    if (now >= exchange.ignoredUntil && !count(exchange, now)) return undefined;
    return { reason: "this bot and the agent were answering each other too fast", key: limits.key };
  }

  /** Counts one of our own replies. */
  sent(address: Address, now: number): void {
    const exchange = this.#lastSpeakers.peek(addressKey(address));
    if (exchange && now >= exchange.ignoredUntil) count(exchange, now);
  }
}
