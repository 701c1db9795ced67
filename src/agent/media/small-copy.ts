import type { ContentPart, EntryPart } from "../../../machines/transcript.ts";
import { bytesIn } from "../../../storage/agent/files.ts";

export const SMALL_COPY = { side: 1568, bytes: 200_000 };
/** Providers scale an image down to about the first of these. At the last even noise fits. */
const LONGEST_SIDES = [SMALL_COPY.side, 1280, 1024, 768, 512];

async function smallJpeg(bytes: Buffer): Promise<Buffer | undefined> {
  const { default: sharp } = await import("sharp");
  // An SVG can refer to other files, so it is not rendered.
  if ((await sharp(bytes).metadata()).format === "svg") return undefined;
  const picture = sharp(bytes, { autoOrient: true, failOn: "none" }).flatten({ background: "white" });
  for (const side of LONGEST_SIDES) {
    const scaled = picture.clone().resize(side, side, { fit: "inside", withoutEnlargement: true });
    const jpeg = await scaled.jpeg({ quality: 70 }).toBuffer();
    if (jpeg.length <= SMALL_COPY.bytes) return jpeg;
  }
  return undefined;
}

/** Gives a large image the copy that later turns show, so that none of them has to read or scale the image itself. */
export async function withSmallCopy(part: ContentPart): Promise<EntryPart> {
  if (part.type !== "image" || bytesIn(part) <= SMALL_COPY.bytes) return part;
  // An image that cannot be read is reported when it is sent.
  const jpeg = await smallJpeg(Buffer.from(part.data, "base64")).catch(() => undefined);
  return jpeg ? { ...part, smallCopy: { data: jpeg.toString("base64") } } : part;
}
