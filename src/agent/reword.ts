import type { Attachment, InboundMessage } from "../../machines/message.ts";
import type { Said, TranscriptEntry, UserEntry } from "../../machines/transcript.ts";
import { type MessageContent, withSender } from "../../storage/agent/messages.ts";
import type { LineChanged } from "../decisions/decision.ts";
import type { Scope } from "../decisions/scope.ts";
import { heardLine } from "./chat-lines.ts";
import { historyEntry } from "./framing/attachments.ts";
import { labelledLine } from "./framing/escape.ts";
import { summaryLine } from "./framing/frame-turn.ts";
import { CURRENT_MARKER, ROOM_EVENT_MARKER } from "./framing/markers.ts";
import { TAGS, wordingOf } from "./framing/wording.ts";
import { textPart } from "./prompt/messages.ts";
import { textOf } from "./record-inputs.ts";

// Changes a message's words in the transcript entry that showed them to the model.

/** How far back a room's chatter is looked for, since its row does not say which turn was shown it. */
const LOOK_BACK = 200;
const LINE_START = /\n(?:\d+\. )?$/;
const NUMBER_LENGTH = 10;

/** Replaces the first place from `start` on where `before` ends a line, and begins one or follows a number. */
function replaceLines(frame: string, before: string, after: string, start = 0): string | undefined {
  for (let at = frame.indexOf(before, start); at !== -1 && before !== ""; at = frame.indexOf(before, at + 1)) {
    const end = at + before.length;
    if (
      (frame[end] ?? "\n") === "\n" &&
      LINE_START.test(at < NUMBER_LENGTH ? `\n${frame.slice(0, at)}` : frame.slice(at - NUMBER_LENGTH, at))
    )
      return frame.slice(0, at) + after + frame.slice(end);
  }
  return undefined;
}

function frameOf({ content: [first] }: UserEntry): string {
  return first?.type === "text" ? first.text : "";
}

function withFrame(entry: UserEntry, frame: string): UserEntry {
  return { ...entry, content: [textPart(frame), ...entry.content.slice(1)] };
}

/** The part of the frame that holds a message. A debounce joins a sender's messages before they are escaped. */
function partAround({ said, parts = [said.length] }: UserEntry, index: number): [from: number, to: number] {
  let from = 0;
  for (const length of parts) {
    if (index < from + length) return [from, from + length];
    from += length;
  }
  return [index, index + 1];
}

function reframed(
  entry: UserEntry,
  said: Said[],
  index: number,
  { sender, peer }: InboundMessage,
): UserEntry | undefined {
  const frame = frameOf(entry);
  const start = Math.max(0, frame.indexOf(CURRENT_MARKER), frame.indexOf(ROOM_EVENT_MARKER));
  const labelled = (text: string): string => labelledLine(sender, text);
  // An entry of format 1 does not say where its parts end, so the message may also stand alone.
  for (const [from, to] of [partAround(entry, index), [index, index + 1]]) {
    const joined = (list: readonly Said[]): string =>
      list
        .slice(from, to)
        .flatMap(({ text }) => text || [])
        .join("\n");
    for (const render of peer.kind === "direct" ? [labelled, String] : [labelled]) {
      const changed = replaceLines(frame, render(joined(entry.said)), render(joined(said)), start);
      if (changed !== undefined) return withFrame(entry, changed);
    }
  }
  // A file that came without a word left no text to replace.
  const isBare = peer.kind === "direct" && entry.said[index]?.text === "";
  return isBare ? { ...entry, content: [textPart(said[index]?.text ?? ""), ...entry.content] } : undefined;
}

function save(scope: Scope, id: number, entry: TranscriptEntry): number {
  scope.records.push({ type: "entryContent", entry: { id, entry } });
  return id;
}

/** Nothing says which file came with which message, so they go once no message that brought any is left. */
function isLastWithFiles(scope: Scope, { said }: UserEntry, { id, message }: MessageContent): boolean {
  const hasFiles = ({ messageId, text }: Said): boolean => {
    const other =
      messageId !== id && text !== TAGS.banned && scope.messageState(messageId) && scope.contentOf(messageId).message;
    return Boolean(other && other.attachments?.length && other.revised !== "deleted");
  };
  return Boolean(message.attachments?.length) && !said.some(hasFiles);
}

const wasEdited = ({ message }: MessageContent): boolean => message.revised === "edited";

export const editedText = ({ message, prompt }: MessageContent): string =>
  wordingOf({ ...message, about: undefined }, prompt?.text);

/** How an edited message reads in the entry of a turn that had its old words. */
export const correctionOf = (edited: MessageContent): string => `${TAGS.editedLate} ${editedText(edited)}`;

/** What the model is told of an edit if only a summary has the old words. */
export const noteOf = (edited: MessageContent, text = editedText(edited)): string =>
  `[An earlier message was edited, and now reads:]\n${labelledLine(edited.message.sender, text)}`;

/** For a message whose last edit the model was told of in a note. Returns the note's ID, if it was found. */
export function rewordNote(scope: Scope, stored: MessageContent, text: string): number | undefined {
  if (!wasEdited(stored)) return undefined;
  const note = noteOf(stored);
  const found = scope.stored.transcript
    .latest(scope.key, LOOK_BACK)
    .findLast(({ entry }) => entry.role === "marker" && entry.text === note);
  return found && save(scope, found.id, { role: "marker", side: "user", text: noteOf(stored, text) });
}

/** For a message that a turn took, or was given a line about. `files` replace its own. Returns the ID of its entry, if the words were found there. */
export function rewordTurn(
  scope: Scope,
  stored: MessageContent,
  text: string,
  files?: Attachment[],
): number | undefined {
  const found = scope.entry(scope.messageState(stored.id)?.entryId ?? 0);
  if (found?.entry.role === "marker" && found.entry.line)
    return save(scope, found.id, heardLine(stored, { text, isOverheard: found.entry.line.isOverheard }));
  if (found?.entry.role !== "user") return undefined;
  const { entry } = found;
  const index = entry.said.findIndex(({ messageId }) => messageId === stored.id);
  if (index === -1) {
    const replace = (old: string): string | undefined =>
      replaceLines(frameOf(entry), summaryLine(old), summaryLine(text));
    // An earlier edit may have corrected the line already.
    const frame = (wasEdited(stored) ? replace(correctionOf(stored)) : undefined) ?? replace(textOf(stored));
    return frame === undefined ? undefined : save(scope, found.id, withFrame(entry, frame));
  }
  const said = entry.said.map((one, at) => (at === index ? { ...one, text } : one));
  const changed = reframed(entry, said, index, withSender(stored));
  if (!changed) return undefined;
  const dropsOld = files && isLastWithFiles(scope, entry, stored);
  const unfetched = [...(dropsOld ? [] : (entry.unfetched ?? [])), ...(files ?? [])];
  const content = dropsOld ? changed.content.slice(0, 1) : changed.content;
  return save(scope, found.id, { ...changed, said, content, unfetched: unfetched.length > 0 ? unfetched : undefined });
}

/** The same for chatter that a turn was shown as the room's history. Returns whether the model will see the change. */
export function rewordHistory(scope: Scope, stored: MessageContent, revised: MessageContent): boolean {
  const [before = "", after = ""] = [stored, revised]
    .map((version) => historyEntry(withSender(version)))
    .map(({ sender, text }) => labelledLine(sender, text));
  const since = scope.messageState(stored.id)?.timeline[0]?.at ?? 0;
  const change = { to: stored.message.shownIn ?? scope.key, since, before, after };
  if (change.to === scope.key) return isInWindow(scope, rewordLine(scope, change));
  scope.forOthers.push(change);
  return true;
}

export function rewordLine(scope: Scope, { since, before, after }: LineChanged): number | undefined {
  for (const { id, at, entry } of scope.stored.transcript.latest(scope.key, LOOK_BACK)) {
    if (entry.role !== "user" || at < since) continue;
    const frame = replaceLines(frameOf(entry), before, after);
    if (frame !== undefined) return save(scope, id, withFrame(entry, frame));
  }
  return undefined;
}

export function isInWindow(scope: Scope, entryId: number | undefined): boolean {
  return entryId !== undefined && entryId >= (scope.session()?.windowStart ?? 0);
}
