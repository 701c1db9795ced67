import type { Scope } from "../decisions/scope.ts";

/** Takes a heartbeat that did and said nothing out of the transcript, which 48 of them a day would otherwise fill. */
export function forgetQuietHeartbeat(scope: Scope, messageId: number): void {
  const state = scope.messageState(messageId);
  const final = scope.lastEntry("assistant");
  if (!state?.entryId || !final) return;
  const stored = scope.stored.transcript.from(scope.key, state.entryId).filter(({ turn }) => turn === messageId);
  // It has called tools or compacted the history, and that has to stay known.
  if (stored.some(({ entry }) => entry.role !== "user")) return;
  scope.records.push({ type: "entriesRemoved", ids: [state.entryId, final.id] });
  const shown = scope.effects.findIndex((effect) => effect.type === "entry" && effect.entry.id === final.id);
  if (shown !== -1) scope.effects.splice(shown, 1);
  scope.updateMessage(state, { entryId: null });
  scope.updateSession(({ windowTurns }) => ({ windowTurns: windowTurns - 1 }));
}
