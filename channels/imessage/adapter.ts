import { setInterval as every } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import {
  type AccountContext,
  type ChannelAdapter,
  ChannelError,
  type Link,
  type SendRequest,
  type SentMessage,
  UnansweredError,
} from "../contract.ts";
import { Lifetime, unlessAborted } from "../shared/lifetime.ts";
import { spellOutLinks } from "../shared/links.ts";
import { Quotes, SELF } from "../shared/quotes.ts";
import { parseSettings } from "../shared/settings.ts";
import { MacFiles } from "./files.ts";
import { ANY_CHAT } from "./inbound.ts";
import { CHATS_SEARCHED, peerIn } from "./locate.ts";
import { startingPosition } from "./position.ts";
import { Receiver } from "./receiver.ts";
import { Imsg } from "./rpc.ts";
import { imessageSettings } from "./settings.ts";
import { Tapbacks } from "./tapbacks.ts";
import { CHAT, selectorOf } from "./target.ts";

/** imsg is silent when idle, and so is an `ssh` connection that has died. */
const HEARTBEAT_MS = 30_000;
const DOUBTS_KEPT = 1000;
const START_BRIDGE = "run `imsg launch` on the Mac, and restart the gateway";

const notification = z.object({ message: z.looseObject({ id: z.int() }) });
const withBridge = z.object({ bridge: z.object({ ready: z.literal(true) }) });
const sent = z.object({ guid: z.string().optional() });

/** Replies, typing, tapbacks and read receipts need imsg's bridge into Messages, which is optional. Older releases have no `status`. */
async function hasBridge(imsg: Imsg): Promise<boolean> {
  return withBridge.safeParse(await imsg.call("status").catch(() => undefined)).success;
}

export function openIMessage(account: AccountContext): ChannelAdapter {
  const settings = parseSettings("iMessage", imessageSettings, account);
  const { remoteHost, dbPath, service = "auto", includeAttachments } = settings;
  const files = new MacFiles(remoteHost);
  const quotes = new Quotes();
  const tapbacks = new Tapbacks();
  /** The chunks with an attempt that may have been delivered. */
  const inDoubt = new LRUCache<string, true>({ max: DOUBTS_KEPT });
  let current: { imsg: Imsg; isBridged: boolean } | undefined;

  async function watch(link: Link, lifetime: Lifetime): Promise<void> {
    let receiver: Receiver | undefined;
    const imsg = new Imsg(settings, lifetime, account.log, (method, params) => {
      if (method === "message") receiver?.take(notification.parse(params).message).catch(lifetime.end);
      // Either ends the subscription. The next connection goes on from the cursor.
      if (method === "watch.overflow" || method === "error") {
        lifetime.end(new ChannelError("transient", `imsg stopped watching: ${JSON.stringify(params)}`));
      }
    });

    const start = await startingPosition(imsg, JSON.stringify([remoteHost, dbPath]), link.cursor());
    await link.saveCursor(JSON.stringify(start));
    receiver = new Receiver({ account, includeAttachments, quotes, tapbacks }, link, imsg, start);
    current = { imsg, isBridged: await hasBridge(imsg) };
    const from = { since_rowid: start.row, start: start.notBefore };
    const withFiles = includeAttachments && { attachments: true, convert_attachments: true };
    await imsg.call("watch.subscribe", { ...from, ...withFiles, include_reactions: true });
    link.ready();
    for await (const _ of every(HEARTBEAT_MS, undefined, { signal: lifetime.signal })) {
      await imsg.call("chats.list", { limit: 1 });
      link.alive();
    }
  }

  function call(method: string, params: object, signal: AbortSignal): Promise<unknown> {
    if (!current) throw new ChannelError("transient", "imsg is not running");
    return unlessAborted(signal, current.imsg.call(method, params));
  }

  async function send({ to, content, media, replyTo, signal }: SendRequest): Promise<SentMessage> {
    const { text } = spellOutLinks(content);
    const params = {
      ...selectorOf(to, service),
      text: text || undefined,
      reply_to: current?.isBridged ? replyTo : undefined,
    };
    const sendWith = (file?: string): Promise<unknown> => call("send", { ...params, file }, signal);
    const { guid } = sent.parse(await (media ? files.lend(media, signal, sendWith) : sendWith()));
    if (guid) quotes.remember(ANY_CHAT, guid, { text, sender: SELF });
    return { messageId: guid };
  }

  /** On a Mac that sends but never confirms, each attempt would deliver another copy, for as long as they go on. */
  function doubtOnce(error: unknown, { idempotencyKey }: SendRequest): never {
    if (!(error instanceof UnansweredError)) throw error;
    if (inDoubt.has(idempotencyKey)) throw new ChannelError("permanent", `${error.message}, for the second time`);
    inDoubt.set(idempotencyKey, true);
    throw error;
  }

  return {
    listen(link) {
      const lifetime = new Lifetime(link.signal);
      return lifetime.during(watch(link, lifetime));
    },
    async identify(signal) {
      const lifetime = new Lifetime(signal);
      const imsg = new Imsg(settings, lifetime, account.log, () => {});
      // If imsg ends, its exit message explains more than the call's failure.
      await lifetime.during(imsg.call("chats.list", { limit: 1 })).finally(() => lifetime.end(null));
      return "imsg reads the Messages database";
    },
    send: (request) => send(request).catch((error: unknown) => doubtOnce(error, request)),
    async typing({ to, signal }) {
      if (current?.isBridged) await call("typing", { ...selectorOf(to, service), typing: true }, signal);
    },
    async react(request) {
      if (current?.isBridged === false)
        throw new ChannelError("permanent", `Tapbacks need imsg's bridge: ${START_BRIDGE}`);
      await tapbacks.set(request, (params) => call("tapback", params, request.signal));
    },
    async markRead({ to, signal }) {
      const { service: _, ...chat } = selectorOf(to, service);
      // Without its bridge, imsg would try to start one inside Messages.
      if (current?.isBridged) await call("read", chat, signal);
      else if (current && account.settings.sendReadReceipts === true)
        throw new ChannelError("permanent", `Read receipts need imsg's bridge: ${START_BRIDGE}`);
    },
    async locate({ to, signal }) {
      if (!CHAT.test(to)) return undefined;
      return { peer: peerIn(await call("chats.list", { limit: CHATS_SEARCHED }, signal), to) };
    },
    download: ({ ref }, signal) => files.read(ref, signal),
    stallMs: 4 * HEARTBEAT_MS,
  };
}
