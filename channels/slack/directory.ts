import type { ConversationsInfoResponse, WebClient } from "@slack/web-api";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { ChannelLog } from "../contract.ts";
import { Refusal } from "../shared/http.ts";
import type { SlackClient } from "./client.ts";
import {
  type Identity,
  isOwn,
  isWritten,
  type SlackFile,
  slackFile,
  type SlackMessage,
  slackMessage,
  threadIdOf,
} from "./events.ts";

/** Slack wants its acknowledgement within three seconds. */
const LOOKUP_TIMEOUT_MS = 2000;
const KEPT = { max: 5000, ttl: 60 * 60_000 };
const LONGEST_PAGE = 1000;

export interface Conversation {
  name?: string;
  /** As in an event's `channel_type`. */
  type?: string;
  /** For a direct chat, the person whom it is with. */
  userId?: string;
}

export interface Thread {
  botHasPosted: boolean;
  /** Its first message, then the latest from before the gateway saw it. Empty once the bot has answered in it. */
  earlier: SlackMessage[];
}

type Cache<T> = LRUCache<string, Promise<T | undefined>>;

/** The library's type leaves this field out. */
const directChat = z.object({ user: z.string() });

function conversationOf({ channel }: ConversationsInfoResponse): Conversation {
  if (channel?.is_im) return { type: "im", userId: directChat.safeParse(channel).data?.user };
  return { name: channel?.name, type: channel?.is_mpim ? "mpim" : "channel" };
}

/** One message, whether or not it is in a thread. The answer may start with the thread's first. */
export async function findMessage(api: WebClient, channel: string, ts: string): Promise<SlackMessage | undefined> {
  const { messages } = await api.conversations.replies({ channel, ts, oldest: ts, latest: ts, inclusive: true });
  return slackMessage.safeParse(messages?.find((message) => message.ts === ts)).data;
}

/** What events leave out. Slack is asked once, and a look-up that fails leaves its fact unknown. */
export class Directory {
  readonly #names: Cache<string> = new LRUCache(KEPT);
  readonly #conversations: Cache<Conversation> = new LRUCache(KEPT);
  readonly #threads: Cache<Thread> = new LRUCache({ ...KEPT, max: 1000 });
  readonly #threadIds: Cache<string> = new LRUCache({ max: 1000 });
  readonly #files: Cache<SlackFile> = new LRUCache({ ...KEPT, max: 100 });
  readonly #directChats = new LRUCache<string, string>({ max: KEPT.max });
  readonly #types = new LRUCache<string, string>({ max: KEPT.max });

  constructor(
    private readonly client: SlackClient,
    private readonly historyLimit: number,
    private readonly log: ChannelLog,
  ) {}

  name(userId: string): Promise<string | undefined> {
    return this.#lookUp(this.#names, userId, "users.info", async (api) => {
      const { user } = await api.users.info({ user: userId });
      return user?.profile?.display_name || user?.real_name || user?.name;
    });
  }

  /** `stated` is the event's `channel_type`. It is kept, because an `app_mention` has none. */
  async conversation(channel: string, stated: string | undefined): Promise<Conversation> {
    if (stated !== undefined) this.#types.set(channel, stated);
    const known = await this.#lookUp(this.#conversations, channel, "conversations.info", async (api) =>
      conversationOf(await api.conversations.info({ channel })),
    );
    return { ...known, type: this.#types.get(channel) ?? known?.type };
  }

  /** Whether the app is in a room. Slack is asked each time, since the app may just have been invited. */
  async isMember(channel: string): Promise<boolean | undefined> {
    try {
      const signal = AbortSignal.timeout(LOOKUP_TIMEOUT_MS);
      const info = await this.client.call("conversations.info", signal, (api) => api.conversations.info({ channel }));
      this.#conversations.set(channel, Promise.resolve(conversationOf(info)));
      return info.channel?.is_member !== false;
    } catch (error) {
      // A private room is hidden from those outside it.
      if (error instanceof Refusal && error.code === "channel_not_found") return false;
      this.log.warn(`A Slack command cannot be placed: ${String(error)}`);
      return undefined;
    }
  }

  file(id: string): Promise<SlackFile | undefined> {
    return this.#lookUp(this.#files, id, "files.info", async (api) => {
      const { file } = await api.files.info({ file: id });
      return slackFile.safeParse(file).data;
    });
  }

  /** The thread that a message is a reply in, which a reaction to it does not name. */
  threadOf(channel: string, ts: string): Promise<string | undefined> {
    return this.#lookUp(this.#threadIds, `${channel}/${ts}`, "conversations.replies", async (api) => {
      const message = await findMessage(api, channel, ts);
      return message && threadIdOf(message);
    });
  }

  noteMessage(channel: string, message: SlackMessage): void {
    this.#threadIds.set(`${channel}/${message.ts}`, Promise.resolve(threadIdOf(message)));
  }

  /** Keeps what is remembered of a thread from bringing back words that were edited or deleted. */
  noteChange(channel: string, { ts, thread_ts: threadTs = ts }: SlackMessage, now: SlackMessage | undefined): void {
    const key = `${channel}/${threadTs}`;
    const changed = (earlier: SlackMessage[]): SlackMessage[] =>
      earlier.flatMap((message) => (message.ts === ts ? (now ?? []) : message));
    const known = this.#threads.get(key)?.then((thread) => thread && { ...thread, earlier: changed(thread.earlier) });
    if (known) this.#threads.set(key, known);
  }

  /** `latest` is the message that made the gateway ask. */
  thread(channel: string, ts: string, latest: string, me: Identity): Promise<Thread | undefined> {
    return this.#lookUp(this.#threads, `${channel}/${ts}`, "conversations.replies", async (api) => {
      const { messages = [] } = await api.conversations.replies({ channel, ts, latest, limit: LONGEST_PAGE });
      const all = messages
        .flatMap((message) => slackMessage.safeParse(message).data ?? [])
        .filter((message) => message.ts !== latest && isWritten(message));
      const earlier = all.filter((_, index) =>
        index === 0 ? this.historyLimit > 0 : index > all.length - this.historyLimit,
      );
      return { botHasPosted: all.some((message) => isOwn(message, me)), earlier };
    });
  }

  notePost(channel: string, threadTs: string): void {
    this.#threads.set(`${channel}/${threadTs}`, Promise.resolve({ botHasPosted: true, earlier: [] }));
  }

  noteDirectChat(userId: string, channel: string): void {
    this.#directChats.set(userId, channel);
  }

  async directChat(userId: string, signal: AbortSignal): Promise<string> {
    const known = this.#directChats.get(userId);
    if (known) return known;
    const { channel } = await this.client.call("conversations.open", signal, (api) =>
      api.conversations.open({ users: userId }),
    );
    const id = channel?.id ?? userId;
    this.noteDirectChat(userId, id);
    return id;
  }

  /** Whether a direct chat is the person's with the app, and not one with somebody else. */
  async isDirectChat(userId: string, channel: string): Promise<boolean> {
    // The answer's own send asks again, and reports what is wrong.
    const own = await this.directChat(userId, AbortSignal.timeout(LOOKUP_TIMEOUT_MS)).catch(() => channel);
    return own === channel;
  }

  /** A refusal is remembered like an answer. Anything else is asked again with the next message. */
  #lookUp<T>(
    cache: Cache<T>,
    key: string,
    method: string,
    request: (api: WebClient) => Promise<T | undefined>,
  ): Promise<T | undefined> {
    const known = cache.get(key);
    if (known) return known;
    const answer = this.client.call(method, AbortSignal.timeout(LOOKUP_TIMEOUT_MS), request).catch((error: Error) => {
      if (!(error instanceof Refusal)) cache.delete(key);
      this.log.warn(`A Slack message goes on with less context: ${error.message}`);
      return undefined;
    });
    cache.set(key, answer);
    return answer;
  }
}
