import { SHORTER_HISTORIES, type ShorterHistory, type TranscriptEntry } from "../../../machines/transcript.ts";
import type { StoredEntry } from "../../../storage/agent/transcript.ts";
import type { ModelError } from "../models/model.ts";
import { hasImages } from "../models/shape/images.ts";
import { asPlainText, hasOnlyText } from "../models/shape/plain.ts";
import { callsIn } from "../tools/results.ts";
import { textIn } from "./messages.ts";
import type { Window } from "./window.ts";

export const MISSING_ANSWER = {
  stopped: "[This turn was stopped before it was answered.]",
  failed: "[This turn failed before it was answered.]",
  takenOver: "[A person took the chat over before this turn was answered.]",
};

const hasFailed = ({ entry }: StoredEntry): boolean => entry.role === "marker" && entry.text === MISSING_ANSWER.failed;

/** The turns before `turn` that failed, back to the last one that did not. */
function failedInARow(entries: readonly StoredEntry[], turn: number | null): Set<number | null> {
  const failed = new Set(entries.filter(hasFailed).map((stored) => stored.turn));
  const turns = entries.flatMap((stored) =>
    stored.entry.role === "user" && stored.turn !== turn ? [stored.turn] : [],
  );
  return new Set(turns.slice(turns.findLastIndex((earlier) => !failed.has(earlier)) + 1));
}

function plainEntry(entry: TranscriptEntry): TranscriptEntry {
  if (!("content" in entry) || hasOnlyText(entry)) return entry;
  const content = asPlainText(entry);
  if (entry.role === "toolResult") return { role: "marker", side: "user", text: textIn(content) };
  // A reply that called tools must not be taken for a final now that its calls are text.
  const hasCalls = entry.role === "assistant" && callsIn(entry.content).length > 0;
  return hasCalls ? { role: "marker", side: "assistant", text: textIn(content) } : { ...entry, content };
}

/** Applies `level`, and each level before it, to the entries that come before `end`. */
function shortened(window: Window, level: ShorterHistory, end: StoredEntry | undefined, turn: number | null): Window {
  const isEarlier = ({ id }: StoredEntry): boolean => id < (end?.id ?? Infinity);
  const failed = failedInARow(window.entries.filter(isEarlier), turn);
  const isLeftOut = (stored: StoredEntry): boolean =>
    stored.turn !== turn && (level === "currentTurn" || (level === "answeredTurns" && failed.has(stored.turn)));
  const entries = window.entries.flatMap((stored) => {
    if (!isEarlier(stored)) return stored;
    return isLeftOut(stored) ? [] : { ...stored, entry: plainEntry(stored.entry) };
  });
  const hasNewerSummary = window.entries.some((stored) => !isEarlier(stored) && stored.entry.role === "compaction");
  return level === "currentTurn" && !hasNewerSummary ? { entries, trimmed: false } : { ...window, entries };
}

/** Leaves out again whatever had to be left out for an earlier answer, or every turn would pay for the same refusal. */
export function withoutRefused(window: Window): Window {
  return window.entries.reduce((shown, stored) => {
    const level = stored.entry.role === "assistant" ? stored.entry.history : undefined;
    return level ? shortened(shown, level, stored, stored.turn) : shown;
  }, window);
}

export function shownHistory(window: Window, turn: number, level: ShorterHistory | undefined): Window {
  const shown = withoutRefused(window);
  return level ? shortened(shown, level, undefined, turn) : shown;
}

/**
 * The next thing to leave out after a refusal, if anything would change the request. Whole turns go only once a refusal
 * has repeated: a single one is more likely about the message itself, or a fault of the moment.
 */
export function shorterHistory(
  window: Window,
  turn: number,
  tried: ShorterHistory | undefined,
  { failure, status }: ModelError,
): ShorterHistory | undefined {
  const repeats = failedInARow(window.entries, turn).size > 0;
  // Some servers answer 500 to what they cannot read.
  const isRefused = failure === "invalid" || (failure === "transient" && status === 500 && repeats);
  if (!isRefused && failure !== "refusal" && failure !== "context_overflow") return undefined;
  const { entries, summary } = shownHistory(window, turn, tried);
  const contents = entries.flatMap(({ entry }) => ("content" in entry ? entry : []));
  const helps: Record<ShorterHistory, boolean> = {
    plainText: isRefused ? !contents.every(hasOnlyText) : failure === "context_overflow" && hasImages(contents),
    answeredTurns: failedInARow(entries, turn).size > 0,
    currentTurn:
      repeats &&
      failure !== "context_overflow" &&
      (summary !== undefined || entries.some((stored) => stored.turn !== turn && stored.entry.role === "user")),
  };
  return SHORTER_HISTORIES.slice(tried ? SHORTER_HISTORIES.indexOf(tried) + 1 : 0).find((level) => helps[level]);
}
