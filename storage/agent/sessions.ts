import type { Address, Peer } from "../../machines/message.ts";
import type { SessionOverrides } from "../../machines/settings.ts";
import type { Usage } from "../../machines/transcript.ts";
import { type Database, fromJson, fromOptionalJson, toOptionalJson } from "../database.ts";

/** The conversation that last wrote to a session. */
export interface Origin {
  channel: string;
  accountId: string;
  peer: Peer;
  threadId?: string;
  label?: string;
}

export interface Session {
  key: string;
  state: string;
  /** When its context last began afresh. */
  startedAt: number;
  lastInteractionAt: number;
  origin?: Origin;
  lastRoute?: Address;
  overrides: SessionOverrides;
  windowStart: number;
  summaryId: number | null;
  /** How many user turns there are from `windowStart` on. */
  windowTurns: number;
  inputTokens: number;
  outputTokens: number;
  /** The size of the last prompt and its answer. */
  contextTokens: number;
  compactionCount: number;
}

export interface StoredSnapshot {
  version: number;
  json: string;
  checksum: number;
}

type Row = Omit<Session, "origin" | "lastRoute" | "overrides"> & {
  origin: string | null;
  lastRoute: string | null;
  overrides: string;
};

const SELECT = `
  SELECT key, state, started_at AS startedAt, last_interaction_at AS lastInteractionAt, origin,
    last_route AS lastRoute, overrides, window_start AS windowStart, summary_id AS summaryId,
    window_turns AS windowTurns, input_tokens AS inputTokens, output_tokens AS outputTokens, context_tokens AS contextTokens,
    compaction_count AS compactionCount
  FROM sessions`;

function toSession(row: Row): Session {
  return {
    ...row,
    origin: fromOptionalJson(row.origin),
    lastRoute: fromOptionalJson(row.lastRoute),
    overrides: fromJson(row.overrides),
  };
}

export class Sessions {
  constructor(private readonly db: Database) {}

  get(key: string): Session | undefined {
    const row = this.db.get<Row>(`${SELECT} WHERE key = ?`, key);
    return row && toSession(row);
  }

  overridesOf(key: string): SessionOverrides {
    return fromJson(
      this.db.get<{ json: string }>("SELECT overrides AS json FROM sessions WHERE key = ?", key)?.json ?? "{}",
    );
  }

  /** The most recently used first. */
  list(limit: number): Session[] {
    return this.db.all<Row>(`${SELECT} ORDER BY last_interaction_at DESC, key DESC LIMIT ?`, limit).map(toSession);
  }

  /** The sessions that are not idle, longest waiting first. */
  unfinished(): string[] {
    const sql =
      "SELECT key FROM sessions INDEXED BY sessions_unfinished WHERE state <> 'idle' ORDER BY last_interaction_at";
    return this.db.all<{ key: string }>(sql).map((row) => row.key);
  }

  /** How many sessions are in each state but `idle`. */
  countBusy(): { state: string; count: number }[] {
    return this.db.all(
      "SELECT state, count(*) AS count FROM sessions INDEXED BY sessions_unfinished WHERE state <> 'idle' GROUP BY state",
    );
  }

  /** Records an interaction, creating the session if need be. What is left out keeps its value. */
  touch(key: string, at: number, origin?: Origin, lastRoute?: Address): void {
    this.db.run(
      `INSERT INTO sessions (key, started_at, last_interaction_at, origin, last_route) VALUES (?, ?, ?, ?, ?)
       ON CONFLICT (key) DO UPDATE SET last_interaction_at = excluded.last_interaction_at,
         origin = coalesce(excluded.origin, origin), last_route = coalesce(excluded.last_route, last_route)`,
      key,
      at,
      at,
      toOptionalJson(origin),
      toOptionalJson(lastRoute),
    );
  }

  snapshot(key: string): StoredSnapshot | undefined {
    const sql = `SELECT snapshot_version AS version, snapshot AS json, snapshot_checksum AS checksum
                 FROM sessions WHERE key = ? AND snapshot NOT NULL`;
    return this.db.get(sql, key);
  }

  saveSnapshot(key: string, state: string, { version, json, checksum }: StoredSnapshot): void {
    const sql =
      "UPDATE sessions SET state = ?, snapshot = ?, snapshot_version = ?, snapshot_checksum = ? WHERE key = ?";
    this.db.run(sql, state, json, version, checksum, key);
  }

  countTurn(key: string): void {
    this.db.run("UPDATE sessions SET window_turns = window_turns + 1 WHERE key = ?", key);
  }

  saveOverrides(key: string, overrides: SessionOverrides): void {
    this.db.run("UPDATE sessions SET overrides = ? WHERE key = ?", JSON.stringify(overrides), key);
  }

  addUsage(key: string, { input, output }: Usage): void {
    const sql = `UPDATE sessions SET input_tokens = input_tokens + ?, output_tokens = output_tokens + ?, context_tokens = ?
                 WHERE key = ?`;
    this.db.run(sql, input, output, input + output, key);
  }

  /** The model now sees the summary in entry `summaryId`, then the entries from `firstKeptId` on. */
  markCompacted(key: string, summaryId: number, firstKeptId: number): void {
    const sql = `UPDATE sessions SET summary_id = ?, window_start = ?, context_tokens = 0,
                   compaction_count = compaction_count + 1,
                   window_turns = (SELECT count(*) FROM transcript WHERE session_key = key AND id >= ? AND role = 'user')
                 WHERE key = ?`;
    this.db.run(sql, summaryId, firstKeptId, firstKeptId, key);
  }

  /** The model now sees nothing from before entry `resetId`. */
  markReset(key: string, resetId: number, at: number): void {
    const sql = `UPDATE sessions SET window_start = ?, summary_id = NULL, started_at = ?, context_tokens = 0,
                   compaction_count = 0, window_turns = 0 WHERE key = ?`;
    this.db.run(sql, resetId, at, key);
  }
}
