import { rm } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { MAX_MEDIA_BYTES } from "../../../channels/shared/download.ts";
import { addressOf, type Attachment, chatKey } from "../../../machines/message.ts";
import type { EntryPart, TranscriptEntry } from "../../../machines/transcript.ts";
import type { MessageContent } from "../../../storage/agent/messages.ts";
import { withTimeout } from "../../clock.ts";
import type { Scope } from "../../decisions/scope.ts";
import { messageOf } from "../../errors.ts";
import { attachmentNote, type Cause, documentBlock, pdfBlock, type SavedFile } from "../framing/attachments.ts";
import { decodeText, isRecognisable, PDF, TEXT, typeOf } from "../media/file-type.ts";
import { readImage } from "../media/image.ts";
import { isClosed, nameForModel, saveToInbox } from "../media/inbox.ts";
import { readPdf } from "../media/pdf.ts";
import type { ReadOptions } from "../media/read-apart.ts";
import { withSmallCopy } from "../media/small-copy.ts";
import type { Step } from "../steps/step.ts";
import { isFromGuest } from "../turn.ts";
import { textPart } from "./messages.ts";
import { estimateTextTokens } from "./tokens.ts";
import type { Window } from "./window.ts";

const DOWNLOAD_TIMEOUT_MS = 60_000;
/** For reading all the files of one entry, during which its session and a run slot wait. */
const READ_TIMEOUT_MS = 60_000;
const MAX_DOCUMENT_BYTES = 100 * 1024;

/** The message that brought the files. */
type Origin = Pick<MessageContent, "message" | "prompt">;

interface Downloaded {
  origin: Origin;
  attachment: Attachment;
  bytes: Buffer;
  type: string | undefined;
}

const unseen = (attachment: Attachment, cause: Cause, savedAs?: SavedFile): EntryPart =>
  textPart(attachmentNote({ attachment, cause, savedAs }));

function warn({ ports, turn, signal }: Step, what: string, error: unknown): void {
  signal.throwIfAborted();
  ports.log.warn({ session: turn.key }, `could not ${what} an attachment: ${messageOf(error)}`);
}

/** The file, or the note that takes its place. */
async function download(step: Step, origin: Origin, attachment: Attachment): Promise<Downloaded | EntryPart> {
  const { ports, signal: run } = step;
  if ((attachment.bytes ?? 0) > MAX_MEDIA_BYTES) return unseen(attachment, "too_large");
  try {
    const expired = (): Error => new Error("the download timed out");
    const given = await withTimeout(ports.clock, DOWNLOAD_TIMEOUT_MS, expired, (signal) =>
      ports.connections.download(addressOf(origin.message), attachment, AbortSignal.any([signal, run])),
    );
    if (!given) return unseen(attachment, "unsupported");
    if (given.length === 0) return unseen(attachment, "empty");
    if (given.length > MAX_MEDIA_BYTES) return unseen(attachment, "too_large");
    const bytes = Buffer.from(given);
    return { origin, attachment, bytes, type: typeOf(bytes) };
  } catch (error) {
    warn(step, "fetch", error);
    return unseen(attachment, "failed");
  }
}

async function save(step: Step, { origin, attachment, bytes }: Downloaded): Promise<SavedFile | undefined> {
  const { config, inboxes, key, setup } = step.turn;
  const inWorkspace = config.guests?.inboxInWorkspace === true || !(isFromGuest(setup, origin) || isClosed(inboxes));
  const owner = { sessionKey: key, chat: chatKey(origin.message) };
  const inbox = inWorkspace ? inboxes.inWorkspace : inboxes.private;
  try {
    step.signal.throwIfAborted();
    const path = await saveToInbox(inbox, owner, attachment, bytes);
    // The run may have ended because its sender is being forgotten.
    if (step.signal.aborted) await rm(join(inbox, path.slice(nameForModel("").length)), { force: true });
    step.signal.throwIfAborted();
    return { path, inWorkspace };
  } catch (error) {
    warn(step, "save", error);
    return undefined;
  }
}

async function toText({ attachment, bytes }: Downloaded, room: number): Promise<EntryPart | Cause> {
  if (bytes.length > MAX_DOCUMENT_BYTES) return "too_large";
  const decoded = await decodeText(bytes);
  if (!decoded) return "unknown_encoding";
  const block = documentBlock(attachment, decoded.text, decoded.guess);
  return estimateTextTokens(block) <= room ? textPart(block) : "too_large";
}

/** What the model is given of a file, or why it is given nothing. */
async function toPart(step: Step, file: Downloaded, room: number, options: ReadOptions): Promise<EntryPart | Cause> {
  const { attachment, bytes, type } = file;
  if (type === undefined) return isRecognisable(attachment.mimeType) ? "mistyped" : "unsupported";
  // The note for a recording says why it has no transcript, which an error page in its place would not.
  if (type === TEXT) return attachment.transcript ? "unsupported" : toText(file, room);
  if (type !== PDF) {
    const image = await readImage(bytes, type, options);
    return typeof image === "string" ? image : withSmallCopy(image);
  }
  const read = await readPdf(bytes, options);
  if (typeof read === "string") return read;
  // A tool may need the file itself, or the pages that were left out.
  return { type: "text", text: pdfBlock(attachment, read.text, await save(step, file)), pdf: read.pdf };
}

async function partFor(step: Step, file: Downloaded, room: number, options: ReadOptions): Promise<EntryPart> {
  const part = await toPart(step, file, room, options).catch((error: unknown): Cause => {
    warn(step, "read", error);
    return "reader_failed";
  });
  if (typeof part !== "string") return part;
  if (part === "too_slow" || part === "too_complex") warn(step, "read", "it passed the limit of time or of memory");
  return unseen(file.attachment, part, await save(step, file));
}

async function fetchParts(step: Step, origin: Origin, attachments: Attachment[], room: number): Promise<EntryPart[]> {
  const files = await Promise.all(attachments.map((attachment) => download(step, origin, attachment)));
  const share = room / files.filter((file) => "bytes" in file && file.type === TEXT).length;
  const { clock } = step.ports;
  const options = { clock, signal: step.signal, session: step.turn.key, deadline: clock.now() + READ_TIMEOUT_MS };
  return Promise.all(files.map(async (file) => ("bytes" in file ? partFor(step, file, share, options) : file)));
}

/** What was fetched for an entry, and the references of the files that it was made from. */
interface Fetched {
  id: number;
  refs: string[];
  parts: EntryPart[];
}

const refsOf = (files: readonly Attachment[] = []): string[] => files.map(({ ref }) => ref);

/** Nothing if the entry no longer waits for these files, as when its message has been deleted or given others. */
function withParts(entry: TranscriptEntry | undefined, { refs, parts }: Fetched): TranscriptEntry | undefined {
  if (entry?.role !== "user" || !isDeepStrictEqual(refsOf(entry.unfetched), refs)) return undefined;
  const { unfetched: _, ...rest } = entry;
  return { ...rest, content: [...entry.content, ...parts] };
}

/**
 * Downloads what came with the window's messages and stores it in their entries. This waits until the model needs it,
 * so that a slow download holds up neither the channel nor a message that nobody was going to answer. The text files of
 * one entry share `room` tokens.
 */
export async function fetchAttachments(step: Step, window: Window, room: number): Promise<void> {
  const { ports, store, turn } = step;
  for (const stored of window.entries) {
    while (stored.entry.role === "user" && stored.entry.unfetched) {
      const { id, entry } = stored;
      const { unfetched } = stored.entry;
      // A turn that was interrupted in mid-download leaves its files to the next, which may be on another channel.
      const origin = store.messages.find(stored.turn ?? turn.id) ?? turn;
      const fetched = { id, refs: refsOf(unfetched), parts: await fetchParts(step, origin, unfetched, room) };
      // The message may have been edited or deleted meanwhile.
      const latest = store.transcript.get(id)?.entry ?? entry;
      stored.entry = withParts(latest, fetched) ?? latest;
      ports.writer.submit(turn.key, completeEntry, fetched);
    }
  }
}

/** Adds the fetched parts to the entry as it is stored now. */
export function completeEntry(scope: Scope, fetched: Fetched): void {
  const { id } = fetched;
  const entry = withParts(scope.entry(id)?.entry, fetched);
  if (entry) scope.records.push({ type: "entryContent", entry: { id, entry } });
}
