import { LRUCache } from "lru-cache";
import type { Reason } from "../../machines/fate.ts";
import type { InboundMessage, Incoming } from "../../machines/message.ts";
import type { Config } from "../config/schema.ts";

/** Five times the longest message of any platform. */
export const MAX_TEXT_LENGTH = 200_000;
const DEFAULT_PER_MINUTE = 600;
const MINUTE_MS = 60_000;
/** A crowd must not grow the heap. Each message renews its sender's place, so one who floods stays among these. */
const MOST_SENDERS = 2000;
export const KEPT_OF_OVERSIZED = 2000;

export const BODIES = ["Body", "BodyForAgent", "BodyForCommands", "CommandBody", "RawBody"] as const;

/** Why a message is past a limit, and what its sender is told. */
export type Excess = Reason & { reply?: string };

const isTooLong = (message: Incoming): boolean =>
  BODIES.some((field) => (message[field]?.length ?? 0) > MAX_TEXT_LENGTH);

export function textExcess(message: Incoming): Excess | undefined {
  if (!isTooLong(message)) return undefined;
  const limit = `${MAX_TEXT_LENGTH.toLocaleString("en")} characters`;
  return { reason: `its text is longer than ${limit}`, reply: `That message is too long: the limit is ${limit}.` };
}

interface Minute {
  /** When it began, by the platform's time. */
  since: number;
  /** When it began, by the gateway's time. */
  seenAt: number;
  count: number;
  wasTold: boolean;
}

/** Counts each sender's messages by the minute. */
export class SenderRates {
  readonly #minutes = new LRUCache<string, Minute>({ max: MOST_SENDERS });

  /** It goes by when a message was written, so that a backlog after an outage is not taken for a flood. */
  excess(config: Config, message: InboundMessage, now: number, isAddressed: () => boolean): Excess | undefined {
    const limit = config.messages?.inbound?.maxPerMinute ?? DEFAULT_PER_MINUTE;
    if (limit === 0) return undefined;
    const { channel, accountId, sender, sentAt = now } = message;
    const key = `${channel}/${accountId}/${sender.id}`;
    let minute = this.#minutes.get(key);
    if (!minute || sentAt - minute.since >= MINUTE_MS || now - minute.seenAt >= MINUTE_MS) {
      this.#minutes.set(key, (minute = { since: sentAt, seenAt: now, count: 0, wasTold: false }));
    }
    if (++minute.count <= limit) return undefined;

    const tells = !minute.wasTold && isAddressed();
    minute.wasTold ||= tells;
    return {
      reason: `the sender wrote more than ${limit} messages in a minute`,
      key: "messages.inbound.maxPerMinute",
      reply: tells
        ? `That is more than ${limit} messages in a minute. Wait a moment, then send the rest again.`
        : undefined,
    };
  }
}
