import type { SharedSettings } from "../../channels/shared-settings.ts";
import type { ChannelTraits } from "../../channels/traits.ts";
import type { InboundMessage, Sender } from "../../machines/message.ts";
import type { Config } from "../config/schema.ts";
import { getOrCreate, oncePer, own } from "../config/setting.ts";

const ACCESS_GROUP = "accessGroup:";

/** The ID in `<channel>:<id>`, if the prefix names this channel. */
export function idOnChannel(entry: string, channel: string, traits: ChannelTraits): string | undefined {
  const colon = entry.indexOf(":");
  const prefix = entry.slice(0, Math.max(0, colon)).toLowerCase();
  return prefix === channel || traits.prefixes.includes(prefix) ? entry.slice(colon + 1).trim() : undefined;
}

/** For a list whose entries always name a channel: the same ID on another platform is another person. */
export function isListedOnChannel(
  list: readonly string[],
  traits: ChannelTraits,
  { channel, sender }: Pick<InboundMessage, "channel" | "sender">,
): boolean {
  return list.some((entry) => {
    const id = idOnChannel(entry, channel, traits);
    return id ? id === sender.id || sender.aliases?.includes(id) : false;
  });
}

/** The senders of one channel that a list in the config stands for. */
class SenderList {
  constructor(
    readonly ids: ReadonlySet<string>,
    readonly anyone: boolean,
  ) {}

  /** Whether the sender is there by ID, and not only through `"*"`. Display names never match. */
  names({ id, aliases = [] }: Sender): boolean {
    return this.ids.has(id) || aliases.some((alias) => this.ids.has(alias));
  }

  admits(sender: Sender): boolean {
    return this.anyone || this.names(sender);
  }
}

/** The policy for direct messages, given the one in the config. */
export function directPolicy(traits: ChannelTraits, written: SharedSettings["dmPolicy"]): SharedSettings["dmPolicy"] {
  return written ?? (traits.openUntilListed ? "allowlist" : "pairing");
}

/** Whether everyone is admitted because nothing says otherwise: there is no policy, and the list names nobody. */
export function isOpenByDefault(traits: ChannelTraits, policy: string | undefined, list: string[] = []): boolean {
  return traits.openUntilListed === true && policy === undefined && list.every((entry) => entry === "*");
}

const NOBODY = new SenderList(new Set(), false);

function expand(config: Config, channel: string, entry: string): readonly string[] {
  if (!entry.startsWith(ACCESS_GROUP)) return [entry];
  const group = own(config.accessGroups, entry.slice(ACCESS_GROUP.length).trim());
  return (group?.type === "message.senders" ? own(group.members, channel) : undefined) ?? [];
}

function compile(config: Config, traits: ChannelTraits, channel: string, list: readonly string[]): SenderList {
  const entries = list.flatMap((entry) => expand(config, channel, entry));
  const ids = new Set(entries.map((entry) => idOnChannel(entry, channel, traits) ?? entry));
  ids.delete("");
  ids.delete("*");
  return new SenderList(ids, entries.includes("*"));
}

const compiledLists = oncePer((_config: Config) =>
  oncePer((_list: readonly string[]) => new Map<string, SenderList>()),
);

/** Compiles a list the first time it is asked for. An unset list admits nobody. */
export function senderList(
  config: Config,
  traits: ChannelTraits,
  channel: string,
  list: readonly string[] | undefined,
): SenderList {
  if (list === undefined) return NOBODY;
  return getOrCreate(compiledLists(config)(list), channel, () => compile(config, traits, channel, list));
}
