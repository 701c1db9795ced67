import type { Session } from "../../../storage/agent/sessions.ts";
import type { AgentStore } from "../../../storage/agent/store.ts";
import type { StoredEntry } from "../../../storage/agent/transcript.ts";
import { transcriptWindow, turnsToKeep } from "../../routing/history-limits.ts";
import { WEBCHAT } from "../../routing/subject.ts";
import type { Step } from "../steps/step.ts";

/** The part of a transcript that the model is shown. Nothing outside it is read. */
export interface Window {
  summary?: string;
  entries: StoredEntry[];
  /** A history limit left out turns that no summary covers. */
  trimmed: boolean;
}

/** Everything since the last reset or compaction, or from `firstId` on. */
export function readWindow(store: AgentStore, session: Session, firstId = session.windowStart): Window {
  const compaction = session.summaryId === null ? undefined : store.transcript.get(session.summaryId)?.entry;
  return {
    summary: compaction?.role === "compaction" ? compaction.summary : undefined,
    entries: store.transcript.from(session.key, firstId),
    trimmed: firstId > session.windowStart,
  };
}

/** The window's entries, and before them any of this turn's that a compaction has left out. */
export function withWholeTurn(
  { store, turn: { key, id } }: Step,
  { entries, summary, trimmed }: Window,
): StoredEntry[] {
  if (summary === undefined && !trimmed) return entries;
  const firstId = store.messages.stateOf(id)?.entryId ?? Infinity;
  return firstId < (entries[0]?.id ?? 0) ? store.transcript.from(key, firstId) : entries;
}

/** The window for a turn, which in a direct chat's own session a history limit may shorten. */
export function windowFor({ store, turn: { config, key, message } }: Step, session: Session): Window {
  // An operator writes into the session from outside, so the chat that it belongs to is the one on record.
  const { channel, accountId, peer } = (message.channel === WEBCHAT && session.origin) || message;
  const chat = peer.kind === "direct" ? { channel, accountId, peerId: peer.id } : undefined;
  const limit = transcriptWindow(config, key, chat).value;
  const turns = turnsToKeep(limit, session.windowTurns);
  if (turns >= session.windowTurns) return readWindow(store, session);
  return readWindow(store, session, store.transcript.userTurnFromEnd(key, turns));
}
