import { matchesGlob } from "../../glob.ts";
import type { KeyPath } from "../key-path.ts";
import { nearMiss } from "../near-miss.ts";
import { isOpenClawsOwn } from "../openclaw-tools.ts";
import { serverPrefixes } from "../mcp-names.ts";
import { CHAT_TOOLS, CRON_NAMES, TOOL_GROUPS, WORKSPACE_TOOLS } from "../tool-rules.ts";
import { policyPlaces } from "./policies.ts";
import type { Flaw, Survey } from "./survey.ts";

export interface WrittenName {
  path: KeyPath;
  pattern: string;
  /** It is on a `deny` or an `ask` list. */
  holdsBack: boolean;
}

/** Every entry of every tool policy that applies. */
export function writtenNames(survey: Parameters<typeof policyPlaces>[0]): WrittenName[] {
  const policies = policyPlaces(survey).flatMap(({ tools, toolsPath, toolsBySender = {}, sendersPath }) => [
    { path: toolsPath, policy: tools },
    ...Object.entries(toolsBySender).map(([name, policy]) => ({ path: [...sendersPath, name], policy })),
  ]);
  return policies.flatMap(({ path, policy }) =>
    (["allow", "alsoAllow", "deny", "ask"] as const).flatMap((list) =>
      (policy?.[list] ?? []).map((name, index) => ({
        path: [...path, list, index],
        pattern: name.trim().toLowerCase(),
        holdsBack: list === "deny" || list === "ask",
      })),
    ),
  );
}

interface Verdict {
  flaw: Flaw;
  /** It was meant for a tool that is there. A tool that is not there needs no denying. */
  isSlip: boolean;
}

const NEWER_NAMES = [...CRON_NAMES, ...WORKSPACE_TOOLS.map(({ name }) => name)];
const NAME_THEM = 'Name an MCP server\'s tools as "<server>__<tool>" or "<server>__*"';

function slipFor(why: string, meant: string | undefined, otherwise: string): Verdict {
  return { flaw: [why, meant ? `Write "${meant}"` : otherwise], isSlip: meant !== undefined };
}

function judgeQualified({ config }: Survey, { pattern, holdsBack }: WrittenName): Verdict | undefined {
  const prefixes = serverPrefixes(Object.keys(config.mcp?.servers ?? {}));
  const written = [...prefixes.keys()].flatMap((name) => [name, `mcp__${name}`]);
  const heads = [...prefixes.values(), ...(holdsBack ? written : [])].map((head) => `${head.toLowerCase()}__`);
  const [literal = ""] = pattern.split("*");
  if (heads.some((head) => literal.startsWith(head) || (literal !== pattern && head.startsWith(literal))))
    return undefined;
  const [, server = "", rest = ""] = /^(?:mcp__(?=.+__))?(.*?)__(.*)$/s.exec(pattern) ?? [];
  const name = nearMiss(server, [...prefixes.keys()]);
  const meant = name && `${prefixes.get(name)}__${rest}`;
  return slipFor(`no MCP server's tools begin with "${pattern.slice(0, -rest.length || undefined)}"`, meant, NAME_THEM);
}

function judge(survey: Survey, name: WrittenName): Verdict | undefined {
  const { pattern, holdsBack } = name;
  const { config, pluginTools } = survey;
  const known = [...CHAT_TOOLS.map((tool) => tool.name), ...(pluginTools ?? [])];
  if (
    TOOL_GROUPS.has(pattern) ||
    pattern.includes("${") ||
    [...known, ...NEWER_NAMES].some((tool) => matchesGlob(pattern, tool))
  )
    return undefined;
  const servers = Object.entries(config.mcp?.servers ?? {}).filter(([, { enabled }]) => enabled !== false);
  if (isOpenClawsOwn(pattern)) {
    const isMisleading = holdsBack && servers.length > 0 && /^group:(?:runtime|web)$/.test(pattern);
    return isMisleading
      ? slipFor("it holds only OpenClaw's own tools, and no MCP tool", undefined, NAME_THEM)
      : undefined;
  }
  const groups = [...TOOL_GROUPS.keys()];
  if (pattern.startsWith("group:")) {
    return { flaw: [`there is no group "${pattern}"`, `Write one of ${groups.join(", ")}`], isSlip: true };
  }
  if (pattern.includes("__")) return judgeQualified(survey, name);
  const meant = pattern.includes("*") ? undefined : nearMiss(pattern, [...known, ...groups]);
  const isServer = servers.some(([server]) => server.toLowerCase() === pattern);
  // What the servers have is known only once they run. In a grant, their tools go by their whole names.
  const mayBeListed = servers.length > 0 && (holdsBack || pattern.includes("*"));
  if (holdsBack && isServer) return undefined;
  if (!meant && (mayBeListed || pluginTools === undefined)) return undefined;
  // A slip for one of the newer tools refuses no file, since release 0.1.0 loaded it.
  const newer = nearMiss(pattern, NEWER_NAMES);
  return slipFor(`there is no tool "${pattern}"`, meant, newer ? `Write "${newer}"` : NAME_THEM);
}

/** Checks the names in tool policies, as far as that can be done before the MCP servers have listed their tools. */
export function checkToolNames(survey: Survey): void {
  for (const name of writtenNames(survey)) {
    const verdict = judge(survey, name);
    if (verdict) survey.report(name.path, verdict.flaw, name.holdsBack && verdict.isSlip);
  }
}
