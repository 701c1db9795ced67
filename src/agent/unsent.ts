import type { AssistantEntry } from "../../machines/transcript.ts";
import type { StoredEntry } from "../../storage/agent/transcript.ts";
import type { Scope } from "../decisions/scope.ts";
import { callsIn } from "./tools/results.ts";

// Marks an answer in the transcript that its chat does not have.

/** The entries of a turn's final, in order. One that reached the output limit is followed by its rest. */
export function finalEntries(scope: Scope, turn: number): number[] {
  const isText = (stored: StoredEntry | undefined): stored is StoredEntry & { entry: AssistantEntry } =>
    stored?.turn === turn && stored.entry.role === "assistant" && callsIn(stored.entry.content).length === 0;
  const last = scope.lastEntry("assistant");
  const before = scope.stored.transcript.lastWithRole(scope.key, "assistant");
  const isStart =
    isText(before) && before.id !== last?.id && before.entry.stopReason === "length" && !before.entry.unsent;
  return [...(isStart ? [before.id] : []), ...(isText(last) ? [last.id] : [])];
}

export function changeEntries(scope: Scope, ids: readonly number[], changes: Partial<AssistantEntry>): void {
  for (const id of ids) {
    const stored = scope.entry(id);
    if (stored?.entry.role === "assistant") scope.rewriteEntry(stored, { ...stored.entry, ...changes });
  }
}
