import { isFinal } from "../../../machines/fate.ts";
import type { Scope } from "../../decisions/scope.ts";

/** Deletes a session of fresh runs of which only the journal is left, and messages from before `cutoff`. */
export function deleteSpentSession(scope: Scope, { cutoff }: { cutoff: number }): void {
  const { session, messages, entries, sends, tasks, asides } = scope.stored.erasing.rowsOf(scope.key);
  if (session?.state !== "idle" || [entries, sends, tasks, asides].some(({ length }) => length > 0)) return;
  if (!messages.every(({ fate, receivedAt }) => isFinal(fate) && receivedAt < cutoff)) return;
  scope.host.router.rebuild(scope);
  scope.records.push({ type: "erased", rows: { owner: scope.key, extent: "all" } });
}
