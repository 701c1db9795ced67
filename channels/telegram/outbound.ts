import { InputFile } from "grammy";
import type { Message, ReplyParameters } from "grammy/types";
import type { Media } from "../../machines/transcript.ts";
import {
  ChannelError,
  type Destination,
  type EditRequest,
  type MessageRequest,
  type PlatformRequest,
  type SendRequest,
  type SentMessage,
} from "../contract.ts";
import { fileNameOf } from "../shared/content.ts";
import type { TelegramClient } from "./client.ts";
import { failedBecause } from "./errors.ts";
import { formatted } from "./html.ts";
import { GENERAL_TOPIC } from "./target.ts";

const PHOTO_TYPES = ["image/jpeg", "image/png", "image/webp"];
const VOICE_TYPES = ["audio/ogg", "audio/opus"];
const MUSIC_TYPES = ["audio/mpeg", "audio/mp3", "audio/mp4", "audio/x-m4a"];
const PHOTO_LIMIT_BYTES = 10_000_000;
const UPLOAD_LIMIT_MB = 50;
const LARGEST_ID = 2 ** 31 - 1;

interface Placement {
  chat_id: number | string;
  message_thread_id?: number;
  reply_parameters?: ReplyParameters;
}

export async function sendMessage(client: TelegramClient, request: SendRequest): Promise<SentMessage> {
  const { content, media, signal } = request;
  const sent = media
    ? await sendMedia(client, request, media)
    : await client.call("sendMessage", { ...placementOf(request), ...formatted(content) }, signal);
  return { messageId: String(sent.message_id) };
}

export async function editMessage(client: TelegramClient, request: EditRequest): Promise<void> {
  const edit = { chat_id: chatOf(request), message_id: Number(request.messageId), ...formatted(request.content) };
  await client.call("editMessageText", edit, request.signal).catch(unless("message is not modified"));
}

export async function deleteMessage(client: TelegramClient, request: MessageRequest): Promise<void> {
  const message = { chat_id: chatOf(request), message_id: Number(request.messageId) };
  await client.call("deleteMessage", message, request.signal).catch(unless("message to delete not found"));
}

/** Unlike a send, typing shows in the General topic only if it is named. */
export async function sendTyping(client: TelegramClient, request: PlatformRequest): Promise<void> {
  const place = { chat_id: chatOf(request), message_thread_id: topicOf(request) };
  await client.call("sendChatAction", { ...place, action: "typing" }, request.signal);
}

/** What Telegram cannot show or play in place goes as a document, which may be anything. */
async function sendMedia(client: TelegramClient, request: SendRequest, media: Media): Promise<Message> {
  const bytes = Buffer.from(media.data, "base64");
  if (bytes.length > UPLOAD_LIMIT_MB * 1024 * 1024) {
    throw new ChannelError("permanent", `Telegram takes no file larger than ${UPLOAD_LIMIT_MB} MB from a bot`);
  }
  const file = new InputFile(bytes, await uploadName(media));
  const { text: caption, parse_mode } = formatted(request.content);
  const rest = { ...placementOf(request), ...(caption !== "" && { caption, parse_mode }) };
  const type = media.kind === "document" ? "" : media.mimeType.toLowerCase().replace(/\s*;.*/, "");
  const { signal } = request;
  if (PHOTO_TYPES.includes(type) && bytes.length <= PHOTO_LIMIT_BYTES) {
    return client.call("sendPhoto", { ...rest, photo: file }, signal);
  }
  if (VOICE_TYPES.includes(type)) return client.call("sendVoice", { ...rest, voice: file }, signal);
  if (MUSIC_TYPES.includes(type)) return client.call("sendAudio", { ...rest, audio: file }, signal);
  if (type === "video/mp4") return client.call("sendVideo", { ...rest, video: file }, signal);
  return client.call("sendDocument", { ...rest, document: file }, signal);
}

/** grammY's own names for nameless audio end in .ogg and .mp3, which players know better than the registered extensions. */
async function uploadName(media: Media): Promise<string | undefined> {
  const isPlayable = media.kind === "audio" && /^audio\/(?:ogg|opus|mpeg|mp3)\b/i.test(media.mimeType);
  return isPlayable && !media.fileName ? undefined : fileNameOf(media);
}

function placementOf(request: SendRequest): Placement {
  const topic = topicOf(request);
  // The model can name the message to answer. One that does not exist must not cost the reply.
  const answered = idOf(request.replyTo ?? "");
  return {
    chat_id: chatOf(request),
    ...(topic !== GENERAL_TOPIC && { message_thread_id: topic }),
    ...(answered !== undefined && { reply_parameters: { message_id: answered, allow_sending_without_reply: true } }),
  };
}

function chatOf({ to }: Destination): number | string {
  return /^-?\d+$/.test(to) ? Number(to) : to;
}

function topicOf({ threadId }: Destination): number | undefined {
  if (threadId === undefined) return undefined;
  const topic = idOf(threadId);
  if (topic === undefined)
    throw new ChannelError("permanent", `${JSON.stringify(threadId)} is not a Telegram topic ID`);
  return topic;
}

function idOf(text: string): number | undefined {
  return /^[1-9]\d*$/.test(text) && Number(text) <= LARGEST_ID ? Number(text) : undefined;
}

/** Rethrows any error but the one which says that the work is done already. */
function unless(reason: string): (error: unknown) => void {
  return (error) => {
    if (!failedBecause(error, reason)) throw error;
  };
}
