import type { APIBaseGuildMember, APIUser } from "discord-api-types/v10";
import { LRUCache } from "lru-cache";
import type { ContextMessage, EventBase, Sender } from "../../machines/message.ts";
import type { AccountContext, Link } from "../contract.ts";
import { conversationIn, type Directory, type Place } from "./directory.ts";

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

  whereIs({ guild_id: guildId, channel_id: channelId }: Located, place: Place, userId?: string): Where {
    const account = { channel: "discord", accountId: this.account.accountId };
    return { ...account, ...conversationIn(channelId, { ...place, guildId }, userId) };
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
