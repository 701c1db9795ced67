import mime from "mime/lite";
import { z } from "zod";
import type { Attachment } from "../../machines/message.ts";
import { bareType, fileAt, note } from "../shared/content.ts";

// What a message holds besides typed text.

export const maybe = z.string().nullish();

export const file = z.object({
  original_path: z.string(),
  transfer_name: maybe,
  uti: maybe,
  mime_type: maybe,
  total_bytes: z.number().nullish(),
  is_sticker: z.boolean().nullish(),
  converted_path: maybe,
  converted_mime_type: maybe,
});

export const poll = z.object({
  kind: maybe,
  question: maybe,
  options: z.array(z.object({ text: maybe })).nullish(),
  vote: z.object({ option_text: maybe }).nullish(),
});

type File = z.output<typeof file>;

export const CAF = "audio/x-caf";
const LOCATION = "text/x-vlocation";
const CONTACT = "text/vcard";
/** Messages stores no MIME type for some files, voice messages among them. */
const BY_UTI = new Map([
  ["com.apple.coreaudio-format", CAF],
  ["public.heic", "image/heic"],
  ["public.heif", "image/heif"],
  ["public.vcard", CONTACT],
  ["public.vlocation", LOCATION],
]);
const LINK_PREVIEW = "com.apple.messages.URLBalloonProvider";

function typeOf({ mime_type: given, uti, original_path: path }: File): string | undefined {
  const byName = (): string | null => (/\.caf$/i.test(path) ? CAF : mime.getType(path));
  return BY_UTI.get(uti ?? "") ?? (bareType(given) || byName() || undefined);
}

/** The pictures of a link's preview, or of an app's bubble, are stored as attachments too. */
export function sentFiles(files: File[] | null | undefined): File[] {
  return (files ?? []).filter(({ original_path: path }) => !path.endsWith(".pluginPayloadAttachment"));
}

/** Transcription services take no CAF, so imsg's copy stands in. Its copy of a GIF is only the first frame. */
export function attachmentOf(given: File): Attachment {
  const { original_path: path, transfer_name: name, converted_path: copy, converted_mime_type: copyType } = given;
  const type = typeOf(given);
  if (copy && copyType?.startsWith("audio/")) return fileAt(copy, copyType);
  return fileAt(path, type, name || undefined, given.total_bytes);
}

/** Says what a file is, where its type would not. */
export function fileNote(given: File): string | undefined {
  const [type, name] = [typeOf(given), given.transfer_name?.replace(/(?:\.loc)?\.vcf$/i, "")];
  if (type === LOCATION) return note("Location", name);
  if (type === CONTACT) return note("Contact", name);
  return given.is_sticker ? note("Sticker") : undefined;
}

export function pollNote({ kind, question, options, vote }: z.output<typeof poll>): string {
  if (kind === "vote") return note("Vote in a poll", vote?.option_text ?? undefined);
  return note("Poll", question ?? undefined, options?.map(({ text }) => text).join(" / "));
}

/** For the bubble of an app, such as a live location from Find My. imsg gives only the app's ID. */
export function appNote(bundleId: string | null | undefined): string | undefined {
  return bundleId && bundleId !== LINK_PREVIEW ? note("Sent with an app", bundleId.split(":").at(-1)) : undefined;
}
