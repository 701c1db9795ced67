/** @import { Pixels } from "./jpeg.mjs" */
/** @import { PdfBounds, PictureBounds, Report, Stop } from "./protocol.ts" */
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { init } from "@embedpdf/pdfium";

// From PDFium's headers.
const ERROR = { password: 4, securityScheme: 5 };
const FLATTENED = 1;
const IMAGE_OBJECT = 3;
const AS_RGBA = 0x10;
const WHITE = 0xffffffff;

/** Scanner apps stamp their name or a page number on the picture. */
const STAMP_CHARACTERS = 50;

const wasm = readFileSync(createRequire(import.meta.url).resolve("@embedpdf/pdfium/pdfium.wasm"));
const lib = await init({ wasmBinary: new Uint8Array(wasm).buffer });
const { malloc, free } = lib.pdfium.wasmExports;
lib.PDFiumExt_Init();

/**
 * A view of PDFium's memory, good until its next call.
 * @param {number} start
 * @param {number} length
 */
const memoryAt = (start, length) => Buffer.from(lib.pdfium.HEAPU8.buffer, start, length);

/**
 * What was typed into a form is no part of its page until the page is flattened.
 * @param {number} document
 * @param {number} index
 */
function openPage(document, index) {
  const page = lib.FPDF_LoadPage(document, index);
  if (!page || lib.FPDFPage_Flatten(page, 0) !== FLATTENED) return page;
  lib.FPDF_ClosePage(page);
  return lib.FPDF_LoadPage(document, index);
}

/**
 * @param {number} page
 * @param {number} most Characters.
 */
function textOf(page, most) {
  const layer = lib.FPDFText_LoadPage(page);
  const count = Math.max(0, Math.min(most, lib.FPDFText_CountChars(layer)));
  // A character is one or two units of UTF-16, and a zero ends them.
  const buffer = malloc(count * 4 + 2);
  const units = Math.max(0, lib.FPDFText_GetText(layer, 0, count, buffer) - 1);
  const text = memoryAt(buffer, units * 2).toString("utf16le");
  free(buffer);
  lib.FPDFText_ClosePage(layer);
  return text;
}

/**
 * PDFium marks a hyphen at the end of a line with U+FFFE.
 * @param {string} text
 */
const tidy = (text) =>
  text
    .replaceAll("\ufffe", "-")
    .replace(/[^\P{Cc}\n\t]/gu, "")
    .trim();

/**
 * Whether what the page shows is in a picture or a drawing, not in its text.
 * @param {number} page
 * @param {string} text
 */
function isScan(page, text) {
  if (text.length > STAMP_CHARACTERS) return false;
  const objects = Array.from({ length: lib.FPDFPage_CountObjects(page) }, (_, at) => lib.FPDFPage_GetObject(page, at));
  return objects.some((object) => text === "" || lib.FPDFPageObj_GetType(object) === IMAGE_OBJECT);
}

/**
 * @param {number} page
 * @param {number} side
 * @returns {Pixels}
 */
function draw(page, side) {
  const points = [lib.FPDF_GetPageWidthF(page), lib.FPDF_GetPageHeightF(page)];
  const [width = 1, height = 1] = points.map((length) => Math.ceil((length * side) / Math.max(...points)) || 1);
  const bitmap = lib.FPDFBitmap_Create(width, height, 1);
  lib.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, WHITE);
  lib.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, AS_RGBA);
  const rgba = Buffer.from(memoryAt(lib.FPDFBitmap_GetBuffer(bitmap), width * height * 4));
  lib.FPDFBitmap_Destroy(bitmap);
  return { rgba, width, height };
}

/**
 * Reports each page as it is read, so that a page that never ends does not cost those before it.
 * @param {Uint8Array} file
 * @param {PdfBounds} bounds
 * @param {PictureBounds} picture
 * @param {Report} report
 * @returns {Promise<Stop | undefined>}
 */
export async function readPdf(file, bounds, picture, report) {
  const start = malloc(file.length);
  memoryAt(start, file.length).set(file);
  const document = lib.FPDF_LoadMemDocument(start, file.length, "");
  if (!document) return Object.values(ERROR).includes(lib.FPDF_GetLastError()) ? "encrypted" : "damaged";
  const pages = lib.FPDF_GetPageCount(document);
  report({ type: "pdf", pages, isEncrypted: lib.FPDF_GetSecurityHandlerRevision(document) >= 0 });

  let { characters, pictures } = bounds;
  for (let index = 0; index < Math.min(pages, bounds.pages) && characters >= 0; index++) {
    const page = openPage(document, index);
    if (!page) {
      report({ type: "page", isScan: false });
      continue;
    }
    // Twice the bound, so that a page that passes it still does once it is tidied.
    const text = tidy(textOf(page, bounds.characters * 2));
    characters -= text.length;
    const scan = isScan(page, text);
    report({ type: "page", text, isScan: scan });
    if (scan && pictures-- > 0) {
      const { toJpeg } = await import("./jpeg.mjs");
      report({ type: "picture", jpeg: await toJpeg(draw(page, picture.side), picture) });
    }
    lib.FPDF_ClosePage(page);
  }
  return undefined;
}
