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

/**
 * The files come in the order of their messages, after those of what is quoted or begins the thread. Once the messages
 * are pruned, nothing says which is whose.
 */
function sentBy(share: Share, { said }: UserEntry, files: EntryPart[], withQuoted: boolean): EntryPart[] {
  const messages = said.map(({ messageId }) => share.message(messageId));
  if (!withQuoted && !said.some(share.hasSaid)) return [];
  if (messages.includes(undefined)) return files;
  const isTheirs = messages.flatMap((stored) => {
    const sent = stored?.message.revised === "deleted" ? [] : (stored?.message.attachments ?? []);
    return sent.filter((file) => spokenText(file) === undefined).map(() => share.messageIds.has(stored?.id ?? 0));
  });
  const quoted = files.length - isTheirs.length;
  return files.filter((_, index) => quoted < 0 || (isTheirs[index - quoted] ?? withQuoted));
}

/** The files that they sent, also where another's turn quotes them. One that they only quoted is somebody else's. */
export function ownFiles(share: Share, entry: UserEntry): EntryPart[] {
  const { files } = splitFrame(entry);
  if (share.isWhole) return files;
  const areTheirs = entry.said.flatMap(({ messageId }) => {
    const { channel = "", recent = [], ReplyToSender, ReplyToAttachments } = share.message(messageId)?.message ?? {};
    return [...recent, { sender: ReplyToSender, attachments: ReplyToAttachments }]
      .filter(({ attachments }) => attachments?.length)
      .map(({ sender }) => share.person.is(channel, sender));
  });
  return sentBy(share, entry, files, areTheirs.length > 0 && areTheirs.every(Boolean));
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
    // What they quoted goes with their turn.
    theirFiles:
      entry.said.length > 0 && entry.said.every(share.hasSaid) ? files : sentBy(share, entry, files, hasContext),
    awaitsTheirFiles: entry.unfetched !== undefined && (hasContext || entry.said.some(share.hasSaid)),
  };
}
