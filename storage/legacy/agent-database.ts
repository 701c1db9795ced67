import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { decompress } from "fzstd";
import { z } from "zod";
import type { Connection } from "../sqlite.ts";
import { columnsOf, type Layout, versionOf } from "./database-copy.ts";
import type { LegacySession, LegacyTranscript } from "./imports.ts";
import { type Line, lineIn } from "./lines.ts";
import { AGENT_VERSIONS, FIRST_WITH_ZSTD } from "./versions.ts";

export const AGENT_LAYOUT: Layout = {
  versions: AGENT_VERSIONS,
  tables: (version) => ({
    session_nodes: ["session_key", "current_session_id", "entry_json"],
    session_windows: ["session_id", "session_key", "created_at"],
    transcript_events: [
      "session_id",
      "seq",
      "event_json",
      "created_at",
      ...(version < FIRST_WITH_ZSTD ? [] : ["event_zstd", "event_utf8_bytes"]),
    ],
  }),
};

const YIELD_EVERY_BYTES = 1024 * 1024;

interface SessionNode {
  key: string;
  sessionId: string;
  json: string;
}

interface Extent {
  bytes: number;
  startedAt: number;
  endedAt: number;
}

type Span = LegacyTranscript & Extent;

interface EventRow {
  seq: number;
  json: Buffer | null;
  zstd: Buffer | null;
  bytes: number;
}

interface ColdArchive {
  name: string;
  sha256: string;
  blob: Buffer | null;
}

const coldRecord = z.object({ kind: z.literal("event"), row: z.object({ seq: z.int(), event_json: z.string() }) });

const PLAIN = { zstd: "NULL", bytes: "octet_length(event_json)" };
const COMPRESSED = { zstd: "event_zstd", bytes: `coalesce(event_utf8_bytes, ${PLAIN.bytes})` };

function unpacked({ json, zstd, bytes }: EventRow): Uint8Array | undefined {
  if (!zstd) return json ?? undefined;
  try {
    const whole = decompress(zstd);
    return whole.length === bytes ? whole : undefined;
  } catch {
    return undefined;
  }
}

/** The sessions in an `openclaw-agent.sqlite`. */
export class AgentDatabase {
  // OpenClaw makes these two tables only when it first needs them.
  readonly #hasColdArchives: boolean;
  readonly #pendingColumns: string[];
  /** The SQL for an entry's compressed form, and for its size. */
  readonly #event: typeof PLAIN;

  /** `coldDir` is where OpenClaw keeps the transcripts that it has moved out of the database. */
  constructor(
    private readonly db: Connection,
    private readonly coldDir: string,
  ) {
    this.#hasColdArchives = columnsOf(db, "session_transcript_cold_archives").length > 0;
    this.#pendingColumns = columnsOf(db, "session_pending_inputs");
    this.#event = versionOf(db) < FIRST_WITH_ZSTD ? PLAIN : COMPRESSED;
  }

  /** Each session's row as JSON. A session that was deleted leaves an empty one. */
  async *rows(): AsyncGenerator<SessionNode & { fraction: number }> {
    const from = "FROM session_nodes WHERE entry_json <> '{}'";
    const total = this.db.prepare<[], number>(`SELECT count(*) ${from}`).pluck().get() ?? 0;
    const sql = `SELECT session_key AS key, current_session_id AS sessionId, entry_json AS json ${from}`;
    let count = 0;
    for (const row of this.db.prepare<[], SessionNode>(sql).iterate()) {
      yield { ...row, fraction: ++count / total };
      // Nothing here waits for I/O, so process signals would not be handled.
      await setImmediate();
    }
  }

  /**
   * The current transcript, and before it those that a reset ended. After a rewind OpenClaw goes on in a copy, which
   * overlaps its original in time, so the original is left out.
   */
  transcripts(key: string, sessionId: string): Pick<LegacySession, "current" | "ended"> {
    const spanOf = (id: string): Span => ({ sessionId: id, name: `${key}, transcript ${id}`, ...this.#extent(id) });
    const sql = "SELECT session_id FROM session_windows WHERE session_key = ? AND session_id <> ?";
    const others = this.db.prepare<[string, string], string>(sql).pluck().all(key, sessionId).map(spanOf);
    const current = spanOf(sessionId);
    const ended: Span[] = [];
    for (const span of others.sort((a, b) => b.endedAt - a.endedAt))
      if (span.bytes > 0 && span.endedAt <= (ended.at(-1) ?? current).startedAt) ended.push(span);
    return { current, ended: ended.reverse() };
  }

  /** How many messages OpenClaw had taken for the session, and not yet put in its transcript. */
  waiting(key: string): number {
    const columns = this.#pendingColumns;
    if (columns.length === 0) return 0;
    // The column came within a version. Without it, a row is deleted once it is in the transcript.
    const unused = columns.includes("consumed_event_id") ? "AND consumed_event_id IS NULL" : "";
    const sql = `SELECT count(*) FROM session_pending_inputs WHERE session_key = ? AND state <> 'cancelled' ${unused}`;
    return this.db.prepare<[string], number>(sql).pluck().get(key) ?? 0;
  }

  /** One entry in memory at a time. */
  async *lines(sessionId: string): AsyncGenerator<Line> {
    let end = 0;
    let lastYield = 0;
    const cold = this.#coldArchive(sessionId);
    for (const row of cold ? this.#coldEvents(cold) : this.#events(sessionId)) {
      end += row.bytes;
      const bytes = unpacked(row);
      const line = bytes ? lineIn(bytes) : { problem: "cannot be decompressed" };
      if (line) yield { number: row.seq, end, ...line };
      if (end - lastYield < YIELD_EVERY_BYTES) continue;
      lastYield = end;
      await setImmediate();
    }
  }

  #events(sessionId: string): Iterable<EventRow> {
    const sql = `SELECT seq, CAST(event_json AS BLOB) AS json, ${this.#event.zstd} AS zstd, ${this.#event.bytes} AS bytes
                 FROM transcript_events WHERE session_id = ? ORDER BY seq`;
    return this.db.prepare<[string], EventRow>(sql).iterate(sessionId);
  }

  #extent(sessionId: string): Extent {
    const cold = `SELECT raw_bytes AS bytes, created_at AS startedAt, coalesce(transcript_updated_at, updated_at) AS endedAt
                  FROM session_transcript_cold_archives JOIN session_windows USING (session_id) WHERE session_id = ?`;
    const stored = `SELECT coalesce(sum(${this.#event.bytes}), 0) AS bytes, min(created_at) AS startedAt,
                      max(created_at) AS endedAt
                    FROM transcript_events WHERE session_id = ? HAVING count(*) > 0`;
    const empty = "SELECT 0 AS bytes, created_at AS startedAt, 0 AS endedAt FROM session_windows WHERE session_id = ?";
    for (const sql of [...(this.#hasColdArchives ? [cold] : []), stored, empty]) {
      const extent = this.db.prepare<[string], Extent>(sql).get(sessionId);
      if (extent) return extent;
    }
    return { bytes: 0, startedAt: 0, endedAt: 0 };
  }

  #coldArchive(sessionId: string): ColdArchive | undefined {
    const sql = `SELECT archive_name AS name, archive_sha256 AS sha256, archive_blob AS blob
                 FROM session_transcript_cold_archives WHERE session_id = ?`;
    return this.#hasColdArchives ? this.db.prepare<[string], ColdArchive>(sql).get(sessionId) : undefined;
  }

  /** OpenClaw makes no archive of more than 64 MB. */
  *#coldEvents({ name, sha256, blob }: ColdArchive): Generator<EventRow> {
    const file = join(this.coldDir, basename(name));
    const packed = blob ?? readFileSync(file);
    if (hash("sha256", packed) !== sha256) throw new Error(`its archive ${blob ? name : file} is damaged`);
    for (const text of new TextDecoder().decode(decompress(packed)).trimEnd().split("\n")) {
      const { row } = coldRecord.safeParse(JSON.parse(text)).data ?? {};
      const json = row && Buffer.from(row.event_json);
      if (json) yield { seq: row.seq, json, zstd: null, bytes: json.length };
    }
  }
}
