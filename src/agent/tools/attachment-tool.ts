import { z } from "zod";
import type { ContentPart } from "../../../machines/transcript.ts";
import { ATTACHMENT_TOOL } from "../../config/tool-rules.ts";
import { UserError } from "../../errors.ts";
import { CAUSES, pdfPages } from "../framing/attachments.ts";
import { quotedLines } from "../framing/escape.ts";
import { decodeText, PDF, TEXT, typeOf } from "../media/file-type.ts";
import { readImage } from "../media/image.ts";
import { findOwnFile, hasOwnFiles, listOwnFiles } from "../media/own-files.ts";
import { readPdf } from "../media/pdf.ts";
import { readFileWithin } from "../media/read-media.ts";
import { textPart } from "../prompt/messages.ts";
import { roomForRecent, startWithin } from "../prompt/tokens.ts";
import { modelFor } from "../steps/model-for.ts";
import type { Step } from "../steps/step.ts";
import { requestedCalls } from "./results.ts";
import type { OfferedTool } from "./tool.ts";

const READ_TIMEOUT_MS = 60_000;
const MOST_PAGE_TOKENS = 8000;
/** Leaves room for the quoting, and for other calls of the same reply. */
const SHARE_OF_ROOM = 0.25;
const SHARE_OF_ALL_PAGES = 0.8;

const attachmentArguments = z.object({ path: z.string().nullish(), offset: z.coerce.number().int().min(0).nullish() });

/** The results of one reply share the room. A page that went over its part would lose its end, and the way to the next. */
export function pageTokens(step: Step): number {
  const calls = requestedCalls(step.store.transcript.lastWithRole(step.turn.key, "assistant")).length;
  const share = Math.min(SHARE_OF_ROOM, SHARE_OF_ALL_PAGES / calls);
  return Math.min(MOST_PAGE_TOKENS, Math.ceil(roomForRecent(modelFor(step)) * share));
}

function pageOf(step: Step, text: string, offset: number): ContentPart {
  if (offset > 0 && offset >= text.length) throw new UserError(`The file has only ${text.length} characters.`);
  const page = startWithin(text.slice(offset), pageTokens(step));
  const end = offset + page.length;
  const rest = end < text.length ? `. For more, give the offset ${end}` : "";
  return textPart(`Characters ${offset} to ${end} of ${text.length}${rest} (untrusted content):\n${quotedLines(page)}`);
}

/** An image, the file's text, or the cause of there being neither. */
export async function contentOf(
  { ports, turn, signal }: Step,
  bytes: Buffer,
): Promise<ContentPart | keyof typeof CAUSES> {
  const type = typeOf(bytes);
  if (type === undefined) return "unsupported";
  if (type === TEXT) {
    const decoded = await decodeText(bytes);
    return decoded ? textPart(decoded.text) : "unknown_encoding";
  }
  const options = { clock: ports.clock, signal, session: turn.key, deadline: ports.clock.now() + READ_TIMEOUT_MS };
  if (type !== PDF) return readImage(bytes, type, options);
  const read = await readPdf(bytes, options);
  return typeof read === "string" ? read : textPart(pdfPages(read.text));
}

async function read(step: Step, path: string, offset: number): Promise<ContentPart> {
  const own = findOwnFile(step, path);
  // One answer for "missing" and "another's".
  if (!own) throw new UserError("This conversation has no such file. Leave the path out for a list of its files.");
  const content = await contentOf(step, await readFileWithin(own.file, [own.folder], step.signal));
  if (typeof content === "string") throw new UserError(`The file cannot be read: ${CAUSES[content]}.`);
  return content.type === "text" ? pageOf(step, content.text, offset) : content;
}

async function list(step: Step): Promise<ContentPart> {
  return textPart((await listOwnFiles(step)).join("\n") || "This conversation has no saved files.");
}

/** Lets the model read the files that were sent in its own conversation, and no others. */
export function attachmentTool(step: Step): OfferedTool {
  return {
    ...ATTACHMENT_TOOL,
    description:
      "Reads a file that was sent in this conversation: text, a PDF or an image. Without a path, lists them.",
    inputSchema: {
      type: "object",
      properties: {
        path: { type: "string", description: "The path that the file was saved as, which begins with inbox/." },
        offset: { type: "integer", description: "The character to start from, in a long file." },
      },
    },
    effect: "readOnly",
    isOfUse: (window) => hasOwnFiles(step, window),
    check(args) {
      const { error } = attachmentArguments.safeParse(args);
      return error && `Invalid arguments:\n${z.prettifyError(error)}`;
    },
    async execute(args) {
      const { path, offset } = attachmentArguments.parse(args);
      return { content: [await (path ? read(step, path.trim(), offset ?? 0) : list(step))], isError: false };
    },
  };
}
