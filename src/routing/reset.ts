import { traitsOf } from "../../channels/registry.ts";
import type { ChannelTraits } from "../../channels/traits.ts";
import type { Reason } from "../../machines/fate.ts";
import type { Config } from "../config/schema.ts";
import { firstSet, own, type Setting } from "../config/setting.ts";
import { type RouteSubject, threadOf } from "./subject.ts";

type Reset = Required<NonNullable<NonNullable<Config["session"]>["reset"]>>;

export interface SessionTimes {
  /** When the current context began: at creation, or at the last reset. */
  startedAt: number;
  /** When the message before this one came. */
  lastInteractionAt: number;
}

function typeOf(traits: ChannelTraits, message: RouteSubject): "direct" | "group" | "thread" {
  if (message.peer.kind === "direct") return "direct";
  return threadOf(traits, message) === undefined ? "group" : "thread";
}

/** The last time that the local clock struck `hour`. Calendar days, since some last 23 or 25 hours. */
function lastStroke(hour: number, now: number): number {
  const today = new Date(now);
  const stroke = (daysAgo: number): number =>
    new Date(today.getFullYear(), today.getMonth(), today.getDate() - daysAgo, hour).getTime();
  return stroke(0) <= now ? stroke(0) : stroke(1);
}

/** Why the session should start afresh before this message, if it should. */
export function resetDue(
  config: Config,
  message: RouteSubject,
  { startedAt, lastInteractionAt }: SessionTimes,
  now: number,
  traits: ChannelTraits = traitsOf(message.channel),
): Reason | undefined {
  const type = typeOf(traits, message);
  const layers: [path: string, reset: Partial<Reset> | undefined][] = [
    [`session.resetByChannel.${message.channel}`, own(config.session?.resetByChannel, message.channel)],
    [`session.resetByType.${type}`, config.session?.resetByType?.[type]],
    ["session.reset", config.session?.reset],
  ];
  const read = <K extends keyof Reset>(name: K, fallback: Reset[K]): Setting<Reset[K]> =>
    firstSet<Reset[K]>(
      layers.map(([path, reset]) => [`${path}.${name}`, reset?.[name]]),
      fallback,
    );

  const mode = read("mode", "none");
  if (mode.value === "daily") {
    const hour = read("atHour", 4).value;
    if (startedAt < lastStroke(hour, now)) return { reason: `the session resets daily at ${hour}:00`, key: mode.key };
  } else if (mode.value === "idle") {
    const { value, key } = read("idleMinutes", Infinity);
    if (now - lastInteractionAt >= value * 60_000) return { reason: `the session was idle for ${value} min`, key };
  }
  return undefined;
}
