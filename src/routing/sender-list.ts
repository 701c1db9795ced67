import type { SharedSettings } from "../../channels/shared-settings.ts";
import type { ChannelTraits } from "../../channels/traits.ts";
import type { InboundMessage, Sender } from "../../machines/message.ts";
import type { Config } from "../config/schema.ts";
import { ACCESS_GROUP, idOnChannel, SenderIds } from "../config/sender-ids.ts";
import { getOrCreate, oncePer, own } from "../config/setting.ts";

/** For a list whose entries always name a channel: the same ID on another platform is another person. */
export function isListedOnChannel(
  list: readonly string[],
  traits: ChannelTraits,
  { channel, sender }: Pick<InboundMessage, "channel" | "sender">,
): boolean {
  const ids = list.flatMap((entry) => idOnChannel(entry, channel, traits) ?? []);
  return ids.length > 0 && new SenderIds(channel, ids).names(sender);
}

/** The senders of one channel that a list in the config stands for. `names` leaves out who is there only by `"*"`. */
class SenderList extends SenderIds {
  constructor(
    channel: string,
    ids: readonly string[],
    readonly anyone: boolean,
  ) {
    super(channel, ids);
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

const NOBODY = new SenderList("", [], false);

function expand(config: Config, channel: string, entry: string): readonly string[] {
  if (!entry.startsWith(ACCESS_GROUP)) return [entry];
  const group = own(config.accessGroups, entry.slice(ACCESS_GROUP.length).trim());
  return (group?.type === "message.senders" ? own(group.members, channel) : undefined) ?? [];
}

function compile(config: Config, traits: ChannelTraits, channel: string, list: readonly string[]): SenderList {
  const entries = list.flatMap((entry) => expand(config, channel, entry));
  const ids = entries.map((entry) => idOnChannel(entry, channel, traits) ?? entry);
  return new SenderList(channel, ids, entries.includes("*"));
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
