import { type ChannelRegistry, PLATFORMS } from "../../../channels/registry.ts";
import type { Reason } from "../../../machines/fate.ts";
import type { Incoming, Sender } from "../../../machines/message.ts";
import type { MessageContent } from "../../../storage/agent/messages.ts";
import type { BlockRef, Blocks } from "../../../storage/shared/blocks.ts";
import { listOf } from "../../config/key-path.ts";
import type { Config } from "../../config/schema.ts";
import { own } from "../../config/setting.ts";
import { senderList } from "../../routing/sender-list.ts";

/** Someone on one channel account. */
export type Whom = Pick<Incoming, "channel" | "accountId" | "sender">;

/** One `denyFrom` in the config. A channel's has no account. */
export interface DenyList extends Pick<BlockRef, "channel" | "accountId"> {
  key: string;
  entries: readonly string[];
}

const LISTED = "the sender is banned";
const BLOCKED = "the sender is blocked on ";

export const isBlocking = ({ reason }: Reason): boolean => reason.startsWith(BLOCKED);
/** Whether a ban of either kind is what decided. */
export const isBan = (why: Reason): boolean => why.reason === LISTED || isBlocking(why);

export const idsOf = ({ id, aliases }: Sender): string[] =>
  [id, ...(Array.isArray(aliases) ? aliases : [])].map(String);

const covers = (ban: Pick<BlockRef, "accountId">, accountId: string): boolean =>
  ban.accountId === null || ban.accountId === accountId;

/** Unlike with any other key, an account's list adds to its channel's, so that no account can lift a ban. */
export function denyLists(config: Config, channel: string): DenyList[] {
  const root = own(config.channels, channel) ?? {};
  return [[null, root] as const, ...Object.entries(root.accounts ?? {})].flatMap(([accountId, { denyFrom }]) => {
    const key = `channels.${channel}${accountId === null ? "" : `.accounts.${accountId}`}.denyFrom`;
    // A plugin's own key of this name may have any shape.
    const entries = listOf(denyFrom).map(String);
    return entries.length > 0 ? { channel, accountId, key, entries } : [];
  });
}

/** Who is banned: by one config's `denyFrom`, and by the blocks that are stored now. */
export class Bans {
  readonly #lists: Map<string, DenyList[]>;

  constructor(
    private readonly config: Config,
    private readonly channels: ChannelRegistry,
    private readonly blocks: Pick<Blocks, "naming" | "isEmpty">,
  ) {
    const lists = Object.keys(config.channels).map((channel) => [channel, denyLists(config, channel)] as const);
    this.#lists = new Map(lists.filter(([, found]) => found.length > 0));
  }

  isEmpty(): boolean {
    return this.#lists.size === 0 && this.blocks.isEmpty();
  }

  /** The lists that name the sender, whichever account they are for. */
  listsNaming(channel: string, sender: Sender): DenyList[] {
    const names = ({ entries }: DenyList): boolean =>
      senderList(this.config, this.channels.traits(channel), channel, entries).names(sender);
    return this.#lists.get(channel)?.filter(names) ?? [];
  }

  /** Why they are banned, if they are. */
  of({ channel, accountId, sender }: Whom): Reason | undefined {
    if (!sender) return undefined;
    const list = this.listsNaming(channel, sender).find((one) => covers(one, accountId));
    if (list) return { reason: LISTED, key: list.key };
    // A block on an ID that had not written has the one spelling that the platform's IDs are compared in.
    const id = String(sender.id);
    const ids = new Set(idsOf(sender)).add(PLATFORMS.get(channel)?.naming?.sender.spell(id) ?? id);
    const block = this.blocks.naming(channel, [...ids]).find((one) => covers(one, accountId));
    return block && { reason: BLOCKED + channel + (block.accountId === null ? "" : ` account "${block.accountId}"`) };
  }
}

/** Of the turns that nobody typed, only a reminder has a sender whose access counts. */
export const banOn = (bans: Bans, { message, prompt }: MessageContent): Reason | undefined =>
  prompt?.origin && prompt.trigger?.kind !== "reminder" ? undefined : bans.of(message);
