import type { ToolPolicy } from "../../channels/fields.ts";
import { spellNumber } from "../../channels/naming.ts";
import { PLATFORMS } from "../../channels/registry.ts";
import type { ChannelTraits } from "../../channels/traits.ts";
import type { Sender } from "../../machines/message.ts";
import { idOnChannel, SenderIds } from "../config/sender-ids.ts";
import { readSenderKey, type SenderKey } from "../config/sender-keys.ts";
import { getOrCreate, oncePer, type Setting } from "../config/setting.ts";

type BySender = Record<string, ToolPolicy>;

export interface Requester {
  channel: string;
  traits: ChannelTraits;
  sender?: Sender;
}

export interface SenderPolicies {
  /** The entries for the sender's ID, else for masks that fit it, else for `"*"`. They take the place of a more general policy. */
  chosen: Setting<ToolPolicy>[];
  /** Those for a name that the sender has. Anyone can take a name, so these apply on top, and never replace. */
  added: Setting<ToolPolicy>[];
}

interface Entry extends SenderKey {
  name: string;
  policy: ToolPolicy;
  ids: SenderIds;
}

function idsOf({ kind, value }: SenderKey, { channel, traits }: Requester): string[] {
  const onChannel = idOnChannel(value, channel, traits);
  if (kind === "id") return [onChannel ?? value];
  if (kind === "channel") return [onChannel ?? ""];
  const platform = PLATFORMS.get(channel);
  const hasNumbers = !platform || platform.naming.has === "phoneNumbers";
  return kind === "e164" && hasNumbers ? [spellNumber(value) ?? ""] : [];
}

const compiled = oncePer((_bySender: BySender) => new Map<string, Entry[]>());

function entriesOf(bySender: BySender, requester: Requester): Entry[] {
  return getOrCreate(compiled(bySender), requester.channel, () =>
    Object.entries(bySender).map(([name, policy]) => {
      const key = readSenderKey(name);
      return { ...key, name, policy, ids: new SenderIds(requester.channel, idsOf(key, requester)) };
    }),
  );
}

const fold = (name: string): string => name.trim().replace(/^@/, "").toLowerCase();

function claims(sender: Sender, { kind, value, ids }: Entry): boolean {
  if (kind !== "username" && kind !== "name") return ids.resembles(sender);
  const claimed = sender[kind];
  return claimed !== undefined && fold(claimed) === fold(value);
}

/** The entries of the strongest form that has one of the sender's IDs. */
function exactly(sender: Sender, entries: readonly Entry[]): Entry[] | undefined {
  const exact = entries.filter(({ ids }) => ids.has(sender));
  const tiers = ["channel", "id", "e164"].map((form) => exact.filter(({ kind }) => kind === form));
  return tiers.find((tier) => tier.length > 0);
}

/** What one `toolsBySender` holds for whoever asks. */
export function senderPolicies({ value, key }: Setting<BySender | undefined>, requester: Requester): SenderPolicies {
  if (!value) return { chosen: [], added: [] };
  const { sender } = requester;
  const entries = entriesOf(value, requester);
  const settings = (list: readonly Entry[]): Setting<ToolPolicy>[] =>
    list.map(({ name, policy }) => ({ value: policy, key: `${key}.${name}` }));
  const anyone = entries.filter(({ name }) => name === "*");
  if (!sender) return { chosen: settings(anyone), added: [] };
  const exact = exactly(sender, entries);
  if (exact) return { chosen: settings(exact), added: [] };
  const masks = entries.filter(({ ids }) => ids.names(sender));
  return {
    chosen: settings(masks.length > 0 ? masks : anyone),
    added: settings(entries.filter((entry) => claims(sender, entry))),
  };
}
