import type { Message, PhotoSize } from "grammy/types";
import type { Attachment, MediaKind } from "../../machines/message.ts";

interface TelegramFile {
  file_id: string;
  file_name?: string;
  file_size?: number;
  mime_type?: string;
}

/** Pictures that people send as files, to keep Telegram from compressing them. */
const PICTURE_TYPE = /^image\/(?:jpeg|png|webp|gif)$/;

/** A message has at most one file. An animation is repeated as `document`, so it is looked for first. */
export function attachmentOf(message: Message): Attachment | undefined {
  const { photo, document } = message;
  const video = message.video ?? message.video_note ?? message.animation;
  const audio = message.voice ?? message.audio;
  if (photo?.length) return attachment("image", { ...photo.reduce(larger), mime_type: "image/jpeg" });
  if (video) return attachment("video", { mime_type: "video/mp4", ...video });
  if (audio) return attachment("audio", audio);
  return document && attachment(PICTURE_TYPE.test(document.mime_type ?? "") ? "image" : "document", document);
}

function larger(a: PhotoSize, b: PhotoSize): PhotoSize {
  return a.width * a.height > b.width * b.height ? a : b;
}

function attachment(kind: MediaKind, file: TelegramFile): Attachment {
  return { kind, ref: file.file_id, mimeType: file.mime_type, fileName: file.file_name, bytes: file.file_size };
}
