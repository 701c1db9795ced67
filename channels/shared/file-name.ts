import type { Media } from "../../machines/transcript.ts";

/** A name to upload a file under. Platforms take its type from it, and clients write it into a header. */
export async function fileNameOf({ fileName, kind, mimeType }: Media): Promise<string> {
  if (fileName) return fileName.replace(/[\p{Cc}";\\/]/gu, "_");
  const { default: mime } = await import("mime/lite");
  return `${kind}.${mime.getExtension(mimeType) ?? "bin"}`;
}
