import type { SessionSignal } from "../../machines/session/events.ts";
import type { TranscriptEntry } from "../../machines/transcript.ts";
import type { Session } from "../../storage/agent/sessions.ts";
import type { StoredEntry } from "../../storage/agent/transcript.ts";
import type { Scope, StepPayload } from "./scope.ts";

const BLANK = { state: "idle", overrides: {}, inputTokens: 0, outputTokens: 0 };
/** A session's context before its first turn, and after a reset. */
const EMPTY_WINDOW = { windowStart: 0, summaryId: null, windowTurns: 0, contextTokens: 0, compactionCount: 0 };

export function newSession(key: string, now: number): Session {
  return { ...BLANK, ...EMPTY_WINDOW, key, startedAt: now, lastInteractionAt: now };
}

export function sendSignal(scope: Scope, { signal, payload }: { signal: SessionSignal; payload?: StepPayload }): void {
  scope.send(signal, payload);
}

export function setAside(scope: Scope, { signal, problem }: { signal: SessionSignal; problem: string }): void {
  scope.host.router.setAside(scope, signal, `its run could not go on: ${problem}`);
}

/** What an entry does to its session's counts, and to the window that the model sees. */
function changesBy(scope: Scope, session: Session, { id, at, entry }: StoredEntry): Partial<Session> | undefined {
  if (entry.role === "user") return { windowTurns: session.windowTurns + 1 };
  if (entry.role === "reset") return { ...EMPTY_WINDOW, windowStart: id, startedAt: at };
  if (!("usage" in entry)) return undefined;
  const { input, output } = entry.usage;
  const used = { inputTokens: session.inputTokens + input, outputTokens: session.outputTokens + output };
  if (entry.role === "assistant") return { contextTokens: input + output, ...used };
  return {
    ...used,
    contextTokens: 0,
    summaryId: id,
    windowStart: entry.firstKeptId,
    compactionCount: session.compactionCount + 1,
    windowTurns: scope.stored.transcript.userTurnsFrom(scope.key, entry.firstKeptId),
  };
}

/** Adds to the transcript, and returns the entry's ID. `turn` is the message whose run wrote it. */
export function appendEntry(scope: Scope, turn: number | null, entry: TranscriptEntry): number {
  const stored = { id: scope.host.newId("transcript"), at: scope.now, turn, entry };
  scope.records.push({ type: "entry", entry: stored });
  scope.effects.push({ type: "entry", entry: stored });
  scope.updateSession((session) => changesBy(scope, session, stored));
  return stored.id;
}

/** Records an interaction, creating the session if need be. What is left out keeps its value. */
export function touchSession(scope: Scope, { origin, lastRoute }: Pick<Session, "origin" | "lastRoute">): void {
  const { key, now } = scope;
  const known = scope.session() ?? newSession(key, now);
  const latest = { origin: origin ?? known.origin, lastRoute: lastRoute ?? known.lastRoute };
  scope.records.push({ type: "session", session: { ...known, ...latest, lastInteractionAt: now } });
}
