import {
  type APIChannel,
  type APIEmoji,
  type APIGuildMember,
  type APIMessage,
  type APIRole,
  type APIUser,
  ChannelType,
  Routes,
} from "discord-api-types/v10";
import { LRUCache } from "lru-cache";
import type { EventBase } from "../../machines/message.ts";
import type { Conversation } from "../contract.ts";
import { Refusal } from "../shared/http.ts";
import type { DiscordClient } from "./client.ts";

const LOOKUP_TIMEOUT_MS = 10_000;
const KEPT = { max: 5000, ttl: 60 * 60_000 };
const THREADS = new Set([ChannelType.PublicThread, ChannelType.PrivateThread, ChannelType.AnnouncementThread]);

/** What a message does not say about the channel that it was posted in. */
export interface Place {
  type?: ChannelType;
  name?: string;
  guildId?: string;
  /** For a thread, the channel that holds it. Any other channel's parent is only a category. */
  parentId?: string;
  /** For a direct chat, the person whom it is with. */
  person?: APIUser;
}

export const isThread = (type: ChannelType): boolean => THREADS.has(type);

export function placeOf(channel: Partial<APIChannel> & Pick<APIChannel, "type">): Place {
  return {
    type: channel.type,
    name: channel.name ?? undefined,
    guildId: "guild_id" in channel ? channel.guild_id : undefined,
    parentId: (isThread(channel.type) && "parent_id" in channel && channel.parent_id) || undefined,
    person: channel.type === ChannelType.DM ? channel.recipients?.[0] : undefined,
  };
}

/** `userId` is the person's, if it is a direct chat. */
export function conversationIn(
  channelId: string,
  { type, name, guildId, parentId }: Place,
  userId: string | undefined,
): Conversation & Pick<EventBase, "to" | "roomName"> {
  if (!guildId && type !== ChannelType.GroupDM) {
    if (userId === undefined) throw new Error("Discord does not say whom the direct chat is with");
    return { peer: { kind: "direct", id: userId }, to: `user:${userId}` };
  }
  const id = parentId ?? channelId;
  const peer = { kind: guildId ? "channel" : "group", id } as const;
  return { peer, to: `channel:${id}`, threadId: parentId && channelId, guildId, roomName: name };
}

/** Asks Discord when a fact is first needed. A resumed session replays no server's state, so events cannot serve. */
export class Directory {
  readonly #places = new LRUCache<string, Place>(KEPT);
  readonly #roles = new LRUCache<string, APIRole[]>(KEPT);
  readonly #directChats = new LRUCache<string, string>({ max: KEPT.max });
  /** Discord bans an address that draws too many refusals, and anyone can write the tag of a hidden channel. */
  readonly #unnamed = new LRUCache<string, true>({ ...KEPT, max: 200 });

  constructor(private readonly client: DiscordClient) {}

  async place(channelId: string): Promise<Place> {
    const known = this.#places.get(channelId);
    if (known) return known;
    const channel = await this.#lookUp<APIChannel>(Routes.channel(channelId));
    if (!channel) return {};
    const place = placeOf(channel);
    this.#places.set(channelId, place);
    return place;
  }

  /** Only within the server, so that nobody learns the names of another's channels by writing their tags. */
  async channelName(guildId: string, channelId: string): Promise<string | undefined> {
    if (this.#unnamed.has(channelId)) return undefined;
    const place = await this.place(channelId);
    if (place.type === undefined) this.#unnamed.set(channelId, true);
    return place.guildId === guildId ? place.name : undefined;
  }

  async roles(guildId: string): Promise<APIRole[]> {
    const known = this.#roles.get(guildId);
    if (known) return known;
    const roles = (await this.#lookUp<APIRole[]>(Routes.guildRoles(guildId))) ?? [];
    this.#roles.set(guildId, roles);
    return roles;
  }

  forgetPlace(channelId: string): void {
    this.#places.delete(channelId);
    this.#unnamed.delete(channelId);
  }

  forgetRoles(guildId: string): void {
    this.#roles.delete(guildId);
  }

  member(guildId: string, userId: string): Promise<APIGuildMember | undefined> {
    return this.#lookUp(Routes.guildMember(guildId, userId));
  }

  async emojis(guildId: string): Promise<APIEmoji[]> {
    return (await this.#lookUp<APIEmoji[]>(Routes.guildEmojis(guildId))) ?? [];
  }

  /** Throws a refusal too, since its reason matters. */
  message(channelId: string, messageId: string): Promise<APIMessage> {
    return this.#get(Routes.channelMessage(channelId, messageId));
  }

  noteDirectChat(userId: string, channelId: string): void {
    this.#directChats.set(userId, channelId);
  }

  async directChat(userId: string, signal: AbortSignal): Promise<string> {
    const known = this.#directChats.get(userId);
    if (known) return known;
    const body = { recipient_id: userId };
    const { id } = await this.client.call<APIChannel>("Post", Routes.userChannels(), { body, signal });
    this.noteDirectChat(userId, id);
    return id;
  }

  #get<T>(route: `/${string}`): Promise<T> {
    return this.client.call<T>("Get", route, { signal: AbortSignal.timeout(LOOKUP_TIMEOUT_MS) });
  }

  /** Undefined for something that is gone or hidden. A failure that may pass is thrown. */
  async #lookUp<T>(route: `/${string}`): Promise<T | undefined> {
    try {
      return await this.#get<T>(route);
    } catch (error) {
      if (error instanceof Refusal) return undefined;
      throw error;
    }
  }
}
