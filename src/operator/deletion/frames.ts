import { isContinuation } from "../../agent/framing/escape.ts";
import {
  COLLECTED_MARKER,
  CURRENT_MARKER,
  HISTORY_MARKER,
  RECENT_MARKER,
  REPLY_END_MARKER,
  ROOM_EVENT_MARKER,
} from "../../agent/framing/markers.ts";
import type { Person } from "./person.ts";

// Takes a frame apart again. Its messages may have been pruned long ago, so only its labels say whose a line is.

const LABELLED = /^(?:\d+\. )?([^>[].*?): /;
const QUOTE = /^\[Replying to (.*?)(?: id:.*)?\]$/;
const METADATA = /^[\w ]+ \(untrusted metadata\):$/;
const METADATA_LINES = 4;
const REACTION = /(<(?:reacted with|took) .*? (?:to|off) )(?:the message of (.*?)(?: ".*")?|(your message .*))>$/;
const HEADINGS = [HISTORY_MARKER, RECENT_MARKER, CURRENT_MARKER, ROOM_EVENT_MARKER, COLLECTED_MARKER];

export interface Block {
  kind: "message" | "quote" | "metadata" | "other";
  text: string;
  /** The sender of a message, or of what is quoted. */
  label?: string;
  /** The last marker before it. */
  heading?: string;
}

/** Their texts, joined by line breaks, are the frame. */
export function blocksOf(frame: string): Block[] {
  const lines = frame.split("\n");
  const blocks: Block[] = [];
  let heading: string | undefined;
  for (let start = 0, end = 1; start < lines.length; start = end++) {
    const line = lines[start] ?? "";
    const [quoted, speaker] = [QUOTE, LABELLED].map((pattern) => pattern.exec(line)?.[1]);
    let kind: Block["kind"] = "other";
    if (METADATA.test(line)) [kind, end] = ["metadata", start + METADATA_LINES];
    else if (quoted !== undefined) [kind, end] = ["quote", Math.max(end, lines.indexOf(REPLY_END_MARKER, start) + 1)];
    else if (speaker !== undefined) {
      kind = "message";
      while (end < lines.length && isContinuation(lines[end] ?? "")) end++;
      while (lines[end - 1] === "") end--;
    } else if (line.startsWith("[")) heading = line;
    blocks.push({ kind, text: lines.slice(start, end).join("\n"), label: quoted ?? speaker, heading });
  }
  return blocks;
}

/** Leaves out the blank lines and headings that stood around what has gone. */
export function frameOf(blocks: readonly Block[]): string {
  const isFollowed = (index: number): boolean => {
    const next = blocks[index + 1]?.text ?? "";
    return HEADINGS.includes(next) ? isFollowed(index + 1) : next !== "";
  };
  return blocks
    .filter(({ text }, index) => !HEADINGS.includes(text) || isFollowed(index))
    .filter(({ text }, index, kept) => text !== "" || Boolean(kept[index - 1]?.text))
    .map(({ text }) => text)
    .join("\n")
    .trimEnd();
}

/** `overflowed` is how the lines begin that a full queue left of their messages. */
export function theirBlocks(blocks: readonly Block[], person: Person, overflowed: readonly string[] = []): Block[] {
  const senderIds = person.traces.ids.map((id) => `"senderId":${JSON.stringify(id)}`);
  let isInTheirs = false;
  return blocks.filter(({ kind, text, label = "", heading }) => {
    if (kind === "message") return (isInTheirs = person.hasLabel(label));
    // What they quoted is a part of their message.
    if (kind === "quote") return isInTheirs || person.hasLabel(label);
    if (kind === "metadata") return senderIds.some((field) => text.includes(field));
    return heading?.startsWith("[Queue overflow") === true && overflowed.some((start) => text.includes(start));
  });
}

/** A reaction's line, without the words and the name of whoever it is to. */
export const withoutReactedText = (text: string): string => text.replace(REACTION, "$1a message>");

/** A reaction's line quotes the message that it is to. `mask` is for one of the agent's. */
export function withoutReactionTo(text: string, person: Person, mask: (text: string) => string): string {
  return text.replace(REACTION, (whole, start: string, label?: string, own?: string) => {
    if (own !== undefined) return `${start}${mask(own)}>`;
    return person.hasLabel(label ?? "") ? `${start}a message>` : whole;
  });
}
