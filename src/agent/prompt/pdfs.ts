import type { EntryPart, PdfPart } from "../../../machines/transcript.ts";
import { bytesIn } from "../../../storage/agent/files.ts";
import type { StoredEntry } from "../../../storage/agent/transcript.ts";
import { cutPdfBlock } from "../framing/attachments.ts";
import { MOST_PDF_BYTES } from "../media/pdf.ts";
import { isPdf, type PdfTaker } from "../models/shape/pdfs.ts";
import { FOLLOW_UP_TURNS } from "./images.ts";
import { textPart } from "./messages.ts";
import { estimatePdfTokens, estimateTextTokens, estimateTokens, startWithin } from "./tokens.ts";

/** For the text of all the PDFs that came before the current turn. Every later turn pays for sending it. */
const EARLIER_TOKENS = 60_000;

interface PdfChoice {
  turn: number;
  model: Partial<PdfTaker>;
  /** The tokens that PDFs and the current turn's messages may take together. */
  room: number;
  onUnreadable(error: unknown): void;
}

const partsIn = (entries: readonly StoredEntry[]): EntryPart[] =>
  entries.flatMap(({ entry }) => (entry.role === "user" ? entry.content : []));

/** What is left of one request for PDFs. */
class Allowance {
  #pages: number;
  #bytes = MOST_PDF_BYTES;

  constructor(
    private readonly choice: PdfChoice,
    public tokens: number,
  ) {
    this.#pages = choice.model.pdfLimits?.pages ?? 0;
  }

  /** Nothing if the model takes no PDFs, or the file does not fit. */
  asFile({ text, pdf }: PdfPart, mostTokens: number): EntryPart[] | undefined {
    const { file, pictures } = pdf;
    const limits = this.choice.model.pdfLimits;
    if (!limits || !file || pdf.pages > this.#pages || bytesIn(file) > this.#bytes) return undefined;
    const tokens = estimateTextTokens(text) + estimatePdfTokens({ text, pdf }, limits);
    if (tokens > mostTokens) return undefined;
    try {
      const read = { ...pdf, file: { data: file.data }, pictures: pictures?.map((picture) => ({ ...picture })) };
      this.#pages -= pdf.pages;
      this.#bytes -= bytesIn(file);
      this.tokens -= tokens;
      return [{ type: "text", text, pdf: read }];
    } catch (error) {
      this.choice.onUnreadable(error);
      return undefined;
    }
  }

  asText({ text, pdf }: PdfPart, mostTokens: number): EntryPart[] {
    const start = startWithin(text, Math.floor(mostTokens));
    this.tokens -= estimateTextTokens(start);
    return [textPart(start === text ? text : cutPdfBlock(text, start.length)), ...(pdf.pictures ?? [])];
  }
}

/**
 * Decides how one request shows each PDF. Those of the current turn and of the few before it go as files where they
 * fit. The others go as text, the newest first, cut to the room that is left.
 */
export function withShownPdfs(entries: StoredEntry[], choice: PdfChoice): StoredEntry[] {
  if (!entries.some(({ entry }) => entry.role === "user" && entry.content.some(isPdf))) return entries;
  const messages = entries.filter(({ entry }) => entry.role === "user");
  const current = partsIn(messages.filter(({ turn }) => turn === choice.turn));
  const earlier = messages.filter(({ turn }) => turn !== choice.turn);
  const shown = new Map<EntryPart, EntryPart[]>();

  // The shortest first, so that what they leave of their shares goes to the longer ones.
  const sent = current.filter(isPdf).toSorted((a, b) => a.text.length - b.text.length);
  // A turn without PDFs leaves the same room whatever it says, so that a provider's cache holds.
  const taken = sent.length > 0 ? estimateTokens([{ content: current.filter((part) => !isPdf(part)) }]) : 0;
  const allowance = new Allowance(choice, choice.room - taken);
  for (const [index, part] of sent.entries()) {
    const share = allowance.tokens / (sent.length - index);
    shown.set(part, allowance.asFile(part, share) ?? allowance.asText(part, share));
  }

  const recent = new Set(partsIn(earlier.slice(-FOLLOW_UP_TURNS)));
  let textTokens = EARLIER_TOKENS;
  for (const part of partsIn(earlier).filter(isPdf).toReversed()) {
    const { tokens } = allowance;
    const file = recent.has(part) ? allowance.asFile(part, tokens) : undefined;
    shown.set(part, file ?? allowance.asText(part, Math.min(tokens, textTokens)));
    if (!file) textTokens -= tokens - allowance.tokens;
  }

  return entries.map((stored) => {
    const { entry } = stored;
    if (entry.role !== "user") return stored;
    return { ...stored, entry: { ...entry, content: entry.content.flatMap((part) => shown.get(part) ?? part) } };
  });
}
