/** @import { Pixels } from "./jpeg.mjs" */
import { createRequire } from "node:module";

/**
 * The package has no types for these.
 * @typedef {object} HeifImage
 * @property {number} handle
 * @property {() => number} get_width
 * @property {() => number} get_height
 * @property {(into: { data: Uint8Array }, done: (filled: object | null) => void) => void} display
 *
 * @typedef {object} Libheif
 * @property {new () => { decode(file: Uint8Array): HeifImage[] }} HeifDecoder
 * @property {(handle: number) => number} heif_image_handle_is_primary_image
 */

/** @type {(id: string) => Libheif} */
const load = createRequire(import.meta.url);
// The builds of sharp on npm have no HEVC decoder.
const libheif = load("libheif-js/wasm-bundle");

/**
 * The file's main picture, upright.
 * @param {Uint8Array} file
 * @returns {Promise<Pixels>}
 */
export async function decodeHeic(file) {
  const images = new libheif.HeifDecoder().decode(file);
  const image = images.find(({ handle }) => libheif.heif_image_handle_is_primary_image(handle)) ?? images[0];
  if (!image) throw new Error("it holds no picture");
  const width = image.get_width();
  const height = image.get_height();
  const rgba = new Uint8Array(width * height * 4);
  /** @type {object | null} */
  const filled = await new Promise((resolve) => image.display({ data: rgba }, resolve));
  if (!filled) throw new Error("its picture cannot be decoded");
  return { rgba, width, height };
}
