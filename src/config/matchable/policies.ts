import { type ChatTools, directChats, type ToolPolicy } from "../../../channels/fields.ts";
import { PLATFORMS } from "../../../channels/registry.ts";
import type { Account } from "../accounts.ts";
import type { KeyPath } from "../key-path.ts";
import { fileToolsFor, isOpenClawsOwn } from "../openclaw-tools.ts";
import { roomEntries } from "../room-entries.ts";
import type { Config } from "../schema.ts";
import { own } from "../setting.ts";
import { asking, CHAT_TOOLS, CRON_TOOL, refusal, rulesOf, type ToolFacts, WORKSPACE_TOOLS } from "../tool-rules.ts";
import type { SettingsBlock, Survey } from "./survey.ts";

/** A place in the config that can have a tool policy, and policies by sender. */
export interface PolicyPlace extends ChatTools {
  toolsPath: KeyPath;
  sendersPath: KeyPath;
  /** Unset if it holds on every channel. */
  channel?: string;
  accounts: Account[];
  /** What holds for a sender who has no entry here. */
  otherwise?: ToolPolicy;
}

export function directEntries({ channel, path, settings }: SettingsBlock): { path: KeyPath; settings: ChatTools }[] {
  const chats = PLATFORMS.get(channel)?.listsDirectChats ? directChats.safeParse(settings.direct).data : undefined;
  return Object.entries(chats ?? {}).map(([id, chat]) => ({ path: [...path, "direct", id], settings: chat }));
}

const forAnyone = (place?: ChatTools): ToolPolicy | undefined => own(place?.toolsBySender, "*") ?? place?.tools;

function inChats(block: SettingsBlock): PolicyPlace[] {
  const { channel, accounts } = block;
  const rooms = roomEntries(channel, block.settings, block.path);
  const anyRoom = forAnyone(rooms.find(({ ids }) => ids.join() === "*")?.settings);
  const placeOf = ({ path, settings }: { path: KeyPath; settings: ChatTools }, around?: ToolPolicy): PolicyPlace => ({
    tools: settings.tools,
    toolsBySender: settings.toolsBySender,
    toolsPath: [...path, "tools"],
    sendersPath: [...path, "toolsBySender"],
    channel,
    accounts,
    otherwise: forAnyone(settings) ?? around,
  });
  return [...rooms.map((room) => placeOf(room, anyRoom)), ...directEntries(block).map((chat) => placeOf(chat))];
}

export function policyPlaces(survey: Pick<Survey, "config" | "accounts" | "blocks">): PolicyPlace[] {
  const { config, accounts } = survey;
  const agents = Object.entries(config.agents?.entries ?? {});
  const owners = [
    { path: ["tools"], tools: config.tools },
    ...agents.map(([id, { tools }]) => ({ path: ["agents", "entries", id, "tools"], tools })),
  ];
  return [
    ...owners.map(({ path, tools }) => ({
      tools,
      toolsBySender: tools?.toolsBySender,
      toolsPath: path,
      sendersPath: [...path, "toolsBySender"],
      accounts,
      otherwise: own(tools?.toolsBySender, "*") ?? own(config.tools?.toolsBySender, "*"),
    })),
    ...survey.blocks().flatMap(inChats),
  ];
}

/** A tool of each kind, and one for each name in the policies. */
function samplesFor({ mcp }: Config, policies: readonly ToolPolicy[]): ToolFacts[] {
  const patterns = policies.flatMap(({ allow = [], deny = [], ask = [] }) => [...allow, ...deny, ...ask]);
  const names = patterns.filter((name) => !isOpenClawsOwn(name)).map((name) => name.trim().replaceAll("*", "\0"));
  const toolNamed = (name: string): ToolFacts => ({ name, origin: name.includes("__") ? "mcp" : "plugin" });
  const isGroup = (name: string): boolean => /^(?:group:|bundle-mcp$)/i.test(name);
  const others = names.filter((name) => !isGroup(name) && !CHAT_TOOLS.some((tool) => tool.name === name));
  const hasServers = Object.values(mcp?.servers ?? {}).some(({ enabled }) => enabled !== false);
  const fileTools = (hasServers ? patterns.flatMap(fileToolsFor) : []).map((name): ToolFacts => ({
    name: `\0__${name}`,
    origin: "mcp",
    listed: { server: "\0", name },
  }));
  return [...CHAT_TOOLS, ...["\0", "\0__\0", ...others].map(toolNamed), ...fileTools];
}

function strictness(policy: ToolPolicy, tool: ToolFacts): number {
  const rules = rulesOf(policy);
  return refusal(rules, "", tool) ? 2 : asking(rules, tool, false) ? 1 : 0;
}

/** Of the tools that release 0.1.0 lacked, those that `policy` holds back and `other` does not. */
export const newerHeldBack = (policy: ToolPolicy = {}, other: ToolPolicy = {}): ToolFacts[] =>
  [CRON_TOOL, ...WORKSPACE_TOOLS].filter((tool) => strictness(policy, tool) > strictness(other, tool));

/** Whether `policy` denies, or asks about, some tool that `other` lets through. The newer tools are judged apart. */
export function holdsBackMore(config: Config, policy: ToolPolicy = {}, other: ToolPolicy = {}): boolean {
  return samplesFor(config, [policy, other]).some((tool) => strictness(policy, tool) > strictness(other, tool));
}
