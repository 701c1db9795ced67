import { readFile } from "node:fs/promises";
import { validateSignature } from "@line/bot-sdk";
import { z } from "zod";
import type { Attachment, InboundEvent } from "../../machines/message.ts";
import {
  type AccountContext,
  type ChannelAdapter,
  ChannelError,
  type Link,
  type MessageRequest,
  type PlatformRequest,
  type ServedFile,
  type WebhookRequest,
} from "../contract.ts";
import { readCredential } from "../shared/credentials.ts";
import { routeOf } from "../shared/proxy/route.ts";
import { parseSettings } from "../shared/settings.ts";
import { unreadable } from "../shared/unreadable.ts";
import { holdWebhook, unauthorised } from "../shared/webhook.ts";
import { LineClient } from "./client.ts";
import { Files } from "./files.ts";
import { type ChatEvent, isChatEvent, prepare, toInbound } from "./inbound.ts";
import { Names } from "./names.ts";
import { Outbound } from "./outbound.ts";
import { RecentMessages } from "./recent.ts";
import { ReplyTokens } from "./reply-tokens.ts";
import { ACCESS_TOKEN, CHANNEL_SECRET, lineSettings, WEBHOOK_PATH } from "./settings.ts";
import { createSigner } from "./signer.ts";

/** A multiple of five that outlasts the usual gap between two refreshes. */
const LOADING_SECONDS = 10;
const PRUNE_EVERY_MS = 60 * 60_000;

const callback = z.object({ events: z.array(z.looseObject({ type: z.string() })) });

export async function discardFiles(account: AccountContext, keys: readonly string[]): Promise<void> {
  const { mediaDir } = parseSettings("LINE", lineSettings, account);
  await new Files(account, mediaDir, createSigner(await readCredential(account, CHANNEL_SECRET))).discard(keys);
}

export async function openLine(account: AccountContext): Promise<ChannelAdapter> {
  const settings = parseSettings("LINE", lineSettings, account);
  const client = new LineClient(await readCredential(account, ACCESS_TOKEN), settings.apiRoot, await routeOf(account));
  const secret = await readCredential(account, CHANNEL_SECRET);
  const sign = createSigner(secret);
  const recent = new RecentMessages();
  const replyTokens = new ReplyTokens();
  const files = new Files(account, settings.mediaDir, sign);
  const surroundings = { accountId: account.accountId, names: new Names(client), recent, sign };
  /** The connection, once it is ready. */
  let online: Link | undefined;
  const { webhookUrl } = settings;
  const outbound = new Outbound({ client, replyTokens, recent, files, sign, webhookUrl, link: () => online });
  let converting: Promise<unknown> = Promise.resolve();

  /** Looks up what the event needs, and returns the step that converts it. */
  async function converterOf(event: ChatEvent): Promise<() => InboundEvent[]> {
    const refuse = (error: unknown): InboundEvent[] => [
      unreadable("line", account, error, { id: event.webhookEventId }),
    ];
    // What a crash left unsettled is sent again as soon as the account is ready, and has to go with its retry key.
    const replyToken = online && settings.useReplyTokens !== false && "replyToken" in event && event.replyToken;
    try {
      const prepared = await prepare(event, surroundings);
      if (replyToken) replyTokens.add(prepared.base.peer.id, replyToken);
      return () => {
        try {
          return toInbound(prepared, surroundings);
        } catch (error) {
          return refuse(error);
        }
      };
    } catch (error) {
      return () => refuse(error);
    }
  }

  async function handle(link: Link, request: WebhookRequest): Promise<Response> {
    const signature = request.headers.get("x-line-signature") ?? "";
    if (!validateSignature(Buffer.from(request.body), secret, signature)) return unauthorised();
    const converters = Promise.all(callback.parse(request.json()).events.filter(isChatEvent).map(converterOf));
    // A request that waits for a name must not be overtaken by the next.
    const converted = Promise.all([converters, converting]).then(([all]) => all.flatMap((convert) => convert()));
    converting = converted.then(() => undefined);
    const events = await converted;
    if (events.length > 0) await link.receive(events);
    return Response.json({});
  }

  async function findFile(link: Link, query: URLSearchParams): Promise<ServedFile | undefined> {
    const file = await files.find(query);
    if (file !== "missing") return file;
    const causes = "Newer files took its room, or another gateway sent it: a cluster needs mediaDir on a shared volume";
    link.warn?.("files", `A file that was sent to LINE was asked for, and is not in ${files.folder}. ${causes}`);
    return undefined;
  }

  async function listen(link: Link): Promise<void> {
    const prune = (): void =>
      void files
        .prune()
        .catch((error: unknown) => link.warn?.("prune", `Old files cannot be deleted: ${String(error)}`));
    const pruning = setInterval(prune, PRUNE_EVERY_MS).unref();
    online = undefined;
    const ready = (): void => {
      online = link;
      link.ready();
    };
    await holdWebhook({ ...link, ready }, account.log, {
      path: settings.webhookPath ?? WEBHOOK_PATH,
      handle: (request) => handle(link, request),
      findFile: (query) => findFile(link, query),
      check: identify,
    }).finally(() => clearInterval(pruning));
  }

  /** LINE does not give a bot its own files back, so one that a person quotes is read from the folder. */
  async function download({ ref }: Attachment, signal: AbortSignal): Promise<Uint8Array> {
    if (!ref.startsWith("file=")) return client.download(ref, signal);
    const file = await files.find(new URLSearchParams(ref));
    if (typeof file !== "object") throw new ChannelError("permanent", "The file is no longer kept");
    return readFile(file.path, { signal });
  }

  /** LINE shows it in direct chats only. */
  async function typing({ to: chatId }: PlatformRequest): Promise<void> {
    if (!chatId.startsWith("U")) return;
    await client.call("typing", (api) => api.showLoadingAnimation({ chatId, loadingSeconds: LOADING_SECONDS }));
  }

  async function markRead({ to, messageId }: MessageRequest): Promise<void> {
    const markAsReadToken = recent.find(to, messageId)?.readToken;
    if (markAsReadToken === undefined) return;
    await client.call("a read receipt", (api) => api.markMessagesAsReadByToken({ markAsReadToken }));
  }

  async function identify(): Promise<string> {
    return (await client.call("the bot's details", (api) => api.getBotInfo())).displayName;
  }

  return {
    listensAnywhere: true,
    listen,
    identify,
    send: (request) => outbound.send(request),
    typing,
    markRead,
    download,
  };
}
