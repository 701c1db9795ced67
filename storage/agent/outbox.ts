import type { Letter, LetterKind } from "../../machines/letter.ts";
import type { Address } from "../../machines/message.ts";
import { type Database, fromJson } from "../database.ts";

/** `sending` is written before the request goes out, so a restart that finds it knows the outcome is unknown. */
export type SendStatus = "pending" | "sending" | "sent" | "failed" | "withdrawn";

export interface NewSend {
  sessionKey: string | null;
  /** The message that it answers. */
  turn: number | null;
  kind: LetterKind;
  /** The tool call that sent it, which finds it again if a crash makes the call repeat. */
  callKey: string | null;
  address: Address;
  letter: Letter;
  status: SendStatus;
  createdAt: number;
}

export interface StoredSend extends NewSend {
  id: number;
  /** An attempt may have reached the platform without its answer being recorded. */
  uncertain: boolean;
  platformId: string | null;
  error: string | null;
}

export type SendSummary = Pick<StoredSend, "id" | "kind" | "callKey" | "status" | "error"> & { uncertain: 0 | 1 };

type Unsent = Pick<StoredSend, "id" | "sessionKey" | "address" | "status" | "createdAt">;

type Row = Omit<StoredSend, "address" | "letter" | "uncertain"> & {
  address: string;
  letter: string;
  uncertain: number;
};

const SELECT = `
  SELECT id, session_key AS sessionKey, turn, kind, call_key AS callKey, address, letter, status, uncertain,
    created_at AS createdAt, platform_id AS platformId, error
  FROM outbox`;

/** Reasoning and tool summaries are of no use late. */
const IS_UNDELIVERED = "status = 'failed' AND kind <> 'aside'";

function toSend(row: Row): StoredSend {
  return { ...row, address: fromJson(row.address), letter: fromJson(row.letter), uncertain: row.uncertain === 1 };
}

/** Replies on their way out, one row for each platform request. */
export class Outbox {
  constructor(private readonly db: Database) {}

  add({ sessionKey, turn, kind, callKey, address, letter, status, createdAt }: NewSend): number {
    return this.db.insert(
      `INSERT INTO outbox (id, session_key, turn, kind, call_key, address, letter, status, created_at)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      sessionKey,
      turn,
      kind,
      callKey,
      JSON.stringify(address),
      JSON.stringify(letter),
      status,
      createdAt,
    );
  }

  find(id: number): StoredSend | undefined {
    const row = this.db.get<Row>(`${SELECT} WHERE id = ?`, id);
    return row && toSend(row);
  }

  get(id: number): StoredSend {
    const send = this.find(id);
    if (!send) throw new Error(`Send ${id} is not in ${this.db.file}`);
    return send;
  }

  /** Without their letters, which can hold whole files. */
  unsent(): Unsent[] {
    const sql = `SELECT id, session_key AS sessionKey, address, status, created_at AS createdAt
                 FROM outbox WHERE status IN ('pending', 'sending') ORDER BY id`;
    return this.db.all<Pick<Row, keyof Unsent>>(sql).map((row) => ({ ...row, address: fromJson(row.address) }));
  }

  /** The newest first. */
  undelivered(limit: number): StoredSend[] {
    return this.db.all<Row>(`${SELECT} WHERE ${IS_UNDELIVERED} ORDER BY id DESC LIMIT ?`, limit).map(toSend);
  }

  undeliveredCount(): number {
    return this.db.get<{ count: number }>(`SELECT count(*) AS count FROM outbox WHERE ${IS_UNDELIVERED}`)?.count ?? 0;
  }

  /** Returns false if it is not an undelivered one. Its day of attempts begins again. */
  requeue(id: number, at: number): boolean {
    const sql = `UPDATE outbox SET status = 'pending', settled_at = NULL, created_at = ? WHERE id = ? AND ${IS_UNDELIVERED}`;
    return this.db.run(sql, at, id) > 0;
  }

  unsentCount(): number {
    const sql = "SELECT count(*) AS count FROM outbox WHERE status IN ('pending', 'sending')";
    return this.db.get<{ count: number }>(sql)?.count ?? 0;
  }

  ofTurn(turn: number): SendSummary[] {
    // Without the plus, SQLite's planner reads the value, and so prepares this anew on every call.
    return this.db.all(
      "SELECT id, kind, call_key AS callKey, status, error, uncertain FROM outbox WHERE turn = +? ORDER BY id",
      turn,
    );
  }

  /** Returns false if it was withdrawn or settled meanwhile. */
  markSending(id: number): boolean {
    return this.db.run("UPDATE outbox SET status = 'sending' WHERE id = ? AND status = 'pending'", id) > 0;
  }

  /** Puts it back to wait for another attempt. Returns false if none was under way. */
  markPending(id: number, error: string, uncertain: boolean): boolean {
    const sql =
      "UPDATE outbox SET status = 'pending', error = ?, uncertain = max(uncertain, ?) WHERE id = ? AND status = 'sending'";
    return this.db.run(sql, error, Number(uncertain), id) > 0;
  }

  markSent(id: number, platformId: string | undefined, at: number): void {
    const sql = "UPDATE outbox SET status = 'sent', platform_id = ?, error = NULL, settled_at = ? WHERE id = ?";
    this.db.run(sql, platformId ?? null, at, id);
  }

  /** Returns false if it was settled meanwhile. */
  markFailed(id: number, at: number): boolean {
    const sql = "UPDATE outbox SET status = 'failed', settled_at = ? WHERE id = ? AND status IN ('pending', 'sending')";
    return this.db.run(sql, at, id) > 0;
  }

  /** Calls off what a turn has not begun to send, except answers that were complete. */
  withdraw(turn: number, at: number): number[] {
    const sql = `UPDATE outbox SET status = 'withdrawn', settled_at = ?
                 WHERE turn = ? AND status = 'pending' AND kind IN ('block', 'tool', 'aside') RETURNING id`;
    return this.db.all<{ id: number }>(sql, at, turn).map((row) => row.id);
  }
}
