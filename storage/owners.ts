import type { Database, SqlValue } from "./database.ts";
import { type Row, type RowChange, Table, tablesOf } from "./replica/tables.ts";

// Sorts the rows of a gateway that ran on its own by whose they are, for their move into a cluster.

/** For each table, the rows of `owner`: a session's key, an account's key, a day, or `NULL` for those of none. */
export const OWNED_ROWS: Record<string, string> = {
  pending_history: "message_id IN (SELECT id FROM messages WHERE session_key = owner)",
  messages: "session_key = owner",
  journal: "session_key = owner",
  transcript: "session_key = owner",
  outbox: "session_key IS owner",
  tasks: "session_key = owner",
  told: "session_key = coalesce(owner, '')",
  usage_totals: "day = owner",
  usage_senders: "day = owner",
  legacy_sessions: "iif(key LIKE 'deleted:%', NULL, key) IS owner",
  legacy_entries: "session_key = owner",
  sessions: "key = owner",
  legacy_stores: "owner IS NULL",
  legacy_shared: "owner IS NULL",
  cursors: "channel || '/' || account_id = owner",
  pairing_requests: "owner IS NULL",
  paired_senders: "owner IS NULL",
  blocked_senders: "owner IS NULL",
  owners: "owner IS NULL",
  deletions: "owner IS NULL",
  deletion_marks: "owner IS NULL",
};

/** A gateway never looks rows up this way, so it does not pay for these. */
const INDEXES: Record<string, string> = { outbox: "session_key", pending_history: "message_id", usage_senders: "day" };

/** Reads an owner's rows one at a time, since any of them may hold a file. */
export function rowReader(db: Database): (owner: string | null) => Generator<RowChange> {
  const tables = tablesOf(db);
  for (const [name, column] of Object.entries(INDEXES))
    if (tables.has(name)) db.run(`CREATE INDEX IF NOT EXISTS replica_${name} ON ${name} (${column})`);
  return function* (owner) {
    for (const table of tables.values()) {
      // They go by partition, and `jobRows` reads them.
      if (table.name === "jobs") continue;
      const [keys, test] = [table.keyColumns.join(), OWNED_ROWS[table.name]?.replace("owner", "?")];
      for (const row of db.all<Row>(`SELECT ${keys} FROM ${table.name} WHERE ${test} ORDER BY ${keys}`, owner))
        yield table.read(Object.values<SqlValue>(row));
    }
  };
}

export function* jobRows(db: Database, ids: readonly string[]): Generator<RowChange> {
  const table = new Table(db, "jobs");
  for (const id of ids) yield table.read([id]);
}

/** Every session that has a row in an agent's database. A refused message has a key, but no session. */
export function ownersIn(db: Database): string[] {
  const sql = `SELECT key FROM sessions UNION SELECT session_key FROM messages
               UNION SELECT session_key FROM outbox WHERE session_key NOT NULL`;
  return db.all<{ key: string }>(sql).map(({ key }) => key);
}

/** Each account that has a cursor in the shared database, by its key. */
export function accountsIn(db: Database): string[] {
  return db.all<{ key: string }>("SELECT channel || '/' || account_id AS key FROM cursors").map(({ key }) => key);
}
