/** @import { PictureBounds } from "./protocol.ts" */
import sharp from "sharp";

/** @typedef {{ rgba: Uint8Array, width: number, height: number }} Pixels */

const SHRINK = 0.8;

/**
 * @param {Uint8Array | Pixels} source An image file, or decoded pixels.
 * @param {PictureBounds} bounds
 * @returns {Promise<Buffer>}
 */
export async function toJpeg(source, { side, bytes }) {
  const image =
    source instanceof Uint8Array
      ? sharp(source, { autoOrient: true, failOn: "none" })
      : sharp(source.rgba, { raw: { width: source.width, height: source.height, channels: 4 } });
  const scaled = image.resize(side, side, { fit: "inside", withoutEnlargement: true });
  const jpeg = await scaled.flatten({ background: "white" }).jpeg({ quality: 80 }).toBuffer();
  return jpeg.length <= bytes ? jpeg : toJpeg(source, { side: Math.floor(side * SHRINK), bytes });
}
