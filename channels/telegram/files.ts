import type { Message, PhotoSize } from "grammy/types";
import type { Attachment, MediaKind } from "../../machines/message.ts";
import { bareType, mediaKindOf } from "../shared/content.ts";

/** A message, or what Telegram tells of one in another chat. */
type WithFile = Pick<Message, "photo" | "video" | "video_note" | "animation" | "voice" | "audio" | "document">;

interface TelegramFile {
  kind: MediaKind;
  file_id: string;
  file_unique_id: string;
  file_name?: string;
  file_size?: number;
  mime_type?: string;
}

/** A message has at most one file. An animation is repeated as `document`, so it is looked for first. */
export function fileIn(message: WithFile): TelegramFile | undefined {
  const { photo, voice, audio, document } = message;
  const video = message.video ?? message.video_note ?? message.animation;
  if (photo?.length) return { ...photo.reduce(larger), kind: "image", mime_type: "image/jpeg" };
  if (video) return { mime_type: "video/mp4", ...video, kind: "video" };
  if (voice) return { mime_type: "audio/ogg", ...voice, kind: "audio" };
  if (audio) return { ...audio, kind: "audio" };
  // People send pictures and recordings as files, to keep Telegram from compressing them.
  return document && { ...document, kind: mediaKindOf(bareType(document.mime_type)) };
}

export function attachmentsOf(message: WithFile): [Attachment] | undefined {
  const file = fileIn(message);
  if (!file) return undefined;
  const { kind, file_id: ref, mime_type: type, file_name: fileName, file_size: bytes } = file;
  return [{ kind, ref, mimeType: bareType(type), fileName, bytes }];
}

function larger(a: PhotoSize, b: PhotoSize): PhotoSize {
  return a.width * a.height > b.width * b.height ? a : b;
}
