import type { Sharp } from "sharp";
import type { ImagePart } from "../../../../machines/transcript.ts";
import { systemClock } from "../../../clock.ts";
import { readApart, type ReadOptions } from "../../media/read-apart.ts";
import type { Stop } from "../../media/reader/protocol.ts";

/** Anthropic refuses a longer side once a request has more than 20 images. Providers scale down to about this anyway. */
const LONGEST_SIDE = 2000;
/** Under 4 MB in base64, which is the lowest limit that a provider has for one image. */
export const MOST_IMAGE_BYTES = 2_900_000;
/** A small file can hold any number of pixels. More than these are not decoded in the gateway's own process. */
export const MOST_PIXELS = 25_000_000;

/** An image that passed the reader's limit of time or of memory. */
export class ImageTooLargeError extends Error {}

const toPart = (bytes: Buffer, format: string): ImagePart => ({
  type: "image",
  data: bytes.toString("base64"),
  mimeType: `image/${format}`,
});

async function isWhole(image: Sharp): Promise<boolean> {
  const onePixel = image.resize(1, 1, { fit: "fill" }).raw();
  return Boolean(await onePixel.toBuffer().catch(() => undefined));
}

/** The image as a JPEG within every provider's limits, made by a process of its own, or why there is none. */
export async function convertApart(
  bytes: Buffer,
  type: "heic" | "image",
  options: ReadOptions,
): Promise<ImagePart | Stop> {
  const picture = { side: LONGEST_SIDE, bytes: MOST_IMAGE_BYTES };
  const { findings, stop = "damaged" } = await readApart({ type, bytes, picture }, options);
  const found = findings.find((finding) => finding.type === "picture");
  return found ? toPart(Buffer.from(found.jpeg), "jpeg") : stop;
}

/** The image as one of `types` and within every provider's limits, unchanged if it already is. Rejects if it is none. */
export async function fitImage(bytes: Buffer, types: readonly string[]): Promise<ImagePart> {
  const { default: sharp } = await import("sharp");
  const {
    format,
    width,
    height,
    pages = 1,
    orientation = 1,
  } = await sharp(bytes, { limitInputPixels: false }).metadata();
  // An SVG can refer to other files, so it is not rendered.
  if (format === "svg") throw new Error("it is a drawing, not a picture");
  if (width * height > MOST_PIXELS) {
    const converted = await convertApart(bytes, "image", { clock: systemClock });
    if (typeof converted !== "string") return converted;
    throw converted === "damaged"
      ? new Error("it is damaged")
      : new ImageTooLargeError(`it is ${width}x${height} pixels`);
  }
  const fits = Math.max(width, height) <= LONGEST_SIDE && bytes.length <= MOST_IMAGE_BYTES;
  if (fits && types.includes(`image/${format}`) && pages === 1 && orientation === 1 && (await isWhole(sharp(bytes)))) {
    return toPart(bytes, format);
  }
  const scaled = sharp(bytes, { autoOrient: true, failOn: "none" })
    .resize(LONGEST_SIDE, LONGEST_SIDE, { fit: "inside", withoutEnlargement: true })
    .flatten({ background: "white" });
  // At this quality even noise fits.
  return toPart(await scaled.jpeg({ quality: 80 }).toBuffer(), "jpeg");
}
