import { LRUCache } from "lru-cache";
import type { Reason } from "../../../machines/fate.ts";
import { type Address, addressKey, addressOf, type InboundMessage } from "../../../machines/message.ts";
import { Account } from "../../config/accounts.ts";
import type { Config } from "../../config/schema.ts";
import { Room } from "../../routing/room.ts";

const MOST_TRACKED = 2000;

const DEFAULTS = { enabled: true, maxEventsPerWindow: 20, windowSeconds: 60, cooldownSeconds: 60 };

type Limits = typeof DEFAULTS & { key: string };

/** This account and one other bot, in one conversation. */
interface Exchange {
  limits: Limits;
  /** When either side wrote, oldest first. */
  events: number[];
  ignoredUntil: number;
}

function limitsFor(config: Config, message: InboundMessage): Limits {
  const account = new Account(config, message.channel, message.accountId);
  const layers = account.layers.map(({ path, settings }) => ({
    key: `${path}.botLoopProtection`,
    value: settings.botLoopProtection,
  }));
  if (message.peer.kind !== "direct") layers.unshift(new Room(account, message).get("botLoopProtection"));
  const key = layers.find(({ value }) => value !== undefined)?.key ?? `channels.${message.channel}.botLoopProtection`;
  return layers.reduceRight<Limits>((all, { value }) => ({ ...all, ...value }), { ...DEFAULTS, key });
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

/** Breaks up two bots that keep answering each other. */
export class BotLoopGuard {
  readonly #exchanges = new LRUCache<string, Exchange>({ max: MOST_TRACKED });
  /** The conversations where a bot wrote last. A send there is taken to answer it. */
  readonly #lastSpeakers = new LRUCache<string, Exchange>({ max: MOST_TRACKED });

  /** Counts an admitted message, a person's too, and says why it is ignored if it is. */
  received(config: Config, message: InboundMessage, now: number): Reason | undefined {
    if (!message.sender.isBot && this.#lastSpeakers.size === 0) return undefined;
    const conversation = addressKey(addressOf(message));
    this.#lastSpeakers.delete(conversation);
    const limits = message.sender.isBot ? limitsFor(config, message) : undefined;
    if (!limits?.enabled) return undefined;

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
