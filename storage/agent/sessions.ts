import type { Deadlines } from "../../machines/deadlines.ts";
import type { Address, Peer } from "../../machines/message.ts";
import type { SessionOverrides } from "../../machines/settings.ts";
import { unlessDamaged } from "../damage.ts";
import { type Database, fromJson, fromOptionalJson, toOptionalJson } from "../database.ts";
import type { RowCache } from "../row-cache.ts";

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
const BY_KEY = `${SELECT} WHERE key = ?`;

/** It repeats the index's own condition, or SQLite could not use it. */
const RESTING = `FROM sessions INDEXED BY sessions_resting
  WHERE state IN ('awaitingApproval', 'awaitingReview', 'takenOver') AND json_valid(snapshot)
  AND instr(snapshot, '"unheard":') = 0`;

const SAVED = `origin, last_route, overrides, started_at, last_interaction_at, window_start, summary_id, window_turns,
  compaction_count, input_tokens, output_tokens, context_tokens`;
const SAVE = `INSERT INTO sessions (key, ${SAVED}) VALUES (?, ${SAVED.replace(/\w+/g, "?")})
  ON CONFLICT (key) DO UPDATE SET (${SAVED}) = (${SAVED.replace(/\w+/g, "excluded.$&")})`;
const SAVE_SNAPSHOT =
  "UPDATE sessions SET state = ?, snapshot = ?, snapshot_version = ?, snapshot_checksum = ? WHERE key = ?";

function toSession(row: Row): Session {
  return {
    ...row,
    origin: fromOptionalJson(row.origin),
    lastRoute: fromOptionalJson(row.lastRoute),
    overrides: fromJson(row.overrides),
  };
}

export class Sessions {
  readonly #cache: RowCache<string, Session>;

  constructor(private readonly db: Database) {
    this.#cache = db.cacheOf("sessions", [SAVE, SAVE_SNAPSHOT]);
  }

  get(key: string): Session | undefined {
    const known = this.#cache.get(key);
    if (known) return known;
    const row = this.db.get<Row>(BY_KEY, key);
    const session = row && toSession(row);
    if (session) this.#cache.set(key, session);
    return session;
  }

  overridesOf(key: string): SessionOverrides {
    return this.get(key)?.overrides ?? {};
  }

  /** The most recently used first. */
  list(limit: number): Session[] {
    return this.db.all<Row>(`${SELECT} ORDER BY last_interaction_at DESC, key DESC LIMIT ?`, limit).map(toSession);
  }

  /** The sessions that are not idle, longest waiting first. */
  unfinished(): string[] {
    const keys = (source: string, order: string): string[] | undefined => {
      const sql = `SELECT key FROM sessions ${source} WHERE state <> 'idle' ORDER BY ${order}`;
      return unlessDamaged(() => this.db.all<{ key: string }>(sql).map((row) => row.key));
    };
    const index = "INDEXED BY sessions_unfinished";
    // Past a damaged page of the table the index alone still has the keys, and the other way round.
    return keys(index, "last_interaction_at") ?? keys(index, "key") ?? keys("NOT INDEXED", "last_interaction_at") ?? [];
  }

  /** The sessions that wait for a person and have no recording to transcribe, with their deadlines. */
  resting(): { key: string; deadlines: Deadlines<string> }[] {
    const sql = `SELECT key, snapshot -> '$.context.deadlines' AS deadlines ${RESTING}`;
    const rows = unlessDamaged(() => this.db.all<{ key: string; deadlines: string | null }>(sql)) ?? [];
    return rows.map(({ key, deadlines }) => ({ key, deadlines: fromJson(deadlines ?? "{}") }));
  }

  /** Those of `unfinished` that are not resting. Past damage, it is all of them. */
  atWork(): string[] {
    const sql = `SELECT key FROM sessions INDEXED BY sessions_unfinished
                 WHERE state <> 'idle' AND +key NOT IN (SELECT key ${RESTING}) ORDER BY last_interaction_at`;
    return unlessDamaged(() => this.db.all<{ key: string }>(sql).map(({ key }) => key)) ?? this.unfinished();
  }

  busy(): Pick<Session, "key" | "state">[] {
    return this.db.all("SELECT key, state FROM sessions INDEXED BY sessions_unfinished WHERE state <> 'idle'");
  }

  /** How many sessions are in each state but `idle`. */
  countBusy(): { state: string; count: number }[] {
    return this.db.all(
      "SELECT state, count(*) AS count FROM sessions INDEXED BY sessions_unfinished WHERE state <> 'idle' GROUP BY state",
    );
  }

  /** Leaves the state and the snapshot as they are. */
  save(session: Omit<Session, "state">): void {
    const { key, origin, lastRoute, overrides } = session;
    const json = [toOptionalJson(origin), toOptionalJson(lastRoute), JSON.stringify(overrides)];
    const times = [session.startedAt, session.lastInteractionAt];
    const window = [session.windowStart, session.summaryId, session.windowTurns, session.compactionCount];
    const tokens = [session.inputTokens, session.outputTokens, session.contextTokens];
    this.db.run(SAVE, key, ...json, ...times, ...window, ...tokens);
    const known = this.#cache.get(key);
    if (known) this.#cache.set(key, { ...session, state: known.state });
  }

  snapshot(key: string): StoredSnapshot | undefined {
    const sql = `SELECT snapshot_version AS version, snapshot AS json, snapshot_checksum AS checksum
                 FROM sessions WHERE key = ? AND snapshot NOT NULL`;
    return this.db.get(sql, key);
  }

  saveSnapshot(key: string, state: string, { version, json, checksum }: StoredSnapshot): void {
    this.db.run(SAVE_SNAPSHOT, state, json, version, checksum, key);
    this.#cache.update(key, { state });
  }
}
