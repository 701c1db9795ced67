import { isUtf8 } from "node:buffer";
import { filetypemime } from "magic-bytes.js";
import { MAX_MEDIA_BYTES } from "../../../channels/shared/download.ts";
import { type Address, addressOf, type Attachment } from "../../../machines/message.ts";
import type { ContentPart, EntryPart } from "../../../machines/transcript.ts";
import type { StoredEntry } from "../../../storage/agent/transcript.ts";
import { withTimeout } from "../../clock.ts";
import type { Scope } from "../../decisions/scope.ts";
import { messageOf } from "../../errors.ts";
import { attachmentNote, documentBlock, type Unseen } from "../framing/attachments.ts";
import { saveToInbox } from "../media/inbox.ts";
import { withSmallCopy } from "../media/small-copy.ts";
import { WEB_IMAGE_TYPES } from "../models/facts/rules.ts";
import { fitImage, MOST_IMAGE_BYTES } from "../models/shape/fit-image.ts";
import type { Step } from "../steps/step.ts";
import { textPart } from "./messages.ts";
import { estimateTextTokens } from "./tokens.ts";
import type { Window } from "./window.ts";

const DOWNLOAD_TIMEOUT_MS = 60_000;
const MAX_DOCUMENT_BYTES = 100 * 1024;
const TEXT_TYPE = /^text\/|^application\/(?:json|xml|yaml|x-yaml)$/;

const unseen = (attachment: Attachment, cause: Unseen["cause"], savedAs?: string): ContentPart =>
  textPart(attachmentNote({ attachment, cause, savedAs }));

/** Platforms go by a file's name, so its bytes decide its type. One that is large or of a rare type is converted. */
async function toImage(bytes: Buffer, declared: string): Promise<ContentPart | Unseen["cause"]> {
  const [mimeType = declared] = filetypemime(bytes);
  const isUsual = WEB_IMAGE_TYPES.includes(mimeType);
  if (isUsual && bytes.length <= MOST_IMAGE_BYTES) return { type: "image", data: bytes.toString("base64"), mimeType };
  return fitImage(bytes, WEB_IMAGE_TYPES).catch(() => (isUsual ? "too_large" : "unsupported"));
}

/** What the model is given of a file, or why it is given nothing. */
async function toPart(attachment: Attachment, bytes: Buffer, room: number): Promise<ContentPart | Unseen["cause"]> {
  const { mimeType = "" } = attachment;
  if (mimeType.startsWith("image/")) return toImage(bytes, mimeType);
  if (!TEXT_TYPE.test(mimeType)) return "unsupported";
  if (bytes.length > MAX_DOCUMENT_BYTES) return "too_large";
  if (!isUtf8(bytes)) return "not_utf8";
  const block = documentBlock(attachment, new TextDecoder().decode(bytes));
  return estimateTextTokens(block) <= room ? textPart(block) : "too_large";
}

async function fetchPart(
  { ports, turn, signal: run }: Step,
  source: Address,
  attachment: Attachment,
  room: number,
): Promise<EntryPart> {
  if ((attachment.bytes ?? 0) > MAX_MEDIA_BYTES) return unseen(attachment, "too_large");
  try {
    const adapter = await ports.connections.opened(source);
    const expired = (): Error => new Error("the download timed out");
    const bytes = await withTimeout(ports.clock, DOWNLOAD_TIMEOUT_MS, expired, async (signal) =>
      adapter.download?.(attachment, AbortSignal.any([signal, run])),
    );
    if (!bytes) return unseen(attachment, "unsupported");
    const part = await toPart(attachment, Buffer.from(bytes), room);
    if (typeof part !== "string") return await withSmallCopy(part);
    return unseen(attachment, part, await saveToInbox(turn.workspace, attachment, bytes));
  } catch (error) {
    run.throwIfAborted();
    ports.log.warn({ session: turn.key }, `could not fetch an attachment: ${messageOf(error)}`);
    return unseen(attachment, "failed");
  }
}

/**
 * Downloads what came with the window's messages and stores it in their entries. This waits until the model needs it,
 * so that a slow download holds up neither the channel nor a message that nobody was going to answer. The text files of
 * one entry share `room` tokens.
 */
export async function fetchAttachments(step: Step, window: Window, room: number): Promise<void> {
  const { ports, store, turn } = step;
  for (const stored of window.entries) {
    if (stored.entry.role !== "user" || !stored.entry.unfetched) continue;
    const { unfetched, ...entry } = stored.entry;
    // A turn that was interrupted in mid-download leaves its files to the next, which may be on another channel.
    const address = addressOf(store.messages.contentOf(stored.turn ?? turn.id).message);
    const share = room / unfetched.filter(({ mimeType = "" }) => TEXT_TYPE.test(mimeType)).length;
    const parts = await Promise.all(unfetched.map((attachment) => fetchPart(step, address, attachment, share)));
    stored.entry = { ...entry, content: [...entry.content, ...parts] };
    ports.writer.submit(turn.key, completeEntry, { id: stored.id, entry: stored.entry });
  }
}

export function completeEntry(scope: Scope, entry: Pick<StoredEntry, "id" | "entry">): void {
  scope.records.push({ type: "attachments", entry });
}
