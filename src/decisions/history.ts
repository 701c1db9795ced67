import type { HistoryLine } from "../../storage/agent/history.ts";
import type { HistoryTaken } from "./decision.ts";
import type { Scope } from "./scope.ts";

/** Adds a message to a room's pending history, which keeps only the newest `limit`. */
export function addToHistory(scope: Scope, source: string, id: number, limit: number): void {
  scope.records.push({ type: "history", source, id, isPending: true });
  remove(scope, source, scope.historyOf(source).slice(0, -limit));
}

/** Removes and returns the messages from before `beforeId`, oldest first. */
export function takeHistory(scope: Scope, source: string, beforeId = Infinity): number[] {
  const lines = scope.historyOf(source).filter(({ id }) => id < beforeId);
  remove(scope, source, lines);
  return lines.flatMap(({ id, sessionKey }) => (sessionKey === null ? [] : id));
}

/** Takes one message out, and says whether it was there. */
export function dropFromHistory(scope: Scope, source: string, id: number): boolean {
  const lines = scope.historyOf(source).filter((line) => line.id === id);
  remove(scope, source, lines);
  return lines.length > 0;
}

/** A thread's first turn is shown its room's history, which belongs to the room's session. */
function remove(scope: Scope, source: string, lines: HistoryLine[]): void {
  const owners = lines.map(({ sessionKey }) => sessionKey ?? scope.key);
  for (const to of new Set(owners)) {
    const taken = { to, source, ids: lines.filter((_, index) => owners[index] === to).map(({ id }) => id) };
    if (to === scope.key) forgetHistory(scope, taken);
    else scope.forOthers.push({ ...taken, by: scope.key });
  }
}

export function forgetHistory(scope: Scope, { source, ids, by }: HistoryTaken): void {
  for (const id of ids) scope.records.push({ type: "history", source, id, isPending: false });
  // An edit or a deletion has to find its line there.
  for (const id of by === undefined ? [] : ids.filter((one) => scope.messageState(one))) {
    const stored = scope.contentOf(id);
    scope.reviseMessage(stored, { message: { ...stored.message, shownIn: by } });
  }
}
