import type { ChatFile } from "./protocol.ts";

/** Relative to the gateway's address. */
export const FILE_PATH = "api/file";

/** None of these can hold a script, as an SVG can. */
export const SHOWN_IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/** A file without a name is called after its type, such as `image.png`. */
export function nameOf({ fileName, mimeType }: ChatFile): string {
  const [, kind, extension] = /^(\w+)\/(\w+)(?:;|$)/.exec(mimeType) ?? [];
  if (fileName || !extension) return fileName || "file";
  return kind === "text" ? "text.txt" : `${kind === "application" ? "file" : kind}.${extension}`;
}
