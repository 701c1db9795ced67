import { setInterval as every } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { InboundMessage } from "../../machines/message.ts";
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
import { readOrRefuse } from "../shared/unreadable.ts";
import { MacFiles } from "./files.ts";
import { ANY_CHAT, row, toInbound } from "./inbound.ts";
import { type Position, startingPosition } from "./position.ts";
import { Imsg } from "./rpc.ts";
import { imessageSettings } from "./settings.ts";
import { selectorOf } from "./target.ts";

/** imsg is silent when idle, and so is an `ssh` connection that has died. */
const HEARTBEAT_MS = 30_000;
const DOUBTS_KEPT = 1000;

const notification = z.object({ message: z.looseObject({ id: z.int() }) });
const withBridge = z.object({ bridge: z.object({ ready: z.literal(true) }) });
const sent = z.object({ guid: z.string().optional() });

/** Replies and typing need imsg's bridge into Messages, which is optional. Older releases have no `status`. */
async function hasBridge(imsg: Imsg): Promise<boolean> {
  return withBridge.safeParse(await imsg.call("status").catch(() => undefined)).success;
}

export function openIMessage(account: AccountContext): ChannelAdapter {
  const settings = parseSettings("iMessage", imessageSettings, account);
  const { remoteHost, dbPath, service = "auto", includeAttachments = false } = settings;
  const files = new MacFiles(remoteHost);
  const quotes = new Quotes();
  /** The chunks with an attempt that may have been delivered. */
  const inDoubt = new LRUCache<string, true>({ max: DOUBTS_KEPT });
  let current: { imsg: Imsg; isBridged: boolean } | undefined;

  async function watch(link: Link, lifetime: Lifetime): Promise<void> {
    let start: Position | undefined;
    let stored = Promise.resolve();
    // Rows go to disk together, but the cursor passes one only when all before it are there too.
    const store = (message: { id: number }): void => {
      const read = (): InboundMessage | undefined =>
        toInbound(row.parse(message), { accountId: account.accountId, includeAttachments, quotes });
      const inbound = readOrRefuse("imessage", account, read, { id: message.id });
      const cursor = JSON.stringify({ ...start, row: message.id });
      stored = Promise.all([stored, inbound && link.receive([inbound])]).then(() => link.saveCursor(cursor));
      stored.catch(lifetime.end);
    };
    const imsg = new Imsg(settings, lifetime, account.log, (method, params) => {
      if (method === "message") store(notification.parse(params).message);
      // Either ends the subscription. The next connection goes on from the cursor.
      if (method === "watch.overflow" || method === "error") {
        lifetime.end(new ChannelError("transient", `imsg stopped watching: ${JSON.stringify(params)}`));
      }
    });

    start = await startingPosition(imsg, JSON.stringify([remoteHost, dbPath]), link.cursor());
    await link.saveCursor(JSON.stringify(start));
    current = { imsg, isBridged: await hasBridge(imsg) };
    const from = { since_rowid: start.row, start: start.notBefore };
    await imsg.call("watch.subscribe", { ...from, attachments: includeAttachments });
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
    download: ({ ref }, signal) => files.read(ref, signal),
    stallMs: 4 * HEARTBEAT_MS,
  };
}
