import { agentText, type Incoming, spokenText } from "../../../machines/message.ts";
import type { EntryPart, Media, UserEntry } from "../../../machines/transcript.ts";
import { RECENT_MARKER } from "../../agent/framing/markers.ts";
import { oneLine } from "../../agent/framing/escape.ts";
import { textOf } from "../../agent/record-inputs.ts";
import { type Block, blocksOf, theirBlocks } from "./frames.ts";
import { type Share, splitFrame } from "./share.ts";

// What is whose inside a row that several people share.

/** A full queue's line about a message is cut, and may hold several. */
const OVERFLOW_START = 40;

/** A user entry, taken apart. */
export interface Parts {
  blocks: Block[];
  theirBlocks: Block[];
  files: EntryPart[];
  theirFiles: EntryPart[];
  /** It may yet download a file of theirs. */
  awaitsTheirFiles: boolean;
}

export const wordsOf = (message: Incoming): string[] => [
  agentText(message),
  ...(message.attachments ?? []).flatMap((file) => [file.fileName ?? "", spokenText(file) ?? ""]),
];

/** The picture or PDF whose bytes a part holds. */
export function fileOfPart(part: EntryPart): Pick<Media, "data" | "mimeType">[] {
  if (part.type === "image") return [part];
  const file = "pdf" in part ? part.pdf.file : undefined;
  return file ? [{ mimeType: "application/pdf", data: file.data }] : [];
}

/** The files come in the order of their messages, after those of what is quoted or begins the thread. */
function theirFiles(share: Share, { said }: UserEntry, files: EntryPart[], hasContext: boolean): EntryPart[] {
  const messages = said.map(({ messageId }) => share.message(messageId));
  if (!hasContext && !said.some(share.hasSaid)) return [];
  if (said.every(share.hasSaid) || messages.includes(undefined)) return files;
  const isTheirs = messages.flatMap((stored) => {
    const sent = stored?.message.revised === "deleted" ? [] : (stored?.message.attachments ?? []);
    return sent.filter((file) => spokenText(file) === undefined).map(() => share.messageIds.has(stored?.id ?? 0));
  });
  const quoted = files.length - isTheirs.length;
  return files.filter((_, index) => quoted < 0 || (isTheirs[index - quoted] ?? hasContext));
}

export function partsOf(share: Share, id: number, entry: UserEntry): Parts {
  const { frame, files } = splitFrame(entry);
  const blocks = blocksOf(frame);
  const isOnChannel = entry.said.every(({ channel }) => channel === share.person.traces.channel);
  const overflowed = share.inEntry(id).map((stored) => oneLine(textOf(stored), Infinity).slice(0, OVERFLOW_START));
  const theirs = isOnChannel ? theirBlocks(blocks, share.person, overflowed.filter(Boolean)) : [];
  const hasContext = theirs.some(({ kind, heading }) => kind !== "message" || heading === RECENT_MARKER);
  return {
    blocks,
    theirBlocks: theirs,
    files,
    theirFiles: theirFiles(share, entry, files, hasContext),
    awaitsTheirFiles: entry.unfetched !== undefined && (hasContext || entry.said.some(share.hasSaid)),
  };
}
