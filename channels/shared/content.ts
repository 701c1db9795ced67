import type { MediaKind } from "../../machines/message.ts";

const PLAYABLE = ["image", "audio", "video"] as const;

export function mediaKindOf(mimeType = ""): MediaKind {
  // Chat platforms do not take a drawing as a photo.
  if (mimeType === "image/svg+xml") return "document";
  return PLAYABLE.find((kind) => mimeType.startsWith(`${kind}/`)) ?? "document";
}

/** Words for content that is neither typed nor a file, such as `[Location: Oslo; 59.9, 10.7]`. */
export function note(label: string, ...details: (string | undefined)[]): string {
  const known = details.filter(Boolean).join("; ");
  return known === "" ? `[${label}]` : `[${label}: ${known}]`;
}
