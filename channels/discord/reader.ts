import { type APIBaseGuildMember, type APIUser, ChannelType } from "discord-api-types/v10";
import { LRUCache } from "lru-cache";
import type { ContextMessage, EventBase, Sender } from "../../machines/message.ts";
import type { AccountContext, Link } from "../contract.ts";
import type { Directory, Place } from "./directory.ts";

/** What the reading of one connection's events needs and remembers. */
export class Reader {
  /** By message ID. A deletion names no author, and neither does a reaction that is taken off. */
  readonly authors = new LRUCache<string, Sender>({ max: 1000 });
  /** By server and user. A reaction that is taken off names only the user's ID. */
  readonly reactors = new LRUCache<string, Sender>({ max: 200 });
  /** By message ID, the time of the last edit that was handed over. */
  readonly edits = new LRUCache<string, string>({ max: 200 });
  /** By thread. The list is empty if it has no starter. */
  readonly starters = new LRUCache<string, ContextMessage[]>({ max: 200 });

  constructor(
    readonly account: AccountContext,
    readonly botId: string,
    readonly directory: Directory,
    readonly link: Pick<Link, "warn" | "clearWarning">,
  ) {}

  senderOf(user: APIUser, member?: APIBaseGuildMember): Sender {
    return {
      id: user.id,
      name: member?.nick ?? nameOf(user),
      username: user.username,
      ...(member && { roles: member.roles }),
      ...(user.bot && { isBot: true }),
      ...(user.id === this.botId && { isSelf: true }),
    };
  }

  /** `userId` is the person's, if it is a direct chat. */
  whereIs({ guild_id: guildId, channel_id: channelId }: Located, place: Place, userId?: string): Where {
    const account = { channel: "discord", accountId: this.account.accountId };
    if (!guildId && place.type !== ChannelType.GroupDM) {
      if (userId === undefined) throw new Error("Discord does not say whom the direct chat is with");
      return { ...account, peer: { kind: "direct", id: userId }, to: `user:${userId}` };
    }
    const id = place.parentId ?? channelId;
    const peer = { kind: guildId ? "channel" : "group", id } as const;
    const threadId = place.parentId && channelId;
    return { ...account, peer, to: `channel:${id}`, threadId, guildId, roomName: place.name };
  }

  /** For a look-up that only adds detail. Its failure must not hold up the event. */
  async optional<T>(lookUp: Promise<T>): Promise<T | undefined> {
    try {
      return await lookUp;
    } catch (error) {
      this.account.log.debug(`A look-up failed, so the event goes on without it: ${String(error)}`);
      return undefined;
    }
  }
}

export interface Located {
  guild_id?: string;
  channel_id: string;
}

type Where = Omit<EventBase, "id" | "sender" | "sentAt">;

export const nameOf = (user: APIUser): string => user.global_name ?? user.username;
