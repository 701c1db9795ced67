import type { Database } from "../database.ts";
import { IS_PENDING, type Messages, type StoredMessage } from "./messages.ts";
import { IS_UNANSWERED } from "./unanswered.ts";

/** The call that first had an idempotency key. */
export interface KeyedCall {
  sessionKey: string;
  id: number;
  digest: string;
}

const IS_CALL = "prompt ->> 'origin' = 'webhook'";

/** The messages that webhooks' calls have made. */
export class WebhookCalls {
  constructor(
    private readonly db: Database,
    private readonly messages: Messages,
  ) {}

  /** The message with this ID, if it is a call. */
  find(id: number): StoredMessage | undefined {
    const isCall = this.#ids(`SELECT id FROM messages WHERE id = ? AND ${IS_CALL}`, id).length > 0;
    return isCall ? this.messages.get(id) : undefined;
  }

  /** It may be in any session and conversation, since the config and the owner's route decide those. */
  keyed(key: string): KeyedCall | undefined {
    const sql = `SELECT id, session_key AS sessionKey, prompt ->> '$.trigger.digest' AS digest
                 FROM messages INDEXED BY messages_dedupe WHERE platform_id = ? AND ${IS_CALL} ORDER BY id LIMIT 1`;
    return this.db.get(sql, key);
  }

  /** Those whose runs have not begun, oldest first. */
  waiting(sessionKey: string): number[] {
    const sql = `SELECT id FROM messages INDEXED BY messages_pending
                 WHERE session_key = ? AND ${IS_PENDING} AND fate IN ('received', 'queued') AND ${IS_CALL} ORDER BY id`;
    return this.#ids(sql, sessionKey);
  }

  /** The session of each whose run has not ended. */
  openSessions(): string[] {
    const sql = `SELECT session_key AS key FROM messages INDEXED BY messages_pending
                 WHERE ${IS_PENDING} AND fate <> 'replying' AND ${IS_CALL}`;
    return this.db.all<{ key: string }>(sql).map(({ key }) => key);
  }

  /** Those that were kept as context after the session's last finished turn, oldest first. */
  unreadNotes(sessionKey: string): number[] {
    const from = "FROM messages INDEXED BY messages_by_session WHERE session_key = ?";
    const lastTurn = `SELECT id ${from} AND fate IN ('answered', 'silent', 'withheld') ORDER BY id DESC LIMIT 1`;
    const sql = `SELECT id ${from} AND id > coalesce((${lastTurn}), 0) AND fate = 'history' AND ${IS_CALL} ORDER BY id`;
    return this.#ids(sql, sessionKey, sessionKey);
  }

  /** Those that came and then ended without an answer after these times, and have not been retried. */
  unanswered(after: { received: number; ended: number }, limit: number): StoredMessage[] {
    const sql = `SELECT id FROM messages INDEXED BY messages_unanswered WHERE ${IS_UNANSWERED}
                 AND fate IN ('refused', 'failed', 'set_aside', 'stopped') AND received_at > ?
                 AND ${IS_CALL} AND timeline ->> '$[#-1].at' > ? ORDER BY id LIMIT ?`;
    return this.#ids(sql, after.received, after.ended, limit).map((id) => this.messages.get(id));
  }

  #ids(sql: string, ...values: (string | number)[]): number[] {
    return this.db.all<{ id: number }>(sql, ...values).map(({ id }) => id);
  }
}
