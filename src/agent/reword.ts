import type { Attachment, InboundMessage } from "../../machines/message.ts";
import type { Said, UserEntry } from "../../machines/transcript.ts";
import { type MessageContent, withSender } from "../../storage/agent/messages.ts";
import type { Scope } from "../decisions/scope.ts";
import { historyEntry } from "./framing/attachments.ts";
import { afterLabel, senderLabel } from "./framing/escape.ts";
import { CURRENT_MARKER, ROOM_EVENT_MARKER } from "./framing/markers.ts";
import { textPart } from "./prompt/messages.ts";

// Changes a message's words in the transcript entry that showed them to the model.

/** How far back a room's chatter is looked for, since its row does not say which turn was shown it. */
const LOOK_BACK = 200;

/** Replaces the first place from `start` on where `before` ends a line, and begins one or follows a number. */
function replaceLines(frame: string, before: string, after: string, start = 0): string | undefined {
  for (let at = frame.indexOf(before, start); at !== -1 && before !== ""; at = frame.indexOf(before, at + 1)) {
    const opening = frame.slice(frame.lastIndexOf("\n", at - 1) + 1, at);
    const end = at + before.length;
    if (/^(?:\d+\. )?$/.test(opening) && (frame[end] ?? "\n") === "\n")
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

/** A debounce joins a sender's messages before they are escaped, so each run of neighbours is tried, the longest first. */
function* runsAround(said: readonly Said[], index: number): Generator<[number, number]> {
  for (let from = 0; from <= index; from++) for (let to = said.length; to > index; to--) yield [from, to];
}

function reframed(
  entry: UserEntry,
  said: Said[],
  index: number,
  { sender, peer }: InboundMessage,
): UserEntry | undefined {
  const frame = frameOf(entry);
  const start = Math.max(0, frame.indexOf(CURRENT_MARKER), frame.indexOf(ROOM_EVENT_MARKER));
  const labelled = (text: string): string => `${senderLabel(sender)}: ${afterLabel(text)}`;
  for (const render of peer.kind === "direct" ? [labelled, String] : [labelled]) {
    for (const [from, to] of runsAround(said, index)) {
      const shown = (list: readonly Said[]): string =>
        render(
          list
            .slice(from, to)
            .flatMap(({ text }) => text || [])
            .join("\n"),
        );
      const changed = replaceLines(frame, shown(entry.said), shown(said), start);
      if (changed !== undefined) return withFrame(entry, changed);
    }
  }
  // A file that came without a word left no text to replace.
  const isBare = peer.kind === "direct" && entry.said[index]?.text === "";
  return isBare ? { ...entry, content: [textPart(said[index]?.text ?? ""), ...entry.content] } : undefined;
}

function save(scope: Scope, id: number, entry: UserEntry): number {
  scope.records.push({ type: "attachments", entry: { id, entry } });
  return id;
}

/** Nothing says which file came with which message, so they go once no message that brought any is left. */
function isLastWithFiles(scope: Scope, { said }: UserEntry, { id, message }: MessageContent): boolean {
  const hasFiles = ({ messageId }: Said): boolean => {
    const other = messageId !== id && scope.messageState(messageId) && scope.contentOf(messageId).message;
    return Boolean(other && other.attachments?.length && other.revised !== "deleted");
  };
  return Boolean(message.attachments?.length) && !said.some(hasFiles);
}

/** For a message that a turn took. `files` replace its own. Returns the ID of its entry, if the words were found there. */
export function rewordTurn(
  scope: Scope,
  stored: MessageContent,
  text: string,
  files?: Attachment[],
): number | undefined {
  const found = scope.entry(scope.messageState(stored.id)?.entryId ?? 0);
  if (found?.entry.role !== "user") return undefined;
  const { entry } = found;
  const index = entry.said.findIndex(({ messageId }) => messageId === stored.id);
  const said = entry.said.map((one, at) => (at === index ? { ...one, text } : one));
  const changed = index === -1 ? undefined : reframed(entry, said, index, withSender(stored));
  if (!changed) return undefined;
  const dropsOld = files && isLastWithFiles(scope, entry, stored);
  const unfetched = [...(dropsOld ? [] : (entry.unfetched ?? [])), ...(files ?? [])];
  const content = dropsOld ? changed.content.slice(0, 1) : changed.content;
  return save(scope, found.id, { ...changed, said, content, unfetched: unfetched.length > 0 ? unfetched : undefined });
}

/** The same for chatter that a turn was shown as the room's history. */
export function rewordHistory(scope: Scope, before: MessageContent, after: MessageContent): number | undefined {
  const [old = "", line = ""] = [before, after]
    .map((stored) => historyEntry(withSender(stored)))
    .map(({ sender, text }) => `${senderLabel(sender)}: ${afterLabel(text)}`);
  const since = scope.messageState(before.id)?.timeline[0]?.at ?? 0;
  for (const { id, at, entry } of scope.stored.transcript.latest(scope.key, LOOK_BACK)) {
    if (entry.role !== "user" || at < since) continue;
    const frame = replaceLines(frameOf(entry), old, line);
    if (frame !== undefined) return save(scope, id, withFrame(entry, frame));
  }
  return undefined;
}
