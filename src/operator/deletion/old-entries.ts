import type { Scope } from "../../decisions/scope.ts";

const AT_ONCE = 500;

/**
 * Deletes some of a session's entries from before `cutoff`, and says whether there may be more. A turn goes whole, and
 * only once it has ended.
 */
export function deleteOldEntries(scope: Scope, { cutoff }: { cutoff: number }): boolean {
  const { erasing, transcript } = scope.stored;
  for (let limit = AT_ONCE; ; limit *= 2) {
    const entries = erasing.firstEntries(scope.key, limit);
    const kept = entries.findIndex(({ at, isOpen }) => at >= cutoff || isOpen);
    const hasMore = kept === -1 && entries.length === limit;
    let end = kept === -1 ? entries.length - Number(hasMore) : kept;
    const { turn, role } = entries[end] ?? {};
    // An imported entry has no turn.
    if (turn) end = entries.findIndex((entry) => entry.turn === turn);
    else if (role === "assistant" || role === "toolResult")
      end = entries.findLastIndex((entry, index) => index < end && entry.role === "user");
    const lastId = entries[end - 1]?.id;
    if (lastId === undefined && hasMore) continue;
    if (lastId === undefined) return false;

    scope.records.push({ type: "erased", rows: { owner: scope.key, extent: "oldEntries", beforeId: lastId + 1 } });
    scope.updateSession(({ windowStart, summaryId }) => ({
      summaryId: summaryId !== null && summaryId > lastId ? summaryId : null,
      windowTurns: transcript.userTurnsFrom(scope.key, Math.max(windowStart, lastId + 1)),
    }));
    return hasMore;
  }
}
