import type { ImagePart } from "../../../machines/transcript.ts";
import { WEB_IMAGE_TYPES } from "../models/facts/rules.ts";
import { convertApart, fitImage, MOST_IMAGE_BYTES, MOST_PIXELS } from "../models/shape/fit-image.ts";
import { HEIC } from "./file-type.ts";
import type { ReadOptions } from "./read-apart.ts";
import type { Stop } from "./reader/protocol.ts";
import { SMALL_COPY } from "./small-copy.ts";

/** An image as a transcript keeps it, or why it cannot. One that is large or of a rare type is converted. */
export async function readImage(bytes: Buffer, mimeType: string, options: ReadOptions): Promise<ImagePart | Stop> {
  if (!WEB_IMAGE_TYPES.includes(mimeType)) return convertApart(bytes, mimeType === HEIC ? "heic" : "image", options);
  const asItCame = (): ImagePart => ({ type: "image", data: bytes.toString("base64"), mimeType });
  // It needs no small copy, so nothing decodes it before it is sent.
  if (bytes.length <= SMALL_COPY.bytes) return asItCame();
  const { default: sharp } = await import("sharp");
  const header = sharp(bytes, { limitInputPixels: false }).metadata();
  const size = await header.catch(() => undefined);
  if (!size) return "damaged";
  if (size.width * size.height > MOST_PIXELS) return convertApart(bytes, "image", options);
  return bytes.length <= MOST_IMAGE_BYTES ? asItCame() : fitImage(bytes, WEB_IMAGE_TYPES).catch(() => "damaged");
}
