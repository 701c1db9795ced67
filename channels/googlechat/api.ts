import { LRUCache } from "lru-cache";
import { z } from "zod";
import {
  ChannelError,
  type Conversation,
  type EditRequest,
  type MessageRequest,
  type PlatformRequest,
  type SendRequest,
  type SentMessage,
} from "../contract.ts";
import { download } from "../shared/download.ts";
import { beforeSending, noAnswer, request, rootOf, statusError } from "../shared/http.ts";
import type { Route } from "../shared/proxy/rules.ts";
import { toChatText } from "./markup.ts";

const named = z.object({ name: z.string() });
const listed = z.object({ messages: z.array(z.unknown()).optional() });
const typed = z.object({ spaceType: z.string().optional() });
const members = z.object({ memberships: z.array(z.object({ member: named })).optional() });

interface Call {
  method: "GET" | "POST" | "PATCH" | "DELETE";
  path: string;
  query?: Record<string, string>;
  body?: object;
  signal: AbortSignal;
  /** A 404 is no failure. */
  mayBeGone?: boolean;
}

/** The Chat API, as the app itself. */
export class ChatApi {
  readonly #root: string;
  /** By user. */
  readonly #directSpaces = new LRUCache<string, string>({ max: 1000 });

  constructor(
    private readonly token: () => Promise<string>,
    private readonly route: Route,
    apiRoot = "https://chat.googleapis.com",
  ) {
    this.#root = rootOf(apiRoot);
  }

  async send({ to, threadId, content, media, idempotencyKey: requestId, signal }: SendRequest): Promise<SentMessage> {
    if (media) throw new ChannelError("permanent", "Google Chat lets no app upload a file: send a link to it as text");
    const space = await beforeSending(this.#spaceOf(to, signal));
    const thread = threadId && { name: threadId.includes("/") ? threadId : `${space}/threads/${threadId}` };
    // A thread that was deleted must not cost the reply.
    const query = { requestId, ...(thread && { messageReplyOption: "REPLY_MESSAGE_FALLBACK_TO_NEW_THREAD" }) };
    const body = { text: toChatText(content), thread };
    const sent = await this.#call("a message", { method: "POST", path: `${space}/messages`, query, body, signal });
    return { messageId: named.parse(sent).name };
  }

  async edit({ messageId: path, content, signal }: EditRequest): Promise<void> {
    const body = { text: toChatText(content) };
    await this.#call("an edit", { method: "PATCH", path, query: { updateMask: "text" }, body, signal });
  }

  async delete({ messageId: path, signal }: MessageRequest): Promise<void> {
    await this.#call("a deletion", { method: "DELETE", path, signal, mayBeGone: true });
  }

  /** A direct chat is a space too, and is known by its one member: the list leaves apps out. */
  async locate({ to, threadId, signal }: PlatformRequest): Promise<Conversation | undefined> {
    if (to.startsWith("users/")) return undefined;
    const { spaceType } = typed.parse(await this.#call("reading a space", { method: "GET", path: to, signal }));
    if (spaceType !== "DIRECT_MESSAGE") return { peer: { kind: "group", id: to }, threadId };
    const page = await this.#call("listing members", { method: "GET", path: `${to}/members`, signal });
    const id = members.parse(page).memberships?.[0]?.member.name;
    if (id === undefined) throw new ChannelError("permanent", `Google Chat does not say whom ${to} is with`);
    return { peer: { kind: "direct", id } };
  }

  /** Undefined if it was deleted. */
  async message(path: string, signal: AbortSignal): Promise<unknown> {
    return this.#call("reading a message", { method: "GET", path, signal, mayBeGone: true });
  }

  async firstOfThread(space: string, thread: string, signal: AbortSignal): Promise<unknown> {
    const query = { filter: `thread.name = ${thread}`, pageSize: "1" };
    const page = await this.#call("reading a thread", { method: "GET", path: `${space}/messages`, query, signal });
    return listed.parse(page).messages?.[0];
  }

  async download(resourceName: string, signal: AbortSignal): Promise<Uint8Array> {
    const url = this.#url(`media/${resourceName}`, { alt: "media" });
    const headers = { authorization: `Bearer ${await this.token()}` };
    return download("Google Chat", url, { signal, headers, dispatcher: this.route.dispatcher });
  }

  async #spaceOf(to: string, signal: AbortSignal): Promise<string> {
    const known = to.startsWith("users/") ? this.#directSpaces.get(to) : to;
    if (known !== undefined) return known;
    const call = { method: "GET", path: "spaces:findDirectMessage", query: { name: to }, signal } as const;
    const { name } = named.parse(await this.#call(`the search for a direct chat with ${to}`, call));
    this.#directSpaces.set(to, name);
    return name;
  }

  #url(path: string, query?: Record<string, string>): string {
    return `${this.#root}/v1/${path.replace(/[?#%]/g, encodeURIComponent)}?${new URLSearchParams(query).toString()}`;
  }

  async #call(action: string, { method, path, query, body, signal, mayBeGone }: Call): Promise<unknown> {
    const headers = { authorization: `Bearer ${await this.token()}`, "content-type": "application/json" };
    const init = { method, headers, body: JSON.stringify(body), signal, dispatcher: this.route.dispatcher };
    const asking = `The request to Google Chat for ${action}`;
    const response = await request(asking, this.#url(path, query), init);
    if (response.ok) return response.json().catch((error: unknown) => Promise.reject(noAnswer(asking, error)));
    const reason = (await response.text().catch(() => "")).replace(/\s+/g, " ").slice(0, 300);
    if (mayBeGone && response.status === 404) return undefined;
    throw statusError(response, `Google Chat refused ${action} (${response.status}: ${reason})`);
  }
}
