// Reads for a session that an operator has open. Each leaves out what is large in its rows.
import type { ModelFailure } from "../../machines/failure.ts";
import type { Media } from "../../machines/transcript.ts";
import { type Database, fromOptionalJson } from "../database.ts";
import { IS_PENDING } from "./messages.ts";

/** The messages before an ID that have no final fate yet. */
export function pendingIdsBefore(db: Database, sessionKey: string, before: number): number[] {
  const sql = `SELECT id FROM messages INDEXED BY messages_pending
               WHERE session_key = ? AND ${IS_PENDING} AND id < ? ORDER BY id`;
  return db.all<{ id: number }>(sql, sessionKey, before).map(({ id }) => id);
}

/** It reads the journal backwards, so ask only of a session whose run has had a failure. */
export function lastModelFailure(db: Database, sessionKey: string): ModelFailure | undefined {
  const sql = `SELECT event ->> 'failure' AS failure FROM journal
               WHERE session_key = ? AND event ->> 'type' = 'model.failed' ORDER BY id DESC LIMIT 1`;
  return db.get<{ failure: ModelFailure }>(sql, sessionKey)?.failure;
}

/** The file that an outbox entry sends, if any. */
export function sentFile(db: Database, outboxId: number): Omit<Media, "data"> | undefined {
  const sql = "SELECT json_remove(letter -> 'media', '$.data') AS media FROM outbox WHERE id = ?";
  return fromOptionalJson(db.get<{ media: string | null }>(sql, outboxId)?.media ?? null);
}
