import type { messagingApi } from "@line/bot-sdk";
import type { Media } from "../../machines/transcript.ts";
import { fileNameOf } from "../shared/content.ts";
import { KEPT_DAYS } from "./files.ts";
import { videoSize } from "./video-size.ts";

const PICTURE = { bytes: 10_000_000, side: 2560 };
const PREVIEW = { bytes: 1_000_000, side: 640 };
/** Its extension is at the end, and an address may have 2000 characters. */
const END_OF_NAME = /.{1,100}$/su;

const AUDIO_NAMES = new Map([
  ["audio/mpeg", "audio.mp3"],
  ["audio/mp4", "audio.m4a"],
  ["audio/x-m4a", "audio.m4a"],
]);

/** Makes bytes public under a file name, and returns their address. */
export type Publish = (name: string, bytes: Buffer) => Promise<string>;

/** What LINE can show or play goes in place. Anything else goes as a link, since a bot cannot send a file. */
export async function mediaMessage(media: Media, publish: Publish): Promise<messagingApi.Message> {
  const bytes = Buffer.from(media.data, "base64");
  // A file that is not what its type says can still be downloaded.
  const form = await formOf(media, bytes).catch(() => undefined);
  if (!form) {
    const name = END_OF_NAME.exec((await fileNameOf(media)).slice(-200))?.[0] ?? "file";
    // LINE's own browser does not save files.
    const url = `${await publish(name, bytes)}&openExternalBrowser=1`;
    return { type: "text", text: `${name} (available for ${KEPT_DAYS} days)\n${url}` };
  }
  const originalContentUrl = await publish(form.name, form.bytes);
  if (form.type === "audio") return { type: "audio", originalContentUrl, duration: form.duration };
  const previewImageUrl = form.preview ? await publish("preview.jpg", form.preview) : originalContentUrl;
  return { type: form.type, originalContentUrl, previewImageUrl };
}

type Form = { name: string; bytes: Buffer } & (
  | { type: "image" | "video"; preview?: Buffer }
  | { type: "audio"; duration: number }
);

async function formOf({ kind, mimeType }: Media, bytes: Buffer): Promise<Form | undefined> {
  if (kind === "image") return asPicture(bytes);
  if (kind === "audio") return asAudio(bytes, mimeType);
  return mimeType === "video/mp4" ? asVideo(bytes) : undefined;
}

async function asPicture(original: Buffer): Promise<Form | undefined> {
  const { default: sharp } = await import("sharp");
  const { format, pages = 1 } = await sharp(original).metadata();
  // An SVG can refer to other files, so it is not rendered. An animation would lose all but its first frame.
  if (format === "svg" || pages > 1) return undefined;
  const jpeg = (side: number): Promise<Buffer> =>
    sharp(original, { autoOrient: true })
      .flatten({ background: "white" })
      .resize(side, side, { fit: "inside", withoutEnlargement: true })
      .jpeg()
      .toBuffer();
  const fits = (format === "jpeg" || format === "png") && original.length <= PICTURE.bytes;
  const bytes = fits ? original : await jpeg(PICTURE.side);
  const preview = bytes.length > PREVIEW.bytes ? await jpeg(PREVIEW.side) : undefined;
  return { type: "image", name: fits && format === "png" ? "image.png" : "image.jpg", bytes, preview };
}

async function asAudio(bytes: Buffer, mimeType: string): Promise<Form | undefined> {
  const name = AUDIO_NAMES.get(mimeType);
  if (name === undefined) return undefined;
  const { parseBuffer } = await import("music-metadata");
  const { format } = await parseBuffer(bytes, { path: name }, { duration: true, skipCovers: true });
  return format.duration ? { type: "audio", name, bytes, duration: Math.ceil(format.duration * 1000) } : undefined;
}

/** Nothing here decodes video, so its preview is blank. That shows around the video unless both have the same shape. */
async function asVideo(bytes: Buffer): Promise<Form | undefined> {
  const size = videoSize(bytes);
  if (!size) return undefined;
  const { default: sharp } = await import("sharp");
  const scale = PREVIEW.side / Math.max(size.width, size.height);
  const width = Math.round(size.width * scale);
  const height = Math.round(size.height * scale);
  const blank = sharp({ create: { width, height, channels: 3, background: "#333" } });
  return { type: "video", name: "video.mp4", bytes, preview: await blank.jpeg().toBuffer() };
}
