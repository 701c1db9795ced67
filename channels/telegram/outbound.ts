import { InputFile } from "grammy";
import type { InlineKeyboardMarkup, Message, ReplyParameters } from "grammy/types";
import type { Media } from "../../machines/transcript.ts";
import {
  ChannelError,
  type EditRequest,
  type MessageRequest,
  type SendRequest,
  type SentMessage,
} from "../contract.ts";
import { bareType, fileNameOf } from "../shared/content.ts";
import { type ChatId, chatOf, findMessage, messageOf, toLiveChat, topicOf } from "./address.ts";
import type { Bot } from "./bot.ts";
import { unless } from "./errors.ts";
import { formatted } from "./html.ts";
import { inChat } from "./supergroups.ts";
import { GENERAL_TOPIC } from "./target.ts";

const PHOTO_TYPES = ["image/jpeg", "image/png", "image/webp"];
const VOICE_TYPES = ["audio/ogg", "audio/opus"];
const MUSIC_TYPES = ["audio/mpeg", "audio/mp3", "audio/mp4", "audio/x-m4a"];
const PHOTO_LIMIT_BYTES = 10_000_000;
const UPLOAD_LIMIT_MB = 50;

/** A photo's sides may add up to 10,000 and differ by 20 times, and a person can turn voice notes off. */
const REFUSED_IN_PLACE = [
  "PHOTO_INVALID_DIMENSIONS",
  "PHOTO_SAVE_FILE_INVALID",
  "IMAGE_PROCESS_FAILED",
  "VOICE_MESSAGES_FORBIDDEN",
];

interface Placement {
  chat_id: ChatId;
  message_thread_id?: number;
  reply_parameters?: ReplyParameters;
  reply_markup?: InlineKeyboardMarkup;
}

/** It makes a second request only after Telegram has refused the first, so at most one takes effect. */
export function sendMessage(bot: Bot, request: SendRequest): Promise<SentMessage> {
  const { content, media, signal } = request;
  return toLiveChat(bot, request, async (chat) => {
    const placement = placementOf(request, chat);
    const sent = media
      ? await sendMedia(bot, request, placement, media)
      : await bot.client.call("sendMessage", { ...placement, ...formatted(content) }, signal);
    const id = sent.message_id;
    const topic = placement.message_thread_id;
    // Only Telegram's answer has the ID of a chat that was named as `@name`.
    const chatId = typeof chat === "number" ? chat : sent.chat.id;
    if (topic !== undefined) bot.remember(chatId, id, { topic });
    return { messageId: chat === chatOf(request) ? bot.supergroups.messageId(chatId, id) : inChat(chatId, id) };
  });
}

export async function editMessage({ client }: Bot, request: EditRequest): Promise<void> {
  const edit = { ...messageOf(request), ...formatted(request.content) };
  await client.call("editMessageText", edit, request.signal).catch(unless("message is not modified"));
}

export async function deleteMessage({ client }: Bot, request: MessageRequest): Promise<void> {
  await client.call("deleteMessage", messageOf(request), request.signal).catch(unless("message to delete not found"));
}

export async function removeButtons({ client }: Bot, request: MessageRequest): Promise<void> {
  const edit = { ...messageOf(request), reply_markup: { inline_keyboard: [] } };
  await client
    .call("editMessageReplyMarkup", edit, request.signal)
    .catch(unless("message is not modified", "message to edit not found"));
}

/** What Telegram cannot show or play in place goes as a document, which may be anything. */
async function sendMedia({ client }: Bot, request: SendRequest, placement: Placement, media: Media): Promise<Message> {
  const bytes = Buffer.from(media.data, "base64");
  if (bytes.length > UPLOAD_LIMIT_MB * 1024 * 1024) {
    throw new ChannelError("permanent", `Telegram takes no file larger than ${UPLOAD_LIMIT_MB} MB from a bot`);
  }
  const file = new InputFile(bytes, await uploadName(media));
  const { text: caption, parse_mode } = formatted(request.content);
  const rest = { ...placement, ...(caption !== "" && { caption, parse_mode }) };
  const type = media.kind === "document" ? "" : (bareType(media.mimeType) ?? "");
  const { signal } = request;

  function sendInPlace(): Promise<Message> | undefined {
    if (PHOTO_TYPES.includes(type) && bytes.length <= PHOTO_LIMIT_BYTES) {
      return client.call("sendPhoto", { ...rest, photo: file }, signal);
    }
    if (VOICE_TYPES.includes(type)) return client.call("sendVoice", { ...rest, voice: file }, signal);
    if (MUSIC_TYPES.includes(type)) return client.call("sendAudio", { ...rest, audio: file }, signal);
    return type === "video/mp4" ? client.call("sendVideo", { ...rest, video: file }, signal) : undefined;
  }

  const inPlace = sendInPlace();
  const sent = await inPlace?.catch(unless(...REFUSED_IN_PLACE));
  if (sent) return sent;
  // Telegram would otherwise turn the file back into what it has just refused.
  const asIs = inPlace && { disable_content_type_detection: true };
  return client.call(
    "sendDocument",
    { ...rest, ...asIs, document: new InputFile(bytes, await fileNameOf(media)) },
    signal,
  );
}

/** grammY's own names for nameless audio end in .ogg and .mp3, which players know better than the registered extensions. */
async function uploadName(media: Media): Promise<string | undefined> {
  const isPlayable = media.kind === "audio" && /^audio\/(?:ogg|opus|mpeg|mp3)\b/i.test(media.mimeType);
  return isPlayable && !media.fileName ? undefined : fileNameOf(media);
}

function placementOf(request: SendRequest, chat: ChatId): Placement {
  const topic = topicOf(request);
  // The model can name the message to answer. One that does not exist, or not in this chat, must not cost the reply.
  const answered = findMessage(request, request.replyTo ?? "");
  // Side by side, longer labels would be cut short.
  const rows = request.buttons?.map(({ label, value }) => [{ text: label, callback_data: value }]);
  return {
    chat_id: chat,
    ...(topic !== GENERAL_TOPIC && { message_thread_id: topic }),
    ...(answered?.chat_id === chat && {
      reply_parameters: { message_id: answered.message_id, allow_sending_without_reply: true },
    }),
    ...(rows && { reply_markup: { inline_keyboard: rows } }),
  };
}
