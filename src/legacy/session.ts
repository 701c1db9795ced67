import type { ChannelRegistry } from "../../channels/registry.ts";
import type { Address } from "../../machines/message.ts";
import type { SessionOverrides } from "../../machines/settings.ts";
import type { Origin } from "../../storage/agent/sessions.ts";
import type { LegacySession } from "../../storage/legacy/imports.ts";
import { normaliseAccountId } from "../config/ids.ts";
import type { Config } from "../config/schema.ts";
import { idOnChannel } from "../config/sender-ids.ts";
import { messageOf } from "../errors.ts";
import { WEBCHAT } from "../routing/subject.ts";
import { resolveTarget } from "../routing/targets.ts";
import type { LegacyStore } from "./discovery.ts";
import { channelOf, placeKey, type Placement } from "./keys.ts";
import { type LegacyRow, readRow } from "./row.ts";
import type { StoreReader } from "./store-reader.ts";

export interface Reading {
  config: Config;
  registry: ChannelRegistry;
  store: LegacyStore;
  reader: StoreReader;
  /** The time of a row that has none. */
  at: number;
  onProblem(message: string): void;
}

export interface Found extends LegacySession {
  agentId: string;
  /** What the import leaves out, for its report. */
  losses: string[];
}

function lastRouteOf({ config, registry }: Reading, row: LegacyRow, losses: string[]): Address | undefined {
  const older = { channel: row.lastChannel, to: row.lastTo, accountId: row.lastAccountId, threadId: row.lastThreadId };
  const newer = row.deliveryContext ?? {};
  // The older fields fill in only for the same chat: another's account or thread would misdirect the route.
  const isSameChat = (["channel", "to"] as const).every((field) => (newer[field] ?? older[field]) === older[field]);
  const route = isSameChat ? { ...older, ...newer } : newer;
  if (route.channel === undefined || route.to === undefined || route.channel === WEBCHAT) return undefined;
  try {
    return resolveTarget(config, registry, route);
  } catch (error) {
    losses.push(`its last route is left out. ${messageOf(error)}`);
    return undefined;
  }
}

function originOf({ registry }: Reading, row: LegacyRow, { room }: Placement, route?: Address): Origin | undefined {
  const { origin = {} } = row;
  const channel = room?.channel ?? origin.provider?.toLowerCase() ?? channelOf(row);
  if (channel === undefined || channel === WEBCHAT) return undefined;
  const last = route?.channel === channel ? route : undefined;
  const from = (origin.chatType ?? row.chatType ?? "direct") === "direct" ? (origin.from ?? last?.to) : undefined;
  const id = from && (idOnChannel(from, channel, registry.traits(channel)) ?? from).replace(/^user:/, "");
  const peer = room?.peer ?? (id ? { kind: "direct" as const, id } : undefined);
  const accountId = normaliseAccountId(origin.accountId ?? last?.accountId ?? "");
  const label = row.label ?? row.subject ?? row.displayName;
  return peer && { channel, accountId, peer, threadId: origin.threadId ?? last?.threadId, label };
}

/** Only what a person chose. With another source, it is a fallback that OpenClaw had moved to. */
function modelOf(row: LegacyRow, losses: string[]): string | undefined {
  const { providerOverride, modelOverride, modelOverrideFallbackOriginModel: fellFrom } = row;
  const source = row.modelOverrideSource ?? (fellFrom === undefined ? "user" : "auto");
  if (source !== "user" || (!providerOverride && !modelOverride)) return undefined;
  if (providerOverride && modelOverride) return `${providerOverride}/${modelOverride}`;
  if (modelOverride?.includes("/")) return modelOverride;
  losses.push(
    `${modelOverride ? "modelOverride" : "providerOverride"}: not applied, since a choice needs both a provider and a model`,
  );
  return undefined;
}

function overridesOf(row: LegacyRow, losses: string[]): SessionOverrides {
  const queue = { mode: row.queueMode, debounceMs: row.queueDebounceMs, cap: row.queueCap, drop: row.queueDrop };
  return {
    queue: Object.values(queue).some((value) => value !== undefined) ? queue : undefined,
    reasoning: row.reasoningLevel,
    verbose: row.verboseLevel,
    thinking: row.thinkingLevel,
    model: modelOf(row, losses),
    activation: row.groupActivation,
    sendPolicy: row.sendPolicy,
  };
}

/** A store's row as a session of ours. */
export function toSession(reading: Reading, written: string, value: unknown): Found | undefined {
  const { config, registry, store } = reading;
  const losses: string[] = [];
  const row = readRow(value, (problem) => losses.push(problem));
  const { sessionId, updatedAt = 0 } = row;
  if (sessionId === undefined) {
    reading.onProblem(`${store.file}: ${JSON.stringify(written)} has no sessionId, and is skipped`);
    return undefined;
  }
  const placement = placeKey(config, registry, store.agentId, written, row);
  const transcripts = reading.reader.transcriptsOf({ ...row, written, sessionId }, losses);
  const lastRoute = lastRouteOf(reading, row, losses);
  return {
    agentId: placement.agentId,
    key: placement.key,
    ...transcripts,
    updatedAt,
    startedAt: row.sessionStartedAt,
    lastInteractionAt: row.lastInteractionAt ?? row.updatedAt ?? reading.at,
    origin: originOf(reading, row, placement, lastRoute),
    lastRoute,
    overrides: overridesOf(row, losses),
    inputTokens: row.inputTokens ?? 0,
    outputTokens: row.outputTokens ?? 0,
    // OpenClaw's own `contextTokens` is the size of the model's window.
    contextTokens: row.totalTokens ?? 0,
    compactionCount: row.compactionCount ?? 0,
    losses,
  };
}
