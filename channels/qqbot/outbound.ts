import { z } from "zod";
import type { Media } from "../../machines/transcript.ts";
import { ChannelError, type PlatformRequest, type SendRequest, type SentMessage } from "../contract.ts";
import { beforeSending } from "../shared/http.ts";
import { SELF } from "../shared/quotes.ts";
import { QqError } from "./client.ts";
import { toChannelText, toMarkdown, toText } from "./markup.ts";
import { remember } from "./quoting.ts";
import type { Bot } from "./socket.ts";
import { type Scene, sceneOf } from "./target.ts";

const ROUTES = { c2c: "/v2/users", group: "/v2/groups", channel: "/channels" };
const TYPE = { text: 0, markdown: 2, typing: 6, media: 7 };
/** What QQ shows in place. All else goes as a file. */
const FILE_TYPES = new Map([
  ["image/png", 1],
  ["image/jpeg", 1],
  ["video/mp4", 2],
  ["audio/silk", 3],
]);
const ANY_FILE = 4;
const TYPING_SECONDS = 30;

const SENT_BEFORE = 40_054_005;
/** The message that was answered is too old, or has had all its answers. */
const NO_LONGER_AN_ANSWER = new Set([304_026, 304_027, 304_103, 40_034_005, 40_034_128]);

const sentMessage = z.object({ id: z.string(), ext_info: z.object({ ref_idx: z.string() }).partial() }).partial();
const uploaded = z.object({ file_info: z.string() });

function routeOf(to: string): string {
  const { scene, id } = sceneOf(to);
  return `${ROUTES[scene]}/${id}`;
}

export async function send(bot: Bot, request: SendRequest, mayUseMarkdown: boolean): Promise<SentMessage> {
  const { to, content, media, idempotencyKey, signal } = request;
  const { scene } = sceneOf(to);
  const fields = media
    ? await beforeSending(mediaFields(bot, request, media))
    : textFields(bot, request, scene, mayUseMarkdown);
  const answering = bot.invitations.claim(to, idempotencyKey, content.spans.length > 0 ? "styled" : "plain");
  // Guild channels know no `msg_seq`.
  const body = scene === "channel" ? inChannel(fields, answering?.msg_id, media) : { ...fields, ...answering };
  try {
    const { id, ext_info } = sentMessage.parse(
      await bot.client.call("a message", `${routeOf(to)}/messages`, body, signal),
    );
    remember(bot.quotes, to, { id, index: ext_info?.ref_idx }, { text: content.text, sender: SELF });
    return { messageId: id };
  } catch (error) {
    if (!(error instanceof QqError)) throw error;
    if (answering && error.code === SENT_BEFORE) return {};
    if (answering && (NO_LONGER_AN_ANSWER.has(error.code) || error.message.includes("msg_id"))) {
      bot.invitations.withdraw(idempotencyKey);
      throw new ChannelError("transient", error.message);
    }
    // QQ has many codes for Markdown that it will not take, and some bots may send none at all.
    throw "markdown" in fields && error.failure === "permanent" ? new ChannelError("markup", error.message) : error;
  }
}

/** QQ shows typing in direct chats only. */
export async function showTyping({ client, invitations }: Bot, { to, signal }: PlatformRequest): Promise<void> {
  const answering = sceneOf(to).scene === "c2c" && invitations.claimFirst(to);
  if (!answering) return;
  const body = { msg_type: TYPE.typing, input_notify: { input_type: 1, input_second: TYPING_SECONDS }, ...answering };
  await client.call("typing", `${routeOf(to)}/messages`, body, signal);
}

/** Text without styles is never Markdown, so that the retry after a markup error cannot meet another. */
function textFields(bot: Bot, { to, content, replyTo }: SendRequest, scene: Scene, mayUseMarkdown: boolean): object {
  const quoted = scene === "c2c" ? undefined : bot.quotes.find(to, replyTo)?.handle;
  const quote = quoted && { message_reference: { message_id: quoted, ignore_get_message_error: true } };
  if (scene === "channel") return { content: toChannelText(content), ...quote };
  // Some QQ clients show the text twice if Markdown comes with a quote.
  return mayUseMarkdown && content.spans.length > 0 && !quote
    ? { msg_type: TYPE.markdown, markdown: { content: toMarkdown(content) } }
    : { msg_type: TYPE.text, content: toText(content), ...quote };
}

/** The upload shows nothing by itself, so repeating it does no harm. */
async function mediaFields(bot: Bot, { to, content, signal }: SendRequest, media: Media): Promise<object> {
  if (sceneOf(to).scene === "channel") return content.text === "" ? {} : { content: toChannelText(content) };
  const file_type = FILE_TYPES.get(media.mimeType) ?? ANY_FILE;
  const file = { file_type, file_data: media.data, file_name: media.fileName, srv_send_msg: false };
  const upload = uploaded.parse(await bot.client.call("an upload", `${routeOf(to)}/files`, file, signal));
  // QQ refuses media with empty content.
  return { msg_type: TYPE.media, media: upload, content: toText(content) || " " };
}

function inChannel(fields: object, msg_id: string | undefined, media: Media | undefined): object {
  if (!media) return { ...fields, msg_id };
  if (media.kind !== "image") throw new ChannelError("permanent", "A QQ guild channel takes no media but images");
  const form = new FormData();
  for (const [name, value] of Object.entries({ ...fields, msg_id })) if (value) form.set(name, value);
  form.set("file_image", new Blob([Buffer.from(media.data, "base64")], { type: media.mimeType }), media.fileName);
  return form;
}
