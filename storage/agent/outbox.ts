import type { Chunk, Reply, ReplyKind } from "../../machines/chunk.ts";
import type { Address } from "../../machines/message.ts";
import { readableRows } from "../damage.ts";
import { type Database, fromJson } from "../database.ts";

/**
 * `sending` is written before the request goes out, so a restart that finds it knows the outcome is unknown. One that
 * is `held` waits for a reviewer, who may have it `discarded`.
 */
export type SendStatus = "pending" | "sending" | "sent" | "failed" | "withdrawn" | "held" | "discarded";
/** A draft is `shown` while a run edits it, and `stale` until it has been deleted. Then its row goes too. */
export type OutboxStatus = SendStatus | "shown" | "stale";

/** Drafts are filed under a turn that no message has, so that the index finds them and no turn counts them as sends. */
export const DRAFT_TURN = 0;

/** An entry without its chunk, which can hold a whole file. */
export interface OutboxState extends Pick<Reply, "turn" | "callKey"> {
  id: number;
  kind: ReplyKind | "draft";
  sessionKey: string | null;
  status: OutboxStatus;
  /** 1 if an attempt may have reached the platform without its answer being recorded. */
  uncertain: 0 | 1;
  /** When its attempts began. */
  createdAt: number;
  /** On an entry that is still `sending`, it means that the request in flight is to be its last. */
  settledAt: number | null;
  platformId: string | null;
  error: string | null;
}

export interface OutboxEntry extends OutboxState {
  address: Address;
  chunk: Chunk;
}

/** A preview message on a platform, which no chunk has taken over. */
export type DraftEntry = Omit<OutboxEntry, "chunk"> & { platformId: string };

type Row = OutboxState & { address: string; chunk: string };

const STATE = `id, session_key AS sessionKey, turn, kind, call_key AS callKey, status, uncertain, created_at AS createdAt,
  settled_at AS settledAt, platform_id AS platformId, error`;
const SELECT = `SELECT ${STATE}, address, letter AS chunk FROM outbox`;
const STATE_BY_ID = `SELECT ${STATE} FROM outbox WHERE id = ?`;
/** Without the plus, SQLite's planner reads the value, and so prepares this anew on every call. */
const STATES_OF_TURN = `SELECT ${STATE} FROM outbox WHERE turn = +? ORDER BY id`;

export const isUnsent = ({ status }: OutboxState): boolean => status === "pending" || status === "sending";

/** Reasoning and tool summaries are of no use late. */
const IS_UNDELIVERED = "status = 'failed' AND kind <> 'aside'";

const toEntry = (row: Row): OutboxEntry => ({ ...row, address: fromJson(row.address), chunk: fromJson(row.chunk) });

const withAddress = <Stored extends { address: string }>(
  row: Stored,
): Omit<Stored, "address"> & { address: Address } => ({
  ...row,
  address: fromJson(row.address),
});

/** Replies on their way out, one entry for each platform request, and the drafts that stand in for them meanwhile. */
export class Outbox {
  constructor(private readonly db: Database) {}

  add({ id, sessionKey, turn, kind, callKey, address, chunk, status, createdAt, platformId }: OutboxEntry): void {
    const sql = `INSERT INTO outbox (id, session_key, turn, kind, call_key, address, letter, status, created_at, platform_id)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`;
    const json = [JSON.stringify(address), JSON.stringify(chunk)];
    this.db.run(sql, id, sessionKey, turn, kind, callKey, ...json, status, createdAt, platformId);
  }

  saveState({ id, status, uncertain, createdAt, settledAt, platformId, error }: OutboxState): void {
    const sql = `UPDATE outbox SET status = ?, uncertain = ?, created_at = ?, settled_at = ?, platform_id = ?, error = ?
                 WHERE id = ?`;
    this.db.run(sql, status, uncertain, createdAt, settledAt, platformId, error, id);
  }

  find(id: number): OutboxEntry | undefined {
    const row = this.db.get<Row>(`${SELECT} WHERE id = ?`, id);
    return row && toEntry(row);
  }

  get(id: number): OutboxEntry {
    const entry = this.find(id);
    if (!entry) throw new Error(`Send ${id} is not in ${this.db.file}`);
    return entry;
  }

  stateOf(id: number): OutboxState | undefined {
    return this.db.get(STATE_BY_ID, id);
  }

  unsent(): Omit<OutboxEntry, "chunk">[] {
    const select = `SELECT ${STATE}, address FROM outbox`;
    return readableRows<Omit<Row, "chunk">>(this.db, "outbox", select, "status IN ('pending', 'sending')").map(
      withAddress,
    );
  }

  unsentOf(sessionKey: string): Omit<OutboxEntry, "chunk">[] {
    const sql = `SELECT ${STATE}, address FROM outbox
                 WHERE status IN ('pending', 'sending') AND +session_key = ? ORDER BY id`;
    return this.db.all<Omit<Row, "chunk">>(sql, sessionKey).map(withAddress);
  }

  /** Those of one session, or of all. */
  drafts(sessionKey?: string): DraftEntry[] {
    const sql = `SELECT ${STATE}, address FROM outbox
                 WHERE turn = ${DRAFT_TURN} AND +session_key = coalesce(?, session_key) ORDER BY id`;
    return this.db.all<Omit<Row, "chunk"> & { platformId: string }>(sql, sessionKey ?? null).map(withAddress);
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

  /** The chunk that became a platform's message, if it answered one of the session's last `lookBack` messages. */
  sentAs(sessionKey: string, { channel, to }: Address, platformId: string, lookBack: number): Chunk | undefined {
    const sql = `${SELECT} WHERE turn IN (SELECT id FROM messages WHERE session_key = ? ORDER BY id DESC LIMIT ?)
                 AND platform_id = ? AND address ->> 'channel' = ? AND address ->> 'to' = ?`;
    const row = this.db.get<Row>(sql, sessionKey, lookBack, platformId, channel, to);
    return row && toEntry(row).chunk;
  }

  /** The entries of no session whose `callKey` begins with `start`, in order. */
  keyed(start: string): OutboxEntry[] {
    const sql = `${SELECT} INDEXED BY outbox_by_key WHERE session_key IS NULL AND call_key BETWEEN ? AND ? ORDER BY id`;
    return this.db.all<Row>(sql, start, `${start}~`).map(toEntry);
  }

  ofTurn(turn: number): OutboxState[] {
    return this.db.all(STATES_OF_TURN, turn);
  }
}
