import { isUtf8 } from "node:buffer";
import { filetypemime } from "magic-bytes.js";
import { bareType } from "../../../channels/shared/content.ts";
import { WEB_IMAGE_TYPES } from "../models/facts/rules.ts";

export const PDF = "application/pdf";
export const HEIC = "image/heic";
export const TEXT = "text/plain";
const AVIF = "image/avif";
const IMAGE_TYPES = [...WEB_IMAGE_TYPES, "image/tiff"];

/** Readers of PDF look this far for its first and last lines. */
const EDGE_BYTES = 1024;
const SAMPLE_BYTES = 8192;
const WIDE_BYTE_ORDER_MARK = /^(?:\xff\xfe|\xfe\xff|\0\0\xfe\xff)/;
// oxlint-disable-next-line no-control-regex -- text has none of these, though a log may have bells, backspaces and colours
const BINARY = /[\0-\x06\x0e-\x19\x1c-\x1f]/g;
/** The share of those that UTF-8 may have, as a log does that was cut by a crash. */
const STRAY_SHARE = 0.02;

function isPdf(bytes: Buffer, head: string): boolean {
  const at = head.slice(0, EDGE_BYTES).search(/%PDF-\d/);
  // An archive or a text may hold a PDF's first line too.
  return at === 0 || (at > 0 && !head.startsWith("PK") && /%%EOF[\s\0]*$/.test(bytes.subarray(-EDGE_BYTES).toString()));
}

function isText(bytes: Buffer, head: string): boolean {
  const odd = head.match(BINARY)?.length ?? 0;
  return odd === 0 || WIDE_BYTE_ORDER_MARK.test(head) || (odd <= head.length * STRAY_SHARE && isUtf8(bytes));
}

/** HEIC, AVIF and MP4 share a container, whose first box lists the brands that the file keeps to. */
function heifType(bytes: Buffer, head: string): string | undefined {
  if (!head.startsWith("ftyp", 4)) return undefined;
  const brands: string[] = head.slice(8, bytes.readUInt32BE(0)).match(/.{4}/gs) ?? [];
  if (brands.some((brand) => /avi[fs]/.test(brand))) return AVIF;
  return brands.some((brand) => /hei[cxms]|hev[cx]|m[is]f1/.test(brand)) ? HEIC : undefined;
}

/** What a file is by its bytes, if it is of a kind that a model can be given. Platforms go by a file's name. */
export function typeOf(bytes: Buffer): string | undefined {
  const head = bytes.toString("latin1", 0, SAMPLE_BYTES);
  const image = filetypemime(bytes.subarray(0, SAMPLE_BYTES)).find((type) => IMAGE_TYPES.includes(type));
  const picture = image ?? heifType(bytes, head);
  if (picture) return picture;
  if (isPdf(bytes, head)) return PDF;
  return isText(bytes, head) ? TEXT : undefined;
}

/** Whether a declared type is one that `typeOf` would have recognised. */
export function isRecognisable(declared?: string): boolean {
  return [...IMAGE_TYPES, AVIF, HEIC, "image/heif", PDF].includes(bareType(declared) ?? "");
}

/** `guess` is the encoding, where nothing in the file says for certain which it is. */
export async function decodeText(bytes: Buffer): Promise<{ text: string; guess?: string } | undefined> {
  if (isUtf8(bytes)) return { text: new TextDecoder().decode(bytes) };
  const [{ detect }, { default: iconv }] = await Promise.all([import("chardet"), import("iconv-lite")]);
  const encoding = detect(bytes);
  if (!encoding || !iconv.encodingExists(encoding)) return undefined;
  return { text: iconv.decode(bytes, encoding), guess: encoding.startsWith("UTF") ? undefined : encoding };
}
