import mime from "mime/lite";
import { z } from "zod";
import type { Attachment } from "../../machines/message.ts";
import { fileAt, note } from "../shared/content.ts";

// What a message holds besides typed text.

export const text = z
  .string()
  .nullish()
  .transform((value) => value || undefined);

export const listOf = <T extends z.ZodType>(item: T): z.ZodType<z.output<T>[]> =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

export const file = z.object({
  url: text,
  content_type: text,
  filename: text,
  size: z.number().optional(),
  voice_wav_url: text,
  asr_refer_text: text,
});

/** A location, a contact, a link or a mini program. Its fields differ from kind to kind. */
export const card = z.object({ ark_type: text, prompt: text, fields: z.record(z.string(), z.unknown()).nullish() });

type File = z.output<typeof file>;

const CARDS = new Map([
  ["map", "Location"],
  ["contact_card", "Contact"],
]);
const CARD_FIELDS = ["title", "nickname", "desc", "address", "jump_url"];
const face = z.object({ text: z.string() });

export function cardNote(given: z.output<typeof card> | null | undefined): string | undefined {
  if (!given?.ark_type && !given?.prompt) return undefined;
  const details = CARD_FIELDS.map((key) => given.fields?.[key]).filter((value) => typeof value === "string");
  return note(CARDS.get(given.ark_type ?? "") ?? "Card", ...(details.some(Boolean) ? details : [given.prompt]));
}

/** QQ's own emoji and stickers come as tags. */
export function withFaceNames(content: string): string {
  return content.replace(/<(?:faceType=[^<>]*|emoji:\d+)>/g, (tag) => note("Emoji", faceName(tag)));
}

function faceName(tag: string): string | undefined {
  const [, encoded = ""] = /ext="([^"]*)"/.exec(tag) ?? [];
  try {
    return face.parse(JSON.parse(Buffer.from(encoded, "base64").toString())).text;
  } catch {
    return undefined;
  }
}

/** QQ's own transcripts. */
export function spokenIn(files: File[]): string[] {
  return files.flatMap(({ asr_refer_text: words }) => (words ? note("Voice", words) : []));
}

/** A file's type is just `file`. A voice message is in SILK, whatever its name says, and only its WAV copy is playable. */
export function attachmentOf({ url, voice_wav_url: wav, content_type = "", filename, size }: File): Attachment[] {
  if (wav) return [{ kind: "audio", ref: absolute(wav), mimeType: "audio/wav" }];
  if (!url) return [];
  if (content_type === "voice") return [{ kind: "audio", ref: absolute(url), mimeType: "audio/silk", bytes: size }];
  const given = /^[^\s;/]+\/[^\s;]+/.exec(content_type)?.[0].toLowerCase();
  return [fileAt(absolute(url), given ?? mime.getType(filename ?? ""), filename, size)];
}

/** Some addresses come without a scheme. */
function absolute(url: string): string {
  return /^https?:/.test(url) ? url : `https://${url.replace(/^\/\//, "")}`;
}
