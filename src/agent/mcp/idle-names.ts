import type { Environment } from "../../../channels/contract.ts";
import type { ChannelRegistry } from "../../../channels/registry.ts";
import { Findings } from "../../config/findings.ts";
import { formatPath, type KeyPath } from "../../config/key-path.ts";
import { Survey } from "../../config/matchable/survey.ts";
import { writtenNames } from "../../config/matchable/tool-names.ts";
import { nearMiss } from "../../config/near-miss.ts";
import { isOpenClawsOwn } from "../../config/openclaw-tools.ts";
import type { Config } from "../../config/schema.ts";
import { BUILT_IN_TOOLS, isHeldBy, TOOL_GROUPS, type ToolFacts, WORKSPACE_TOOLS } from "../../config/tool-rules.ts";
import { isExcludedBy, type McpServers } from "./servers.ts";

interface Tooling {
  config: Config;
  channels: ChannelRegistry;
  env: Environment;
  mcp: McpServers;
}

/** The MCP tool that does what one of OpenClaw's own does, going by its name: `write_note` for `write`. */
function counterpart(pattern: string, tools: readonly ToolFacts[]): string | undefined {
  return tools.map(({ listed }) => listed?.name).find((name) => name?.toLowerCase().startsWith(`${pattern}_`));
}

function warning(path: KeyPath, pattern: string, tools: readonly ToolFacts[]): string {
  const spellings = tools.flatMap(({ name, listed }) => [name, listed?.name ?? name]);
  const meant = nearMiss(pattern, spellings) ?? counterpart(pattern, tools);
  const fix = meant ? `Write "${meant}"` : "Correct or remove it";
  if (meant && pattern !== meant && WORKSPACE_TOOLS.some((tool) => isHeldBy(tool)(pattern)))
    return `${formatPath(path)}: "${pattern}" holds back the gateway's own tool, and no MCP tool. To hold back "${meant}" too, add it.`;
  return `${formatPath(path)}: never matches: no tool is called "${pattern}". ${fix}.`;
}

/** Once the servers have listed their tools, warns of each name that is meant to hold one back and fits none. */
export async function idleNames(
  { config, channels, env, mcp }: Tooling,
  others: readonly ToolFacts[],
): Promise<string[]> {
  const listed = await mcp.listedTools();
  if (!listed?.length) return [];
  const tools = [...BUILT_IN_TOOLS, ...others, ...listed];
  const inPolicies = writtenNames(new Survey(config, channels, env, new Findings()))
    .filter(({ holdsBack, pattern }) => holdsBack && !TOOL_GROUPS.has(pattern))
    .filter(
      ({ pattern }) =>
        counterpart(pattern, tools) !== undefined ||
        !(isOpenClawsOwn(pattern) || WORKSPACE_TOOLS.some((tool) => isHeldBy(tool)(pattern))),
    )
    .filter(({ pattern }) => !tools.some((tool) => isHeldBy(tool)(pattern)))
    .map(({ path, pattern }) => warning(path, pattern, tools));
  const inFilters = Object.entries(config.mcp?.servers ?? {}).flatMap(([server, { toolFilter }]) => {
    const own = listed.filter((tool) => tool.listed?.server === server);
    return (own.length > 0 ? (toolFilter?.exclude ?? []) : []).flatMap((pattern, index) =>
      own.some((tool) => isExcludedBy(tool, pattern))
        ? []
        : warning(["mcp", "servers", server, "toolFilter", "exclude", index], pattern, own),
    );
  });
  return [...inPolicies, ...inFilters];
}
