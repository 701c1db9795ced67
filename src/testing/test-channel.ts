import { randomUUID } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import { z } from "zod";
import type {
  ChannelAdapter,
  ChannelDefinition,
  Link,
  MessageRequest,
  PlatformRequest,
  SendRequest,
} from "../../channels/contract.ts";
import type { ChannelTraits } from "../../channels/traits.ts";
import type { InboundMessage, Peer } from "../../machines/message.ts";
import type { RichText } from "../../machines/rich-text.ts";

export type TestCall = "send" | "edit" | "delete" | "typing" | "react" | "markRead" | "removeButtons";
export type TestRequest = PlatformRequest & { content?: RichText };

export interface TestSend extends SendRequest {
  accountId: string;
  messageId: string;
  /** As it was first sent. */
  text: string;
  edits: string[];
  deleted: boolean;
}

export interface TestChannel {
  id: string;
  /** Give this to `createGateway`. */
  definition: ChannelDefinition;
  /**
   * Someone writes to the bot, and this resolves once the message is stored. It is a direct message from the sender
   * `1`, unless `from`, `room` or the message's own fields say otherwise.
   */
  write(text: string, fields?: { from?: string; room?: string } & Partial<InboundMessage>): Promise<InboundMessage>;
  /** The text of each send, or of each to one target. */
  texts(to?: string): string[];
  /** Every accepted send. */
  sent: TestSend[];
  /** With the trait `reacts`: the bot's emoji on each message, by its ID. */
  reactions: Map<string, string[]>;
  /** Every request, accepted or not. */
  calls: { call: TestCall; accountId: string; to: string; text?: string }[];
  /** What can be downloaded, by an attachment's `ref`. */
  files: Map<string, Uint8Array>;
  /** Runs before each request. Replace it with one that throws or hangs, to play a platform's fault. */
  intercept: (call: TestCall, request: TestRequest) => unknown;
  /** While false, accounts stay in `connecting`. */
  reachable: boolean;
  /** Makes it reachable, and lets the waiting accounts through. */
  connect(): void;
  /** Breaks an account's connection. */
  disconnect(error?: Error, accountId?: string): void;
  /** The gateway's end of an account's latest connection. */
  link(accountId?: string): Link;
}

interface Listener {
  link: Link;
  fail(error: Error): void;
}

function adapterFor(channel: TestChannel, accountId: string, editable: boolean): Omit<ChannelAdapter, "listen"> {
  const recorded =
    <Request extends TestRequest, Result>(call: TestCall, apply: (request: Request) => Result) =>
    async (request: Request): Promise<Result> => {
      channel.calls.push({ call, accountId, to: request.to, text: request.content?.text });
      await channel.intercept(call, request);
      return apply(request);
    };
  const find = ({ messageId }: MessageRequest): TestSend => {
    const found = channel.sent.find((sent) => sent.messageId === messageId);
    if (!found) throw new Error(`no such message: ${messageId}`);
    return found;
  };
  const editing: Pick<ChannelAdapter, "edit" | "delete"> = {
    edit: recorded("edit", (request) => void find(request).edits.push(request.content.text)),
    delete: recorded("delete", (request) => void (find(request).deleted = true)),
  };
  return {
    send: recorded("send", (request) => {
      const messageId = `s${channel.sent.length + 1}`;
      channel.sent.push({ ...request, accountId, text: request.content.text, messageId, edits: [], deleted: false });
      return { messageId };
    }),
    typing: recorded("typing", () => {}),
    react: recorded("react", ({ messageId, emoji, remove }) => {
      const others = channel.reactions.get(messageId)?.filter((other) => other !== emoji) ?? [];
      channel.reactions.set(messageId, remove ? others : [...others, emoji]);
    }),
    markRead: recorded("markRead", () => {}),
    removeButtons: recorded("removeButtons", () => {}),
    download: async ({ ref }) => channel.files.get(ref) ?? Promise.reject(new Error("no such file")),
    ...(editable && editing),
  };
}

/** An in-memory channel. Under a platform's ID, such as `discord`, it replaces that adapter and has its traits. */
export function createTestChannel(
  id: string = "test",
  options: { traits?: Partial<ChannelTraits>; editable?: boolean } = {},
): TestChannel {
  const { traits, editable = true } = options;
  const listeners = new Map<string, Listener>();
  const listenerOf = (accountId: string): Listener => {
    const listener = listeners.get(accountId);
    if (!listener)
      throw new Error(`${id}/${accountId} has not connected. Does the config have it under channels.${id}?`);
    return listener;
  };
  const listen = (accountId: string, link: Link): Promise<void> =>
    new Promise((resolve, fail) => {
      listeners.set(accountId, { link, fail });
      link.signal.addEventListener("abort", () => resolve());
      if (channel.reachable) link.ready();
    });

  const channel: TestChannel = {
    id,
    definition: {
      id,
      traits,
      settings: z.object({}),
      open: async ({ accountId }) => ({
        ...adapterFor(channel, accountId, editable),
        listen: (link) => listen(accountId, link),
      }),
    },
    async write(text, { from = "1", room, ...fields } = {}) {
      const peer: Peer = room === undefined ? { kind: "direct", id: from } : { kind: "group", id: room };
      const source = { channel: id, accountId: "default", peer, sender: { id: from } };
      const message = { ...source, id: randomUUID(), Body: text, ...fields };
      // A gateway that has just started or reloaded is still opening its accounts.
      await nextTurn();
      await channel.link(message.accountId).receive([message]);
      return message;
    },
    texts: (to) => channel.sent.filter((sent) => to === undefined || sent.to === to).map((sent) => sent.text),
    sent: [],
    reactions: new Map(),
    calls: [],
    files: new Map(),
    intercept() {},
    reachable: true,
    connect() {
      channel.reachable = true;
      for (const { link } of listeners.values()) link.ready();
    },
    disconnect: (error = new Error("connection reset"), accountId = "default") => listenerOf(accountId).fail(error),
    link: (accountId = "default") => listenerOf(accountId).link,
  };
  return channel;
}
