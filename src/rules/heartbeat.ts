import { agentConfig, agentIds } from "../config/agents.ts";
import { normaliseAgentId } from "../config/ids.ts";
import type { AgentConfig, Config } from "../config/schema.ts";
import { parseDuration } from "../config/times.ts";
import { agentIdOfKey, canonicalKey, restOfKey } from "../routing/parse-key.ts";
import { mainSessionKey } from "../routing/session-key.ts";

const DEFAULT_PROMPT =
  "Check whether anything needs attention now. Do not take up old tasks from earlier chats. If nothing does, answer with exactly NO_REPLY.";
const LONGEST_RUN_MS = 600_000;

export type HeartbeatSettings = NonNullable<AgentConfig["heartbeat"]>;

export interface Heartbeat extends HeartbeatSettings {
  agentId: string;
  /** Where `every` is set. */
  key: string;
  everyMs: number;
  prompt: string;
  timeoutMs: number;
  /** The session that it runs in. */
  sessionKey: string;
}

/** They also say where a wake goes, so an agent has them whether or not it has a heartbeat. */
export function heartbeatSettings(config: Config, agentId: string): HeartbeatSettings {
  return { ...config.agents?.defaults?.heartbeat, ...agentConfig(config, agentId).heartbeat };
}

/** The session whose last route counts. Another agent's key stands for the main session. */
export function heartbeatSession(config: Config, agentId: string): string {
  const named = heartbeatSettings(config, agentId).session?.trim() || "main";
  const isMain = ["main", "global"].includes(named.toLowerCase()) || (agentIdOfKey(named) ?? agentId) !== agentId;
  return isMain ? mainSessionKey(config, agentId) : canonicalKey(`agent:${agentId}:${restOfKey(named)}`);
}

function agentsWithHeartbeat(config: Config): string[] {
  const all = agentIds(config);
  const withOwn = all.filter((id) => agentConfig(config, id).heartbeat);
  const named = config.agents?.defaults?.heartbeat?.agentId;
  if (withOwn.length > 0) return withOwn;
  return named ? all.filter((id) => id === normaliseAgentId(named)) : all;
}

/** Only where `every` is set: a heartbeat spends tokens, so none is on by default. */
export function heartbeatsOf(config: Config): Heartbeat[] {
  return agentsWithHeartbeat(config).flatMap((agentId) => {
    const settings = heartbeatSettings(config, agentId);
    const everyMs = parseDuration(settings.every ?? "0", "m");
    if (!everyMs) return [];
    const seconds = settings.timeoutSeconds ?? config.agents?.defaults?.timeoutSeconds;
    const isOwn = agentConfig(config, agentId).heartbeat?.every !== undefined;
    return {
      ...settings,
      agentId,
      key: `agents.${isOwn ? `entries.${agentId}` : "defaults"}.heartbeat`,
      everyMs,
      prompt: settings.prompt?.trim() || DEFAULT_PROMPT,
      timeoutMs: seconds === undefined ? Math.min(everyMs, LONGEST_RUN_MS) : Math.ceil(seconds * 1000),
      sessionKey: settings.isolatedSession ? `agent:${agentId}:cron:heartbeat` : heartbeatSession(config, agentId),
    };
  });
}

function minutesOf(time: string): number {
  const [hours = 0, minutes = 0] = time.split(":").map(Number);
  return hours * 60 + minutes;
}

/** Equal ends leave no time at all. */
export function isActiveAt(config: Config, { activeHours }: HeartbeatSettings, at: number): boolean {
  if (!activeHours) return true;
  const { start = "00:00", end = "24:00", timezone = "user" } = activeHours;
  const named = timezone === "user" ? config.agents?.defaults?.userTimezone : timezone;
  const timeZone = named === "local" ? undefined : named;
  const now = minutesOf(new Date(at).toLocaleTimeString("en-GB", { timeZone, hourCycle: "h23" }));
  const [from, to] = [minutesOf(start), minutesOf(end)];
  return from <= to ? now >= from && now < to : now >= from || now < to;
}
