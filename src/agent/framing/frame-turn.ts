import type { ContextMessage, Incoming } from "../../../machines/message.ts";
import type { ContextFilter } from "../../rules/access/visibility.ts";
import { TurnContext } from "./context.ts";
import { labelledLine, oneLine } from "./escape.ts";
import {
  COLLECTED_MARKER,
  CURRENT_MARKER,
  droppedMarker,
  HISTORY_MARKER,
  RECENT_MARKER,
  ROOM_EVENT_MARKER,
} from "./markers.ts";

const SUMMARY_LINE_LENGTH = 160;

export interface TurnMessage {
  message: Incoming;
  /** The text with directives stripped. */
  text: string;
}

/** One sender's messages that a debounce or an album merged, oldest first. */
export type TurnInput = readonly TurnMessage[];

export interface Turn {
  inputs: readonly TurnInput[];
  /** The inputs waited out a run and were merged. */
  collected?: boolean;
  roomEvent?: boolean;
  /** The room's pending history, oldest first. */
  history?: readonly ContextMessage[];
  /** What the channel supplied, cut to its window and without what the transcript holds. */
  recent?: readonly ContextMessage[];
  /** How many messages a full queue dropped, and the texts of those to summarise. */
  dropped?: { count: number; texts: readonly string[] };
  mayShow: ContextFilter;
}

function joinParts(parts: readonly (string | undefined)[], separator: string): string {
  return parts.filter((part) => part !== undefined && part !== "").join(separator);
}

/** Only a lone speaker's text is left unescaped: there is nobody for them to pose as. */
function frameInput(input: TurnInput, number: number | undefined, context: TurnContext): string {
  const newest = input.at(-1)?.message;
  const texts = input.map(({ text }) => text);
  const text = joinParts(texts, "\n");
  const prefix = number === undefined ? "" : `${number}. `;
  const labelled = number !== undefined || newest?.peer.kind !== "direct";
  const said = labelled ? prefix + labelledLine(newest?.sender, text) : text;
  const quotes = input.map(({ message }) => context.quote(message));
  return joinParts([said, ...quotes], "\n\n");
}

export const summaryLine = (text: string): string => `> ${oneLine(text, SUMMARY_LINE_LENGTH)}`;

/**
 * Each message of a dropped batch has a line of its own, so that an edit or a deletion finds it. These are the ones that
 * begin within one line's length, or a large batch could fill the prompt.
 */
export function firstOfBatch(texts: readonly string[]): string[] {
  const first: string[] = [];
  let start = 0;
  for (const text of texts) {
    if (start >= SUMMARY_LINE_LENGTH) break;
    first.push(text);
    start += text.length + 1;
  }
  return first;
}

function frameDropped(dropped: Turn["dropped"]): string | undefined {
  if (!dropped?.count) return undefined;
  const lines = dropped.texts.map(summaryLine);
  return [droppedMarker(dropped.count), ...lines].join("\n");
}

/** The text of one user turn. A plain direct message comes out exactly as it was written. */
export function frameTurn({ inputs, collected, roomEvent, history = [], recent = [], dropped, mayShow }: Turn): string {
  const messages = inputs.flat().map(({ message }) => message);
  const context = new TurnContext(messages, mayShow);
  const current = inputs.map((input, index) => frameInput(input, collected ? index + 1 : undefined, context));
  // A message in both lists belongs to the pending history, so that is framed first.
  const pending = context.earlier(HISTORY_MARKER, history);
  const background = joinParts([context.earlier(RECENT_MARKER, recent), pending, frameDropped(dropped)], "\n\n");

  const requestMarker = background === "" ? undefined : CURRENT_MARKER;
  const markers = [roomEvent ? ROOM_EVENT_MARKER : requestMarker, collected ? COLLECTED_MARKER : undefined];
  const foreground = joinParts([...markers, joinParts(current, "\n\n")], "\n");
  return joinParts([...context.metadata(), background, foreground], "\n\n");
}
