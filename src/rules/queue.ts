import { availableParallelism } from "node:os";
import type { ChannelTraits } from "../../channels/traits.ts";
import type { Directives, QueueSettings, SessionOverrides } from "../../machines/settings.ts";
import type { Config } from "../config/schema.ts";
import { own, type Setting } from "../config/setting.ts";

const DEFAULT_CAP = 20;
const DEFAULT_OUTAGE_WAIT_SECONDS = 15 * 60;
const DEFAULT_TIMEOUT_SECONDS = 48 * 60 * 60;

/** What a message does if it finds a run under way. Each field is resolved on its own. */
export function queueSettings(
  config: Config,
  channel: string,
  traits: ChannelTraits,
  session: SessionOverrides,
  inline: Directives,
): QueueSettings {
  const queue = config.messages?.queue;
  const chosen = <K extends keyof QueueSettings>(name: K): QueueSettings[K] | undefined =>
    inline.queue?.[name] ?? session.queue?.[name];
  const caps = [inline.queue?.cap, session.queue?.cap, queue?.cap];
  return {
    mode: chosen("mode") ?? own(queue?.byChannel, channel) ?? queue?.mode ?? "steer",
    debounceMs: chosen("debounceMs") ?? own(queue?.debounceMsByChannel, channel) ?? traits.queueDebounceMs,
    cap: caps.find((cap) => cap !== undefined && cap >= 1) ?? DEFAULT_CAP,
    drop: chosen("drop") ?? queue?.drop ?? "summarize",
  };
}

/** How long a text waits for more from the same sender, in milliseconds. 0 is not at all. */
export function inboundDebounce(config: Config, channel: string): Setting<number> {
  const inbound = config.messages?.inbound;
  const value = own(inbound?.byChannel, channel);
  if (value !== undefined) return { value, key: `messages.inbound.byChannel.${channel}` };
  return { value: inbound?.debounceMs ?? 0, key: "messages.inbound.debounceMs" };
}

/** 0 is unlimited. */
export function runTimeoutMs(config: Config): Setting<number> {
  const seconds = config.agents?.defaults?.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS;
  return { value: Math.ceil(seconds * 1000), key: "agents.defaults.timeoutSeconds" };
}

/** How long a message waits for a provider that is down. With 0, it has only its retries. */
export function outageWaitMs(config: Config): number {
  return Math.ceil((config.agents?.defaults?.outageWaitSeconds ?? DEFAULT_OUTAGE_WAIT_SECONDS) * 1000);
}

/** How many runs can be under way across all sessions. */
export function maxConcurrent(config: Config, cpus: number): Setting<number> {
  const value = config.agents?.defaults?.maxConcurrent ?? Math.max(8, 4 * cpus);
  return { value, key: "agents.defaults.maxConcurrent" };
}

const CPUS = availableParallelism();

export const slotsFor = (config: Config): number => maxConcurrent(config, CPUS).value;
