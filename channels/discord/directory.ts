import { type APIChannel, type APIRole, ChannelType, Routes } from "discord-api-types/v10";
import { LRUCache } from "lru-cache";
import { Refusal } from "../shared/http.ts";
import type { DiscordClient } from "./client.ts";

const LOOKUP_TIMEOUT_MS = 10_000;
const KEPT = { max: 5000, ttl: 60 * 60_000 };
const THREADS = new Set([ChannelType.PublicThread, ChannelType.PrivateThread, ChannelType.AnnouncementThread]);

/** What a message does not say about the channel that it was posted in. */
export interface Place {
  name?: string;
  /** For a thread, the channel that holds it. Any other channel's parent is only a category. */
  parentId?: string;
  isGroupDm?: boolean;
}

/** Asks Discord when a fact is first needed. A resumed session replays no server's state, so events cannot serve. */
export class Directory {
  readonly #places = new LRUCache<string, Place>(KEPT);
  readonly #roles = new LRUCache<string, APIRole[]>(KEPT);
  readonly #directChats = new LRUCache<string, string>({ max: KEPT.max });

  constructor(private readonly client: DiscordClient) {}

  async place(channelId: string): Promise<Place> {
    const known = this.#places.get(channelId);
    if (known) return known;
    const channel = await this.#lookUp<APIChannel>(Routes.channel(channelId));
    if (!channel) return {};
    const parentId = THREADS.has(channel.type) && "parent_id" in channel ? channel.parent_id : undefined;
    const isGroupDm = channel.type === ChannelType.GroupDM;
    const place = { name: channel.name ?? undefined, parentId: parentId ?? undefined, isGroupDm };
    this.#places.set(channelId, place);
    return place;
  }

  async roles(guildId: string): Promise<APIRole[]> {
    const known = this.#roles.get(guildId);
    if (known) return known;
    const roles = (await this.#lookUp<APIRole[]>(Routes.guildRoles(guildId))) ?? [];
    this.#roles.set(guildId, roles);
    return roles;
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

  /** Undefined for something that is gone or hidden. A failure that may pass is thrown. */
  async #lookUp<T>(route: `/${string}`): Promise<T | undefined> {
    try {
      return await this.client.call<T>("Get", route, { signal: AbortSignal.timeout(LOOKUP_TIMEOUT_MS) });
    } catch (error) {
      if (error instanceof Refusal) return undefined;
      throw error;
    }
  }
}
