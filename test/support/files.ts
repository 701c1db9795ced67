import { readFileSync } from "node:fs";

/**
 * A file in test/support/files:
 * - report.pdf (Ghostscript): two pages of text and a blank one.
 * - locked.pdf and no-printing.pdf (qpdf): the same with AES-256, with and without a password to open it.
 * - scan.pdf (Ghostscript, qpdf): its first page as a picture, six times.
 * - 520-pages.pdf and wordy.pdf (Ghostscript, qpdf): a line on each page, and 30 pages of 11,000 characters.
 * - form.pdf (qpdf): a filled-in field.
 * - bomb.pdf (zlib, twice): a page of text, and a page that inflates to 1,000 MiB.
 * - photo.heic (ImageMagick, libheif, x265): 320x120, red on the left and blue on the right, to be turned a quarter clockwise.
 */
export const sample = (name) => readFileSync(new URL(`files/${name}`, import.meta.url));
