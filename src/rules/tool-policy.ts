import { createHash } from "node:crypto";
import type { ToolPolicy } from "../../channels/fields.ts";
import type { Reason } from "../../machines/fate.ts";
import type { Incoming } from "../../machines/message.ts";
import { Account } from "../config/accounts.ts";
import { agentConfig } from "../config/agents.ts";
import type { Config } from "../config/schema.ts";
import { oncePer, own, type Setting } from "../config/setting.ts";
import { matchesGlob } from "../glob.ts";
import { Room } from "../routing/room.ts";

export type ToolOrigin = "message" | "mcp" | "plugin";
type ToolFacts = { name: string; origin: ToolOrigin };
type Asker = Pick<Incoming, "channel" | "accountId" | "peer" | "threadId" | "guildId" | "sender">;

export interface ToolDecision extends Reason {
  allowed: boolean;
}

export interface ToolFilter {
  allows(tool: ToolFacts): ToolDecision;
  /** The config key by which a call needs approval, if one does. It grants nothing: the tool must be allowed too. */
  asks(tool: ToolFacts, isHarmless: boolean): string | undefined;
  /** For a tool that is offered only where an `allow` or `alsoAllow` list has its very name. */
  names(tool: ToolFacts): boolean;
  /** Equal for filters made of the same policies, wherever those are written. It survives restarts and reloads. */
  fingerprint: string;
}

export const MESSAGE_TOOL: ToolFacts = { name: "message", origin: "message" };
export const HANDOFF_TOOL: ToolFacts = { name: "handoff", origin: "message" };

const PROFILES: Record<NonNullable<ToolPolicy["profile"]>, readonly ToolOrigin[]> = {
  full: ["message", "mcp", "plugin"],
  messaging: ["message", "mcp"],
  coding: ["mcp"],
  minimal: [],
};

const GROUPS = new Map<string, readonly ToolOrigin[]>([
  ["group:messaging", ["message"]],
  ["group:openclaw", ["message"]],
  ["group:plugins", ["mcp", "plugin"]],
  ["bundle-mcp", ["mcp"]],
]);

interface Rules extends Required<ToolPolicy> {
  /** Unset if the policy restricts nothing. */
  digest?: string;
}

function tidy(patterns: readonly string[] = []): string[] {
  return [...new Set(patterns.map((pattern) => pattern.trim().toLowerCase()))].sort();
}

const rulesOf = oncePer((policy: ToolPolicy): Rules => {
  const { profile = "full", allow, alsoAllow, deny, ask, askUnlessReadOnly = false } = policy;
  const lists = { profile, allow: tidy(allow), alsoAllow: tidy(alsoAllow), deny: tidy(deny) };
  const rules = { ...lists, ask: tidy(ask), askUnlessReadOnly };
  const asks = askUnlessReadOnly || rules.ask.length > 0;
  const narrows = profile !== "full" || rules.allow.length > 0 || rules.deny.length > 0;
  if (!narrows && !asks && !rules.alsoAllow.includes(HANDOFF_TOOL.name)) return rules;
  // Stored snapshots hold the digests of policies that ask for nothing.
  const json = JSON.stringify(asks ? rules : lists);
  return { ...rules, digest: createHash("sha256").update(json).digest("base64url").slice(0, 11) };
});

const isMatchedBy =
  (tool: ToolFacts) =>
  (pattern: string): boolean =>
    GROUPS.get(pattern)?.includes(tool.origin) ?? matchesGlob(pattern, tool.name);

function refusal(rules: Rules, path: string, tool: ToolFacts): Reason | undefined {
  const matches = isMatchedBy(tool);
  if (rules.deny.some(matches)) return { reason: "the tool is on a deny list", key: `${path}.deny` };
  if (!PROFILES[rules.profile].includes(tool.origin) && !rules.alsoAllow.some(matches)) {
    return { reason: `the ${rules.profile} profile leaves the tool out`, key: `${path}.profile` };
  }
  if (rules.allow.length > 0 && !rules.allow.some(matches)) {
    return { reason: "the tool is not on an allow list", key: `${path}.allow` };
  }
  return undefined;
}

function roomPolicy(config: Config, message: Asker): Setting<ToolPolicy | undefined> {
  const room = new Room(new Account(config, message.channel, message.accountId), message);
  const bySender = room.get("toolsBySender");
  const ids = message.sender ? [message.sender.id, ...(message.sender.aliases ?? [])] : [];
  for (const name of [...ids.map((senderId) => `id:${senderId}`), "*"]) {
    const value = own(bySender.value, name);
    if (value !== undefined) return { value, key: `${bySender.key}.${name}` };
  }
  return room.get("tools");
}

/** The tools of a turn: those that pass the global policy, the agent's and, for a message in a room, the room's. */
export function toolFilter(config: Config, agentId: string, message?: Asker): ToolFilter {
  const layers = [
    { value: config.tools, key: "tools" },
    { value: agentConfig(config, agentId).tools, key: `agents.entries.${agentId}.tools` },
    ...(message && message.peer.kind !== "direct" ? [roomPolicy(config, message)] : []),
  ].flatMap(({ value, key }) => (value ? [{ rules: rulesOf(value), path: key }] : []));
  const digests = new Set(layers.flatMap(({ rules }) => rules.digest ?? []));

  return {
    fingerprint: [...digests].sort().join(".") || "all",
    allows(tool) {
      for (const { rules, path } of layers) {
        const refused = refusal(rules, path, tool);
        if (refused) return { allowed: false, ...refused };
      }
      return { allowed: true, reason: "no tool policy forbids it" };
    },
    asks(tool, isHarmless) {
      for (const { rules, path } of layers) {
        if (rules.ask.some(isMatchedBy(tool))) return `${path}.ask`;
        if (rules.askUnlessReadOnly && !isHarmless) return `${path}.askUnlessReadOnly`;
      }
      return undefined;
    },
    names: ({ name }) => layers.some(({ rules }) => rules.allow.includes(name) || rules.alsoAllow.includes(name)),
  };
}
