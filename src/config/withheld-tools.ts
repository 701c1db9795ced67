import { agentIds } from "./agents.ts";
import { agentOfPlace } from "./cron-denials.ts";
import type { Draft } from "./draft.ts";
import type { Findings } from "./findings.ts";
import { normaliseAgentId } from "./ids.ts";
import { blockOf, formatPath, type KeyPath, listOf, valueAt } from "./key-path.ts";
import type { IdleDenial } from "./matchable/survey.ts";
import type { Config } from "./schema.ts";
import { isHeldBy, isMatchedBy, MEMORY_TOOLS, READ_TOOL, type ToolFacts, WORKSPACE_TOOLS } from "./tool-rules.ts";

// Keys of OpenClaw's, outside tool policy, that withhold the workspace's tools. They add nothing to a deny list, where
// a name would also hold back a plugin's or an MCP server's tool.

const IDLE = {
  why: "withholds tools in a way that has no effect here",
  nearest: "Correct or remove it. Unless they are lent, only owners get these tools.",
};
const SANDBOXED = {
  why: "keeps the workspace from sandboxed sessions",
  nearest: 'Set sandbox.workspaceAccess to "rw", and add "group:memory" to tools.sandbox.tools.alsoAllow.',
};

const SEARCH_BLOCKS = ["memory.search", "memorySearch"];
const DEFAULT_SEARCH_BLOCKS = ["memory.search", "agents.defaults.memorySearch", "memorySearch"];

/** Where the file has the agent, however it spells the ID. */
const entryOf = (draft: Draft, agentId: string): KeyPath | undefined =>
  draft.find("agents.entries.*").find((path) => normaliseAgentId(String(path[2])) === agentId);

/** The agent's own key, or else the first of the others that is set. */
function firstSet(draft: Draft, agentId: string, own: string[], others: string[]): KeyPath | undefined {
  const entry = entryOf(draft, agentId);
  const inEntry = entry ? own.flatMap((key) => draft.find(key, entry)) : [];
  return [...inEntry, ...others.flatMap((key) => draft.find(key))][0];
}

/** OpenClaw's memory tools come from a plugin. */
function pluginSwitch({ root }: Draft): KeyPath | undefined {
  const { enabled, deny, slots, entries } = blockOf(root.plugins);
  if (enabled === false) return ["plugins", "enabled"];
  if (valueAt(slots, ["memory"]) === "none") return ["plugins", "slots", "memory"];
  // Another memory plugin has the slot, and brings the tools.
  if ((valueAt(slots, ["memory"]) ?? "memory-core") !== "memory-core") return undefined;
  if (listOf(deny).includes("memory-core")) return ["plugins", "deny"];
  const own = ["memory-core", "enabled"];
  return valueAt(entries, own) === false ? ["plugins", "entries", ...own] : undefined;
}

function searchSwitch(draft: Draft, agentId: string): KeyPath | undefined {
  const switches = (blocks: string[]): string[] => blocks.map((block) => `${block}.enabled`);
  const path = firstSet(draft, agentId, switches(SEARCH_BLOCKS), switches(DEFAULT_SEARCH_BLOCKS));
  return path && draft.get(path) === false ? path : pluginSwitch(draft);
}

/** A sandbox has the file tools unless its policy leaves them out, but the agent's own files only if it is given them. */
function inSandbox(draft: Draft, agentId: string): IdleDenial[] {
  const find = (key: string, shared = key): KeyPath | undefined => firstSet(draft, agentId, [key], [shared]);
  const read = (path: KeyPath | undefined): unknown => path && draft.get(path);
  const path = find("sandbox.mode", "agents.defaults.sandbox.mode");
  if (!path || read(path) === "off") return [];
  const access = read(find("sandbox.workspaceAccess", "agents.defaults.sandbox.workspaceAccess"));
  const policy = (list: string): unknown => read(find(`tools.sandbox.tools.${list}`));
  const patterns = (list: unknown): string[] => listOf(list).map((name) => String(name).trim().toLowerCase());
  const allow = policy("allow") ?? ["group:fs"];
  const granted = listOf(allow).length === 0 ? ["*"] : [...patterns(allow), ...patterns(policy("alsoAllow"))];
  const reaches = (tool: ToolFacts): boolean =>
    tool.origin === "memory" || access === "rw" || (access === "ro" && tool === READ_TOOL);
  const isKept = (tool: ToolFacts): boolean =>
    reaches(tool) && granted.some(isMatchedBy(tool)) && !patterns(policy("deny")).some(isHeldBy(tool));
  return WORKSPACE_TOOLS.filter((tool) => !isKept(tool)).map((tool) => ({ path, tool }));
}

/** Sets `config.withheldTools`, and warns wherever that may be more than the file's author meant. */
export function withholdTools(config: Config, draft: Draft, idle: readonly IdleDenial[], findings: Findings): void {
  const withheld = agentIds(config).flatMap((agentId) => {
    const warned = ({ why, nearest }: typeof IDLE, denials: readonly IdleDenial[]): readonly IdleDenial[] => {
      for (const path of new Map(denials.map(({ path }) => [formatPath(path), path])).values()) {
        const names = denials.filter((one) => formatPath(one.path) === formatPath(path)).map(({ tool }) => tool.name);
        findings.lose(path, `${why}, so the agent ${agentId} does not get ${names.join(", ")}`, nearest);
      }
      return denials;
    };
    const applying = idle.filter(({ path }) => (agentOfPlace(config, path) ?? agentId) === agentId);
    const search = searchSwitch(draft, agentId);
    return [
      ...warned(IDLE, applying),
      ...warned(SANDBOXED, inSandbox(draft, agentId)),
      ...(search ? MEMORY_TOOLS.map((tool) => ({ path: search, tool })) : []),
    ].map(({ path, tool }) => ({ agentId, tool: tool.name, key: formatPath(draft.writtenAt(path)) }));
  });
  if (withheld.length > 0) config.withheldTools = withheld;
}
