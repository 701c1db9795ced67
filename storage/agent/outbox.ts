import type { Chunk, Reply } from "../../machines/chunk.ts";
import type { Address } from "../../machines/message.ts";
import { readableRows } from "../damage.ts";
import { type Database, fromJson } from "../database.ts";

/** `sending` is written before the request goes out, so a restart that finds it knows the outcome is unknown. */
export type OutboxStatus = "pending" | "sending" | "sent" | "failed" | "withdrawn";

/** An entry without its chunk, which can hold a whole file. */
export interface OutboxState extends Pick<Reply, "kind" | "turn" | "callKey"> {
  id: number;
  sessionKey: string | null;
  status: OutboxStatus;
  /** 1 if an attempt may have reached the platform without its answer being recorded. */
  uncertain: 0 | 1;
  /** When its attempts began. */
  createdAt: number;
  settledAt: number | null;
  platformId: string | null;
  error: string | null;
}

export interface OutboxEntry extends OutboxState {
  address: Address;
  chunk: Chunk;
}

type Row = OutboxState & { address: string; chunk: string };

const STATE = `id, session_key AS sessionKey, turn, kind, call_key AS callKey, status, uncertain, created_at AS createdAt,
  settled_at AS settledAt, platform_id AS platformId, error`;
const SELECT = `SELECT ${STATE}, address, letter AS chunk FROM outbox`;

export const isUnsent = ({ status }: OutboxState): boolean => status === "pending" || status === "sending";

/** Reasoning and tool summaries are of no use late. */
const IS_UNDELIVERED = "status = 'failed' AND kind <> 'aside'";

const toEntry = (row: Row): OutboxEntry => ({ ...row, address: fromJson(row.address), chunk: fromJson(row.chunk) });

/** Replies on their way out, one entry for each platform request. */
export class Outbox {
  constructor(private readonly db: Database) {}

  add({ id, sessionKey, turn, kind, callKey, address, chunk, status, createdAt }: OutboxEntry): void {
    const sql = `INSERT INTO outbox (id, session_key, turn, kind, call_key, address, letter, status, created_at)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`;
    const json = [JSON.stringify(address), JSON.stringify(chunk)];
    this.db.run(sql, id, sessionKey, turn, kind, callKey, ...json, status, createdAt);
  }

  saveState({ id, status, uncertain, createdAt, settledAt, platformId, error }: OutboxState): void {
    const sql = `UPDATE outbox SET status = ?, uncertain = ?, created_at = ?, settled_at = ?, platform_id = ?, error = ?
                 WHERE id = ?`;
    this.db.run(sql, status, uncertain, createdAt, settledAt, platformId, error, id);
  }

  get(id: number): OutboxEntry {
    const row = this.db.get<Row>(`${SELECT} WHERE id = ?`, id);
    if (!row) throw new Error(`Send ${id} is not in ${this.db.file}`);
    return toEntry(row);
  }

  stateOf(id: number): OutboxState | undefined {
    return this.db.get(`SELECT ${STATE} FROM outbox WHERE id = ?`, id);
  }

  unsent(): Omit<OutboxEntry, "chunk">[] {
    const select = `SELECT ${STATE}, address FROM outbox`;
    const rows = readableRows<Omit<Row, "chunk">>(this.db, "outbox", select, "status IN ('pending', 'sending')");
    return rows.map((row) => ({ ...row, address: fromJson(row.address) }));
  }

  /** The newest first. */
  undelivered(limit: number): OutboxEntry[] {
    return this.db.all<Row>(`${SELECT} WHERE ${IS_UNDELIVERED} ORDER BY id DESC LIMIT ?`, limit).map(toEntry);
  }

  undeliveredCount(): number {
    return this.db.get<{ count: number }>(`SELECT count(*) AS count FROM outbox WHERE ${IS_UNDELIVERED}`)?.count ?? 0;
  }

  unsentCount(): number {
    const sql = "SELECT count(*) AS count FROM outbox WHERE status IN ('pending', 'sending')";
    return this.db.get<{ count: number }>(sql)?.count ?? 0;
  }

  ofTurn(turn: number): OutboxState[] {
    // Without the plus, SQLite's planner reads the value, and so prepares this anew on every call.
    return this.db.all(`SELECT ${STATE} FROM outbox WHERE turn = +? ORDER BY id`, turn);
  }
}
