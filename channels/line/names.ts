import { setTimeout as sleep } from "node:timers/promises";
import type { messagingApi } from "@line/bot-sdk";
import { LRUCache } from "lru-cache";
import type { LineClient } from "./client.ts";

/** LINE gives a webhook two seconds, and the message has yet to be stored. */
const PATIENCE_MS = 500;

type Lookup = (api: messagingApi.MessagingApiClient) => Promise<string>;

/** Events hold IDs only, so names are looked up. A message goes on without one that is slow or refused. */
export class Names {
  readonly #known = new LRUCache<string, Promise<string | undefined>>({ max: 1000, ttl: 60 * 60_000 });

  constructor(private readonly client: LineClient) {}

  /** A member of a room who is not the bot's friend can be looked up only through that room. */
  async ofUser(userId: string, chat: string): Promise<string | undefined> {
    return this.#get(userId, async (api) => {
      if (chat.startsWith("C")) return (await api.getGroupMemberProfile(chat, userId)).displayName;
      if (chat.startsWith("R")) return (await api.getRoomMemberProfile(chat, userId)).displayName;
      return (await api.getProfile(userId)).displayName;
    });
  }

  /** Only groups have one. */
  async ofChat(chat: string): Promise<string | undefined> {
    if (!chat.startsWith("C")) return undefined;
    return this.#get(chat, async (api) => (await api.getGroupSummary(chat)).groupName);
  }

  #get(id: string, lookup: Lookup): Promise<string | undefined> {
    const name = this.#known.get(id) ?? this.client.call("a name", lookup).catch(() => void this.#known.delete(id));
    if (!this.#known.has(id)) this.#known.set(id, name);
    return Promise.race([name, sleep(PATIENCE_MS, undefined, { ref: false })]);
  }
}
