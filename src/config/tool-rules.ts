import { createHash } from "node:crypto";
import type { ToolPolicy } from "../../channels/fields.ts";
import type { Reason } from "../../machines/fate.ts";
import { matchesGlob } from "../glob.ts";
import { fileToolsFor } from "./openclaw-tools.ts";
import { oncePer } from "./setting.ts";

// What one tool policy says of one tool.

export type ToolOrigin = "message" | "automation" | "files" | "memory" | "mcp" | "plugin";

export interface ToolFacts {
  name: string;
  origin: ToolOrigin;
  /** An MCP tool's server as the config names it, and the name that the server gives the tool. */
  listed?: { server: string; name: string };
}

export const MESSAGE_TOOL: ToolFacts = { name: "message", origin: "message" };
export const HANDOFF_TOOL: ToolFacts = { name: "handoff", origin: "message" };
export const ATTACHMENT_TOOL: ToolFacts = { name: "attachment", origin: "message" };
export const CRON_TOOL: ToolFacts = { name: "cron", origin: "automation" };
export const READ_TOOL: ToolFacts = { name: "read", origin: "files" };
export const WRITE_TOOL: ToolFacts = { name: "write", origin: "files" };
export const EDIT_TOOL: ToolFacts = { name: "edit", origin: "files" };
export const MEMORY_SEARCH_TOOL: ToolFacts = { name: "memory_search", origin: "memory" };
export const MEMORY_GET_TOOL: ToolFacts = { name: "memory_get", origin: "memory" };
export const FILE_TOOLS = [READ_TOOL, WRITE_TOOL, EDIT_TOOL];
export const MEMORY_TOOLS = [MEMORY_SEARCH_TOOL, MEMORY_GET_TOOL];
export const WORKSPACE_TOOLS = [...FILE_TOOLS, ...MEMORY_TOOLS];
export const CHAT_TOOLS = [MESSAGE_TOOL, HANDOFF_TOOL, ATTACHMENT_TOOL];
export const BUILT_IN_TOOLS = [...CHAT_TOOLS, CRON_TOOL];

export const CRON_GROUP = "group:automation";
/** OpenClaw has both names for the tool. */
export const CRON_NAMES = [CRON_TOOL.name, "automations"];
/** What a policy can write to mean the cron tool and no other of the gateway's. */
export const FOR_CRON = [CRON_GROUP, ...CRON_NAMES];

const PROFILES: Record<NonNullable<ToolPolicy["profile"]>, readonly ToolOrigin[]> = {
  full: ["message", "automation", "files", "memory", "mcp", "plugin"],
  messaging: ["message", "mcp"],
  coding: ["automation", "files", "memory", "mcp"],
  minimal: [],
};

export const TOOL_GROUPS = new Map<string, readonly ToolOrigin[]>([
  ["group:messaging", ["message"]],
  [CRON_GROUP, ["automation"]],
  ["group:openclaw", ["message", "automation", "memory"]],
  ["group:plugins", ["mcp", "plugin"]],
  ["bundle-mcp", ["mcp"]],
]);

/** Apart from the others, since `group:fs` also stands for MCP tools, and a slip for either refuses no file. */
const WORKSPACE_GROUPS = new Map<string, readonly ToolOrigin[]>([
  ["group:fs", ["files"]],
  ["group:memory", ["memory"]],
]);
/** OpenClaw's memory tools come from a plugin, and so are withheld with it. */
const MEMORY_PLUGIN = ["group:plugins", "memory-core"];

export interface Rules extends Required<ToolPolicy> {
  /** Unset if the policy restricts nothing. */
  digest?: string;
}

function tidy(patterns: readonly string[] = []): string[] {
  return [...new Set(patterns.map((pattern) => pattern.trim().toLowerCase()))].sort();
}

export const rulesOf = oncePer((policy: ToolPolicy): Rules => {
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

export const isMatchedBy =
  (tool: ToolFacts) =>
  (pattern: string): boolean =>
    (TOOL_GROUPS.get(pattern) ?? WORKSPACE_GROUPS.get(pattern))?.includes(tool.origin) ??
    (tool.origin === "automation" ? CRON_NAMES : [tool.name]).some((name) => matchesGlob(pattern, name));

/** The names that a server's own listing, or another program's habit, leads people to write for an MCP tool. */
function otherNames({ listed }: ToolFacts): string[] {
  if (!listed) return [];
  const { server, name } = listed;
  return [name, `mcp__${server}__${name}`, ...["__", ".", "/", ":"].map((joint) => server + joint + name)];
}

/** For `deny` and `ask`, where a name that matched nothing would let the tool through. */
export const isHeldBy =
  (tool: ToolFacts) =>
  (pattern: string): boolean => {
    if (isMatchedBy(tool)(pattern) || (tool.origin === "memory" && MEMORY_PLUGIN.includes(pattern))) return true;
    // `cron` held back a server or a tool of that name before the gateway had its own, and still does.
    if (!tool.listed || TOOL_GROUPS.has(pattern) || CHAT_TOOLS.some(({ name }) => name === pattern)) return false;
    if (fileToolsFor(pattern).includes(tool.listed.name)) return true;
    return pattern === tool.listed.server.toLowerCase() || otherNames(tool).some((name) => matchesGlob(pattern, name));
  };

export function asking(rules: Rules, tool: ToolFacts, isHarmless: boolean): "ask" | "askUnlessReadOnly" | undefined {
  if (rules.ask.some(isHeldBy(tool))) return "ask";
  return rules.askUnlessReadOnly && !isHarmless ? "askUnlessReadOnly" : undefined;
}

export function refusal(rules: Rules, path: string, tool: ToolFacts): Reason | undefined {
  const matches = isMatchedBy(tool);
  if (rules.deny.some(isHeldBy(tool))) return { reason: "the tool is on a deny list", key: `${path}.deny` };
  if (!PROFILES[rules.profile].includes(tool.origin) && !rules.alsoAllow.some(matches)) {
    return { reason: `the ${rules.profile} profile leaves the tool out`, key: `${path}.profile` };
  }
  if (rules.allow.length > 0 && !rules.allow.some(matches)) {
    return { reason: "the tool is not on an allow list", key: `${path}.allow` };
  }
  return undefined;
}
