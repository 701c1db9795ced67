import type { EntryImage, Pdf } from "../../../machines/transcript.ts";
import type { PdfPage, PdfText } from "../framing/attachments.ts";
import { estimateTextTokens } from "../prompt/tokens.ts";
import { readApart, type ReadOptions } from "./read-apart.ts";
import type { PdfBounds, Stop } from "./reader/protocol.ts";
import { SMALL_COPY } from "./small-copy.ts";

const BOUNDS: PdfBounds = { pages: 500, characters: 200_000, pictures: 5 };
/** Of all the PDFs that one request carries as files. A larger one is kept only as text. */
export const MOST_PDF_BYTES = 12_000_000;

const base64 = (bytes: Uint8Array): string => Buffer.from(bytes).toString("base64");

/** A PDF's text and what a transcript keeps beside it, or why it has neither. */
export async function readPdf(bytes: Buffer, options: ReadOptions): Promise<{ text: PdfText; pdf: Pdf } | Stop> {
  const { findings, stop } = await readApart({ type: "pdf", bytes, bounds: BOUNDS, picture: SMALL_COPY }, options);
  const opened = findings.find((finding) => finding.type === "pdf");
  const pages: PdfPage[] = [];
  const pictures: EntryImage[] = [];
  let left = BOUNDS.characters;
  for (const finding of findings) {
    const last = pages.at(-1);
    if (finding.type === "page") {
      pages.push({ text: finding.text?.slice(0, left).toWellFormed(), isScan: finding.isScan });
      left -= finding.text?.length ?? 0;
    } else if (finding.type === "picture" && last) {
      last.hasPicture = true;
      pictures.push({ type: "image", mimeType: "image/jpeg", data: base64(finding.jpeg) });
    }
  }
  if (!opened || pages.every(({ text }) => text === undefined)) return stop ?? "damaged";

  const isCut = left < 0 || pages.length < opened.pages;
  const tokensRead = pages.reduce((sum, { text = "" }) => sum + estimateTextTokens(text), 0);
  // Providers refuse encryption, also where it only forbids printing. What stopped the reader would stop them too.
  const isSendable = !opened.isEncrypted && stop === undefined && bytes.length <= MOST_PDF_BYTES;
  return {
    text: { pageCount: opened.pages, pages, cut: stop ?? (isCut ? "too_long" : undefined) },
    pdf: {
      pages: opened.pages,
      textTokens: Math.ceil((tokensRead * opened.pages) / pages.length),
      ...(isSendable && { file: { data: bytes.toString("base64") } }),
      ...(pictures.length > 0 && { pictures }),
    },
  };
}
