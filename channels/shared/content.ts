import type { Attachment, MediaKind } from "../../machines/message.ts";
import type { Media } from "../../machines/transcript.ts";

const PLAYABLE = ["image", "audio", "video"] as const;

/** A MIME type in lower case and without parameters, such as a charset or a codec. */
export function bareType(mimeType?: string | null): string | undefined {
  return mimeType?.split(";")[0]?.trim().toLowerCase();
}

export function mediaKindOf(mimeType = ""): MediaKind {
  // Chat platforms do not accept SVG as a photo.
  if (mimeType === "image/svg+xml") return "document";
  return PLAYABLE.find((kind) => mimeType.startsWith(`${kind}/`)) ?? "document";
}

/** A file of the kind that its type says. Platforms give `null` for what they do not know. */
export function fileAt(ref: string, type?: string | null, name?: string | null, size?: number | null): Attachment {
  const mimeType = type ?? undefined;
  return { kind: mediaKindOf(mimeType), ref, mimeType, fileName: name ?? undefined, bytes: size ?? undefined };
}

/** A name to upload a file under. Platforms take its type from it, and clients write it into a header. */
export async function fileNameOf({ fileName, kind, mimeType }: Media): Promise<string> {
  if (fileName) return fileName.replace(/[\p{Cc}";\\/]/gu, "_");
  const { default: mime } = await import("mime/lite");
  return `${kind}.${mime.getExtension(mimeType) ?? "bin"}`;
}

/** Words for content that is neither typed nor a file, such as `[Location: Oslo; 59.9, 10.7]`. */
export function note(label: string, ...details: (string | undefined)[]): string {
  const known = details.filter(Boolean).join("; ");
  return known === "" ? `[${label}]` : `[${label}: ${known}]`;
}
