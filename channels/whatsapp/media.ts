import { createDecipheriv, createHmac } from "node:crypto";
import { type AnyMessageContent, getMediaKeys, getUrlFromDirectPath, type proto, toNumber } from "baileys";
import { z } from "zod";
import type { Attachment } from "../../machines/message.ts";
import type { Media } from "../../machines/transcript.ts";
import { ChannelError } from "../contract.ts";
import { bareType, fileAt } from "../shared/content.ts";
import { download, platformUrl } from "../shared/download.ts";

const MAC_BYTES = 10;
const TYPES = ["image", "video", "audio", "document", "sticker"] as const;
const USUAL_TYPES = {
  image: "image/jpeg",
  video: "video/mp4",
  audio: "audio/ogg",
  document: undefined,
  sticker: "image/webp",
};

/** The key opens this one file, and is no credential of the account. */
const reference = z.object({ type: z.enum(TYPES), url: z.string(), key: z.string() });

export function attachmentOf(content: proto.IMessage): Attachment | undefined {
  const files = { ...content, videoMessage: content.videoMessage ?? content.ptvMessage };
  const type = TYPES.find((name) => files[`${name}Message`]);
  const file = type && files[`${type}Message`];
  const url = file?.directPath ? getUrlFromDirectPath(file.directPath) : file?.url;
  // A Lottie sticker is a program for an animation, and no picture.
  if (!type || !url || !file?.mediaKey?.length || content.stickerMessage?.isLottie) return undefined;
  const mimeType = bareType(file.mimetype) || USUAL_TYPES[type];
  const ref = JSON.stringify({ type, url, key: Buffer.from(file.mediaKey).toString("base64") });
  return fileAt(ref, mimeType, content.documentMessage?.fileName || undefined, toNumber(file.fileLength) || undefined);
}

/** Baileys' own download goes to any host that the sender names, cannot be aborted and checks no signature. */
export async function downloadMedia(ref: string, socketUrl: string | undefined, init: RequestInit): Promise<Buffer> {
  const { type, url, key } = reference.parse(JSON.parse(ref));
  const address = platformUrl(url, ["whatsapp.net"], socketUrl?.replace(/^ws/, "http") ?? "https://whatsapp.net");
  const sealed = await download("WhatsApp", address, init);
  const { iv, cipherKey, macKey } = await getMediaKeys(Buffer.from(key, "base64"), type);
  const encrypted = sealed.subarray(0, -MAC_BYTES);
  const mac = macKey && createHmac("sha256", macKey).update(iv).update(encrypted).digest();
  if (!mac?.subarray(0, MAC_BYTES).equals(sealed.subarray(-MAC_BYTES))) {
    throw new ChannelError("permanent", "The file is not the one that was sent");
  }
  const decipher = createDecipheriv("aes-256-cbc", cipherKey, iv);
  return Buffer.concat([decipher.update(encrypted), decipher.final()]);
}

/** What WhatsApp cannot show or play in place goes as a document, which may be anything. */
export function mediaContent({ kind, mimeType: mimetype, fileName, data }: Media, text: string): AnyMessageContent {
  const bytes = Buffer.from(data, "base64");
  const caption = text || undefined;
  const type = kind === "document" ? "" : mimetype.toLowerCase();
  if (/^image\/(?:jpeg|png)/.test(type)) return { image: bytes, mimetype, caption };
  // Without a thumbnail, Baileys would run ffmpeg on the file to make one.
  if (type.startsWith("video/mp4")) return { video: bytes, mimetype, caption, jpegThumbnail: "" };
  if (!caption && /^audio\/(?:ogg|opus)/.test(type))
    return { audio: bytes, mimetype: "audio/ogg; codecs=opus", ptt: true };
  if (!caption && /^audio\/(?:mpeg|mp4|aac)/.test(type)) return { audio: bytes, mimetype };
  return { document: bytes, mimetype, fileName, caption };
}
