import type { Chunk } from "../../machines/chunk.ts";
import type { Database } from "../database.ts";
import { digestOf } from "../shared/deletions.ts";
import type { Job, Jobs } from "./jobs.ts";
import { IS_PENDING, type Messages, type StoredMessage } from "./messages.ts";
import type { Outbox, OutboxEntry } from "./outbox.ts";
import type { Session, Sessions } from "./sessions.ts";
import type { Task, Tasks } from "./tasks.ts";
import type { StoredEntry, Transcript } from "./transcript.ts";

/** Every row of one session that can hold somebody's words, each table in order. */
export interface SessionRows {
  session?: Session;
  messages: StoredMessage[];
  entries: StoredEntry[];
  sends: OutboxEntry[];
  tasks: Task[];
  /** They do not go with the session: a decision removes each one that is to go. */
  jobs: Job[];
  /** The lines of an imported transcript that are no part of the conversation. */
  asides: { id: number; line: string }[];
}

export type RowIds = Record<Exclude<keyof SessionRows, "session" | "jobs">, number[]>;

/** What a deletion does to one session's rows. */
export type ErasedRows = { owner: string | null } & (
  | { extent: "all" }
  | { extent: "some"; ids: RowIds; chunks: { id: number; chunk: Chunk }[] }
  | { extent: "oldEntries"; beforeId: number }
);

interface Tables {
  sessions: Sessions;
  messages: Messages;
  transcript: Transcript;
  outbox: Outbox;
  tasks: Tasks;
  jobs: Jobs;
}

const TABLES: Record<keyof RowIds, string> = {
  messages: "messages",
  entries: "transcript",
  sends: "outbox",
  tasks: "tasks",
  asides: "legacy_entries",
};

/** For each table, the session of a row and the columns in which a person can turn up. */
const SEARCHED = {
  sessions: ["key", "key || coalesce(origin, '') || coalesce(last_route, '')"],
  messages: ["session_key", "message"],
  transcript: ["session_key", "entry"],
  outbox: ["session_key", "address || (CASE kind WHEN 'notice' THEN letter ELSE '' END)"],
  tasks: ["session_key", "content || coalesce(outcome, '')"],
  jobs: ["session_key", "content"],
  legacy_entries: ["session_key", "line"],
} as const;

export type SearchedTable = keyof typeof SEARCHED;
export const SEARCHED_TABLES = Object.keys(SEARCHED) as SearchedTable[];

const IN_LIST = "IN (SELECT value FROM json_each(?))";

/** Stands in `legacy_sessions` for an imported session of which something has been deleted. */
export const deletedImportKey = (key: string): string => `deleted:${digestOf(key)}`;

/** A row that is not JSON can still go with its session. */
function readable<Row>(read: () => Row | undefined): Row[] {
  try {
    const row = read();
    return row === undefined ? [] : [row];
  } catch (error) {
    if (error instanceof SyntaxError) return [];
    throw error;
  }
}

/** Finds and deletes what people have written. */
export class Erasing {
  constructor(
    private readonly db: Database,
    private readonly tables: Tables,
  ) {}

  /** With `null`, they are the sends that belong to no session. */
  rowsOf(owner: string | null): SessionRows {
    const { db, tables } = this;
    const each = <Row>(table: string, read: (id: number) => Row | undefined): Row[] =>
      db
        .all<{ id: number }>(`SELECT id FROM ${table} WHERE session_key IS ? ORDER BY id`, owner)
        .flatMap(({ id }) => readable(() => read(id)));
    const codes = db.all<{ code: string }>("SELECT code FROM tasks WHERE session_key = ? ORDER BY id", owner);
    const jobs = db.all<{ id: string }>("SELECT id FROM jobs WHERE session_key = ? ORDER BY id", owner);
    return {
      session: owner === null ? undefined : readable(() => tables.sessions.get(owner))[0],
      messages: each("messages", (id) => tables.messages.find(id)),
      entries: each("transcript", (id) => tables.transcript.get(id)),
      sends: each("outbox", (id) => tables.outbox.find(id)),
      tasks: codes.flatMap(({ code }) => readable(() => tables.tasks.find(code))),
      jobs: jobs.flatMap(({ id }) => readable(() => tables.jobs.find(id))),
      asides: db.all("SELECT id, line FROM legacy_entries WHERE session_key = ? ORDER BY id", owner),
    };
  }

  /** A refused message has a key, but no session. */
  hasRows(key: string): boolean {
    const sql = `SELECT 1 FROM sessions WHERE key = ? UNION ALL SELECT 1 FROM messages WHERE session_key = ?
                 UNION ALL SELECT 1 FROM jobs WHERE session_key = ? AND maker NOT NULL`;
    return this.db.get(sql, key, key, key) !== undefined;
  }

  /** The sessions in whose next `size` rows one of these texts occurs. `lastId` is where to go on, if anywhere. */
  search(
    table: SearchedTable,
    texts: readonly string[],
    { afterId, size }: { afterId: number; size: number },
  ): { owners: (string | null)[]; lastId?: number } {
    const [owner, text] = SEARCHED[table];
    const slice = `SELECT rowid AS id FROM ${table} WHERE rowid > ? ORDER BY rowid LIMIT ?`;
    const lastId = this.db.get<{ id: number | null }>(`SELECT max(id) AS id FROM (${slice})`, afterId, size)?.id;
    if (typeof lastId !== "number") return { owners: [] };
    const sql = `WITH wanted AS MATERIALIZED (SELECT value FROM json_each(?))
                 SELECT DISTINCT ${owner} AS owner FROM ${table} NOT INDEXED WHERE rowid > ? AND rowid <= ?
                 AND EXISTS (SELECT 1 FROM wanted WHERE instr(${text}, wanted.value))`;
    const rows = this.db.all<{ owner: string | null }>(sql, JSON.stringify(texts), afterId, lastId);
    return { owners: rows.map((row) => row.owner), lastId };
  }

  /** Of the next `size` sessions, those with an entry from before `cutoff`. `lastKey` is where to go on, if anywhere. */
  withOldEntries(afterKey: string, size: number, cutoff: number): { keys: string[]; lastKey?: string } {
    const sql = `SELECT key, (SELECT at FROM transcript WHERE session_key = key ORDER BY id LIMIT 1) AS firstAt
                 FROM sessions WHERE key > ? ORDER BY key LIMIT ?`;
    const rows = this.db.all<{ key: string; firstAt: number | null }>(sql, afterKey, size);
    const keys = rows.flatMap(({ key, firstAt }) => ((firstAt ?? Infinity) < cutoff ? key : []));
    return { keys, lastKey: rows.at(-1)?.key };
  }

  /** A session's first entries, each with whether a run or a person has yet to finish its turn. */
  firstEntries(key: string, limit: number): (Omit<StoredEntry, "entry"> & { role: string; isOpen: number })[] {
    const sql = `SELECT id, at, turn, role, EXISTS (SELECT 1 FROM messages WHERE id = turn AND ${IS_PENDING}) AS isOpen
                 FROM transcript WHERE session_key = ? ORDER BY id LIMIT ?`;
    return this.db.all(sql, key, limit);
  }

  erase(rows: ErasedRows): void {
    const { owner } = rows;
    if (rows.extent === "all") this.#eraseAll(owner);
    else if (rows.extent === "some") this.#eraseSome(owner, rows);
    else {
      this.db.run("DELETE FROM transcript WHERE session_key = ? AND id < ?", owner, rows.beforeId);
      this.db.run("DELETE FROM legacy_entries WHERE session_key = ?", owner);
    }
    // Another import would bring it all back.
    if (owner !== null && this.db.run("DELETE FROM legacy_sessions WHERE key = ?", owner) > 0)
      this.noteDeletedImport(owner);
  }

  noteDeletedImport(key: string): void {
    this.db.run("INSERT OR IGNORE INTO legacy_sessions VALUES (?, '', 0, 0, 0, 0, 0)", deletedImportKey(key));
  }

  /** For the tables that each copy derives for itself. A name goes if it has one of these digests, or no session. */
  forgetSenders(digests: ReadonlySet<string>): void {
    const { db } = this;
    db.define("is_forgotten", (key, name) => Number(digests.has(digestOf(String(key), String(name)))));
    db.atomically(() => {
      const isOrphan = "session_key NOT IN (SELECT key FROM sessions)";
      db.run(`DELETE FROM overheard WHERE ${isOrphan}`);
      db.run(`DELETE FROM senders WHERE ${isOrphan} OR is_forgotten(session_key, iif(name = '', username, name))`);
    });
  }

  #eraseAll(owner: string | null): void {
    const { db } = this;
    db.run("DELETE FROM pending_history WHERE message_id IN (SELECT id FROM messages WHERE session_key = ?)", owner);
    for (const table of ["messages", "transcript", "tasks", "legacy_entries", "journal", "told"])
      db.run(`DELETE FROM ${table} WHERE session_key = ?`, owner);
    // A draft's row holds no text, and goes once the draft has been taken out of its chat.
    db.run("DELETE FROM outbox WHERE session_key = ? AND kind <> 'draft'", owner);
    db.run("DELETE FROM sessions WHERE key = ?", owner);
  }

  #eraseSome(owner: string | null, { ids, chunks }: Extract<ErasedRows, { extent: "some" }>): void {
    const { db } = this;
    db.run(`DELETE FROM pending_history WHERE message_id ${IN_LIST}`, JSON.stringify(ids.messages));
    for (const [name, table] of Object.entries(TABLES) as [keyof RowIds, string][])
      db.run(`DELETE FROM ${table} WHERE id ${IN_LIST} AND +session_key IS ?`, JSON.stringify(ids[name]), owner);
    for (const { id, chunk } of chunks)
      db.run("UPDATE outbox SET letter = ? WHERE id = ? AND session_key IS ?", JSON.stringify(chunk), id, owner);
    // Events name their senders.
    db.run("DELETE FROM journal WHERE session_key = ?", owner);
  }
}
