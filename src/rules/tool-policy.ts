import { type ChatTools, directChats, type ToolPolicy } from "../../channels/fields.ts";
import { PLATFORMS, traitsOf } from "../../channels/registry.ts";
import type { ChannelTraits } from "../../channels/traits.ts";
import type { Reason } from "../../machines/fate.ts";
import type { Incoming } from "../../machines/message.ts";
import { Account } from "../config/accounts.ts";
import { agentConfig } from "../config/agents.ts";
import { isBlock } from "../config/key-path.ts";
import type { Config } from "../config/schema.ts";
import { oncePer, own, type Setting } from "../config/setting.ts";
import { asking, isMatchedBy, refusal, rulesOf, type ToolFacts } from "../config/tool-rules.ts";
import { Room } from "../routing/room.ts";
import { type Requester, senderPolicies } from "./sender-policies.ts";

export { HANDOFF_TOOL, MESSAGE_TOOL } from "../config/tool-rules.ts";

type Asker = Pick<Incoming, "channel" | "accountId" | "peer" | "threadId" | "formerly" | "guildId" | "sender">;
/** One that `isClaimed` applies by a name which anyone can take. */
type Policy = Setting<ToolPolicy | undefined> & { isClaimed?: true };

const claimed = (policies: readonly Policy[]): Policy[] => policies.map((policy) => ({ ...policy, isClaimed: true }));

export interface ToolDecision extends Reason {
  allowed: boolean;
}

export interface ToolFilter {
  allows(tool: ToolFacts): ToolDecision;
  /** The config key by which a call needs approval, if one does. It grants nothing: the tool must be allowed too. */
  asks(tool: ToolFacts, isHarmless: boolean): string | undefined;
  /** For a tool that is offered only where an `allow` or `alsoAllow` list has its very name. */
  names(tool: ToolFacts): boolean;
  /** For a tool that is the owners' unless the `alsoAllow` of a sender's or a chat's own policy has it. */
  grants(tool: ToolFacts): boolean;
  /** Equal for filters made of the same policies, wherever those are written. It survives restarts and reloads. */
  fingerprint: string;
}

// A platform's own keys are checked, but stay as they were written.
const readDirectChats = oncePer((written: object) => directChats.parse(written));

/** The entries for a chat, the most specific first. A direct chat's own replaces `"*"` whole. */
function chatEntries(config: Config, message: Asker): readonly { path: string; settings: ChatTools }[] {
  const account = new Account(config, message.channel, message.accountId);
  if (message.peer.kind !== "direct") return new Room(account, message).entries;
  const { value, key } = account.get("direct");
  if (!isBlock(value) || !PLATFORMS.get(message.channel)?.listsDirectChats) return [];
  const chats = readDirectChats(value);
  const id = own(chats, message.peer.id) ? message.peer.id : "*";
  const settings = own(chats, id);
  return settings ? [{ path: `${key}.${id}`, settings }] : [];
}

/** A sender's entry replaces the `tools` beside it and further out, but not those of a more specific entry. */
function chatPolicies(config: Config, message: Asker, requester: Requester): Policy[] {
  const policies: Policy[] = [];
  let general: Policy | undefined;
  for (const { path, settings } of chatEntries(config, message)) {
    const { chosen, added } = senderPolicies(
      { value: settings.toolsBySender, key: `${path}.toolsBySender` },
      requester,
    );
    policies.push(...chosen, ...claimed(added));
    if (chosen.length > 0) break;
    general ??= settings.tools && { value: settings.tools, key: `${path}.tools` };
  }
  return general ? [...policies, general] : policies;
}

/** The agent's entry for a sender replaces the global one. */
function requesterPolicies(config: Config, agentId: string, message: Asker, traits?: ChannelTraits): Policy[] {
  const { channel, sender } = message;
  const requester = { channel, sender, traits: traits ?? traitsOf(channel) };
  const key = `agents.entries.${agentId}.tools.toolsBySender`;
  const { chosen, added } = senderPolicies(
    { value: agentConfig(config, agentId).tools?.toolsBySender, key },
    requester,
  );
  const global = senderPolicies({ value: config.tools?.toolsBySender, key: "tools.toolsBySender" }, requester);
  const settled = chosen.length > 0 ? chosen : [...global.chosen, ...claimed(global.added)];
  return [...settled, ...claimed(added), ...chatPolicies(config, message, requester)];
}

/** The tools of a turn: those that pass the global policy, the agent's, the sender's and the chat's. */
export function toolFilter(config: Config, agentId: string, message?: Asker, traits?: ChannelTraits): ToolFilter {
  const personal = message ? requesterPolicies(config, agentId, message, traits) : [];
  const layers = [
    { value: config.tools, key: "tools" },
    { value: agentConfig(config, agentId).tools, key: `agents.entries.${agentId}.tools` },
    ...personal,
  ].flatMap(({ value, key }) => (value ? [{ rules: rulesOf(value), path: key }] : []));
  const digests = new Set(layers.flatMap(({ rules }) => rules.digest ?? []));

  return {
    fingerprint: [...digests].sort().join(".") || "all",
    allows(tool) {
      const withheld = config.withheldTools?.find((one) => one.agentId === agentId && one.tool === tool.name);
      if (withheld && (tool.origin === "files" || tool.origin === "memory"))
        return { allowed: false, reason: "the config withholds the tool", key: withheld.key };
      for (const { rules, path } of layers) {
        const refused = refusal(rules, path, tool);
        if (refused) return { allowed: false, ...refused };
      }
      return { allowed: true, reason: "no tool policy forbids it" };
    },
    asks(tool, isHarmless) {
      for (const { rules, path } of layers) {
        const key = asking(rules, tool, isHarmless);
        if (key) return `${path}.${key}`;
      }
      return undefined;
    },
    grants: (tool) =>
      personal.some(({ value, isClaimed }) => value && !isClaimed && rulesOf(value).alsoAllow.some(isMatchedBy(tool))),
    names: ({ name }) => layers.some(({ rules }) => rules.allow.includes(name) || rules.alsoAllow.includes(name)),
  };
}
