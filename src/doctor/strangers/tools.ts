import { passesFilter } from "../../agent/mcp/servers.ts";
import { isServerGiven } from "../../agent/tools/for-guests.ts";
import { Findings } from "../../config/findings.ts";
import { Survey } from "../../config/matchable/survey.ts";
import { writtenNames } from "../../config/matchable/tool-names.ts";
import { serverPrefixes } from "../../config/mcp-names.ts";
import { fileToolsFor, isOpenClawsOwn } from "../../config/openclaw-tools.ts";
import { workspaceDir } from "../../config/paths.ts";
import { oncePer } from "../../config/setting.ts";
import {
  ATTACHMENT_TOOL,
  CHAT_TOOLS,
  CRON_TOOL,
  EDIT_TOOL,
  HANDOFF_TOOL,
  TOOL_GROUPS,
  type ToolFacts,
  WORKSPACE_TOOLS,
  WRITE_TOOL,
} from "../../config/tool-rules.ts";
import type { Installation } from "../../installation.ts";
import { maySetReminders } from "../../rules/guests.ts";
import { runsJobs } from "../../rules/schedule.ts";
import type { ToolFilter } from "../../rules/tool-policy.ts";

export interface ReachedTool {
  kind: "builtIn" | "mcpServer" | "plugin";
  name: string;
  /** Policy or the server's filter leaves out some of its tools. */
  isPartial?: true;
  /** Each call that does more than read waits for a person. */
  needsApproval?: true;
  /** With `needsApproval`: a call that only reads runs at once. */
  readsUnasked?: true;
  /** The config key without which a guest would not have it. */
  openedBy?: string;
}

/** No server is started, so a tool is made up for each name in a policy, and one for all others. */
const sampleNames = oncePer(({ config, registry, env }: Installation): string[] => {
  const patterns = writtenNames(new Survey(config, registry, env, new Findings())).map(({ pattern }) => pattern);
  const names = patterns
    .filter((pattern) => !TOOL_GROUPS.has(pattern))
    .flatMap((pattern) => (isOpenClawsOwn(pattern) ? fileToolsFor(pattern) : pattern));
  return [...new Set(["*", ...names].map((name) => name.replace(/^.*?__/, "").replaceAll("*", "\0")))];
});

function reached(
  filter: ToolFilter,
  tool: ReachedTool,
  samples: readonly ToolFacts[],
  isHarmless = false,
): ReachedTool[] {
  const allowed = samples.filter((sample) => filter.allows(sample).allowed);
  if (allowed.length === 0) return [];
  const asks = (onlyReads: boolean): boolean =>
    tool.needsApproval ?? allowed.every((sample) => filter.asks(sample, onlyReads) !== undefined);
  return [
    {
      ...tool,
      ...(allowed.length < samples.length && { isPartial: true }),
      ...(asks(isHarmless) && { needsApproval: true }),
      ...(tool.kind === "mcpServer" && asks(false) && !asks(true) && { readsUnasked: true }),
    },
  ];
}

/** The tools that a turn with this filter is offered, an MCP server's as one. */
export function reachedTools(installation: Installation, filter: ToolFilter, isGuest: boolean): ReachedTool[] {
  const { config, tools: plugins } = installation;
  const configs = config.mcp?.servers ?? {};
  const prefixes = serverPrefixes(Object.keys(configs));
  const builtIn = CHAT_TOOLS.filter((tool) => tool !== HANDOFF_TOOL || filter.names(tool));
  const hasCron =
    runsJobs(config) && maySetReminders(config, isGuest) && !plugins.some(({ name }) => name === CRON_TOOL.name);
  const cron: ReachedTool = { kind: "builtIn", name: CRON_TOOL.name, ...(isGuest && { openedBy: "guests.cron" }) };
  const lent = WORKSPACE_TOOLS.filter(
    (tool) => !isGuest && filter.grants(tool) && !plugins.some(({ name }) => name === tool.name),
  );
  const servers = Object.entries(configs).flatMap(([server, { enabled, toolFilter = {}, codex }]) => {
    const samples = sampleNames(installation).map((name): ToolFacts => ({
      name: `${prefixes.get(server)}__${name}`,
      origin: "mcp",
      listed: { server, name },
    }));
    const tool: ReachedTool = {
      kind: "mcpServer",
      name: server,
      ...(Object.values(toolFilter).some((list) => list.length > 0) && { isPartial: true }),
      ...(codex?.defaultToolsApprovalMode === "prompt" && { needsApproval: true }),
    };
    return enabled === false ? [] : reached(filter, tool, samples);
  });
  return [
    ...builtIn.flatMap((tool) =>
      reached(filter, { kind: "builtIn", name: tool.name }, [tool], tool === ATTACHMENT_TOOL),
    ),
    ...(hasCron ? reached(filter, cron, [CRON_TOOL]) : []),
    ...lent.flatMap((tool) =>
      reached(filter, { kind: "builtIn", name: tool.name }, [tool], tool !== WRITE_TOOL && tool !== EDIT_TOOL),
    ),
    ...servers,
    ...plugins.flatMap((tool) =>
      reached(filter, { kind: "plugin", name: tool.name }, [tool], tool.effect === "readOnly"),
    ),
  ];
}

/** The MCP servers that are given the agent's workspace, and whose file tools may write there with nobody asked. */
export function workspaceWriters({ config, stateDir }: Installation, agentId: string, filter: ToolFilter): string[] {
  const configs = config.mcp?.servers ?? {};
  const prefixes = serverPrefixes(Object.keys(configs));
  const workspace = workspaceDir(config, stateDir, agentId);
  return Object.entries(configs).flatMap(([server, settings]) => {
    const isOpen = (name: string): boolean => {
      const tool: ToolFacts = { name: `${prefixes.get(server)}__${name}`, origin: "mcp", listed: { server, name } };
      return passesFilter(tool, settings) && filter.allows(tool).allowed && !filter.asks(tool, false);
    };
    const asks = ["prompt", "auto"].includes(settings.codex?.defaultToolsApprovalMode ?? "");
    const isGiven = settings.enabled !== false && isServerGiven(config, server, workspace);
    return isGiven && !asks && fileToolsFor("write").some(isOpen) ? server : [];
  });
}
