import type { Database, Schema } from "../database.ts";
import { Files } from "./files.ts";

const INITIAL = `
  CREATE TABLE sessions (
    key                 TEXT PRIMARY KEY,
    state               TEXT NOT NULL DEFAULT 'idle',
    snapshot            TEXT,
    snapshot_version    INTEGER,
    snapshot_checksum   INTEGER,
    started_at          INTEGER NOT NULL,
    last_interaction_at INTEGER NOT NULL,
    origin              TEXT,
    last_route          TEXT,
    overrides           TEXT NOT NULL DEFAULT '{}',
    -- The model sees the entries from window_start on, after the summary in entry summary_id.
    window_start        INTEGER NOT NULL DEFAULT 0,
    summary_id          INTEGER,
    window_turns        INTEGER NOT NULL DEFAULT 0,
    input_tokens        INTEGER NOT NULL DEFAULT 0,
    output_tokens       INTEGER NOT NULL DEFAULT 0,
    context_tokens      INTEGER NOT NULL DEFAULT 0,
    compaction_count    INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE INDEX sessions_unfinished ON sessions (key) WHERE state <> 'idle';
  CREATE INDEX sessions_recent ON sessions (last_interaction_at, key);

  -- AUTOINCREMENT throughout: snapshots and other rows hold these IDs, so a deleted one must never come back.
  CREATE TABLE messages (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    session_key TEXT NOT NULL,
    source      TEXT NOT NULL,
    platform_id TEXT,
    received_at INTEGER NOT NULL,
    message     TEXT NOT NULL,
    prompt      TEXT,
    fate        TEXT NOT NULL,
    joined      INTEGER,
    timeline    TEXT NOT NULL,
    entry_id    INTEGER,
    waits_for   TEXT
  ) STRICT;
  CREATE INDEX messages_dedupe ON messages (platform_id, source);
  CREATE INDEX messages_by_session ON messages (session_key);
  CREATE INDEX messages_pending ON messages (session_key)
    WHERE fate IN ('received', 'debouncing', 'queued', 'running', 'replying');
  CREATE INDEX messages_held ON messages (id) WHERE waits_for IS NOT NULL;

  CREATE TABLE pending_history (
    source     TEXT NOT NULL,
    message_id INTEGER NOT NULL,
    PRIMARY KEY (source, message_id)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE journal (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    session_key TEXT NOT NULL,
    version     INTEGER NOT NULL,
    event       TEXT NOT NULL,
    -- The snapshot before the event, whenever the session was idle: a replay can start at any of these.
    checkpoint  TEXT
  ) STRICT;
  CREATE INDEX journal_by_session ON journal (session_key);

  CREATE TABLE transcript (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    session_key TEXT NOT NULL,
    at          INTEGER NOT NULL,
    turn        INTEGER,
    role        TEXT NOT NULL,
    entry       TEXT NOT NULL
  ) STRICT;
  CREATE INDEX transcript_by_session ON transcript (session_key, id, role);

  CREATE TABLE outbox (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    session_key TEXT,
    turn        INTEGER,
    kind        TEXT NOT NULL,
    call_key    TEXT,
    address     TEXT NOT NULL,
    letter      TEXT NOT NULL,
    status      TEXT NOT NULL,
    uncertain   INTEGER NOT NULL DEFAULT 0,
    created_at  INTEGER NOT NULL,
    settled_at  INTEGER,
    platform_id TEXT,
    error       TEXT
  ) STRICT;
  CREATE INDEX outbox_unsent ON outbox (id) WHERE status IN ('pending', 'sending');
  CREATE INDEX outbox_by_turn ON outbox (turn);

  -- What was imported from OpenClaw, so that it is never imported twice.
  CREATE TABLE legacy_stores (file TEXT PRIMARY KEY, fingerprint TEXT NOT NULL) STRICT, WITHOUT ROWID;
  CREATE TABLE legacy_sessions (
    key            TEXT PRIMARY KEY,
    session_id     TEXT NOT NULL,
    updated_at     INTEGER NOT NULL,
    bytes          INTEGER NOT NULL,
    -- Its rows in transcript and in legacy_entries.
    first_id       INTEGER NOT NULL,
    last_id        INTEGER NOT NULL,
    first_aside_id INTEGER NOT NULL
  ) STRICT, WITHOUT ROWID;

  -- The lines of imported transcripts that are not part of the conversation, as they were written.
  CREATE TABLE legacy_entries (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    session_key TEXT NOT NULL,
    line        TEXT NOT NULL
  ) STRICT;
  CREATE INDEX legacy_entries_by_session ON legacy_entries (session_key);
`;

const FILES = [
  "CREATE TABLE files (digest TEXT PRIMARY KEY, bytes BLOB NOT NULL) STRICT",
  `CREATE TABLE entry_files (
     entry_id INTEGER NOT NULL,
     digest   TEXT NOT NULL,
     PRIMARY KEY (entry_id, digest)
   ) STRICT, WITHOUT ROWID`,
  "CREATE INDEX entry_files_by_digest ON entry_files (digest)",
  `CREATE TRIGGER entry_deleted AFTER DELETE ON transcript
   BEGIN DELETE FROM entry_files WHERE entry_id = OLD.id; END`,
  `CREATE TRIGGER file_released AFTER DELETE ON entry_files
   WHEN NOT EXISTS (SELECT 1 FROM entry_files WHERE digest = OLD.digest)
   BEGIN DELETE FROM files WHERE digest = OLD.digest; END`,
];

/** In format 1 an entry's files are base64 in its row. They move one row at a time, since all might not fit in memory. */
function moveFilesOut(db: Database): void {
  for (const statement of FILES) db.run(statement);
  // The write-ahead log grows by all that is moved, and would keep that size until the gateway stops.
  db.get("PRAGMA journal_size_limit = 67108864");
  const files = new Files(db);
  const sql = `SELECT id, entry FROM transcript
               WHERE id > ? AND role IN ('user', 'toolResult') AND instr(entry, '"data":') ORDER BY id LIMIT 1`;
  const rowAfter = (id: number): { id: number; entry: string } | undefined => db.get(sql, id);
  for (let row = rowAfter(-1); row; row = rowAfter(row.id))
    db.run("UPDATE transcript SET entry = ? WHERE id = ?", files.moveOut(row.id, row.entry), row.id);
}

const TASKS = `
  -- What waits for a person, and what they decided: approvals, drafts and takeovers.
  CREATE TABLE tasks (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    code        TEXT NOT NULL,
    session_key TEXT NOT NULL,
    kind        TEXT NOT NULL,
    created_at  INTEGER NOT NULL,
    content     TEXT NOT NULL,
    outcome     TEXT
  ) STRICT;
  CREATE INDEX tasks_by_code ON tasks (code);
  CREATE INDEX tasks_by_session ON tasks (session_key);
  CREATE INDEX tasks_open ON tasks (kind, id) WHERE outcome IS NULL;

  -- The sessions that only wait for a person, so that a start finds their deadlines without reading their rows.
  CREATE INDEX sessions_resting ON sessions (key, snapshot -> '$.context.deadlines')
    WHERE state IN ('awaitingApproval', 'awaitingReview', 'takenOver') AND json_valid(snapshot)
    AND instr(snapshot, '"unheard":') = 0;
`;

// These conditions search the JSON as text, since parsing a damaged row would fail. A quote in a value is escaped, so
// nothing that a sender wrote can match. For `fate IN (…)`, SQLite would build a table at every write of a message.
const UNANSWERED = `
  CREATE INDEX messages_unanswered ON messages (fate, received_at)
    WHERE instr('refused failed set_aside dropped withheld stopped', fate) > 0 AND joined IS NULL
      AND instr(message, '"revised":"deleted"') = 0
      AND (fate <> 'refused' OR instr(message, '"about":{') + instr(timeline, '"it is the bot''s own message"') = 0);
  CREATE INDEX messages_waiting ON messages (received_at)
    WHERE instr('failed set_aside dropped', fate) > 0 AND joined IS NULL
      AND instr(message, '"revised":"deleted"') = 0 AND instr(timeline, '"dismissed":true}]') = 0
      AND (fate <> 'dropped' OR entry_id IS NULL AND instr(timeline, '"retryable":true') > 0);
  CREATE INDEX outbox_failed ON outbox (created_at) WHERE status = 'failed' AND kind <> 'aside';
`;

const namesIn = (row: string): string =>
  ["name", "username"].map((field) => `coalesce(substr(${row}.message ->> '$.sender.${field}', 1, 100), '')`).join();
const isNamed = (row: string): string => `${row}.fate NOT IN ('refused', 'duplicate') AND json_valid(${row}.message)
  AND coalesce(${row}.message ->> '$.sender.name', ${row}.message ->> '$.sender.username') NOT NULL`;

// Triggers keep these, as they would an index, so a cluster's copy has them without their being shared. A sender who is
// known already costs one look-up and no write.
const FINDING_SESSIONS = `
  -- Everyone who has been admitted to a session, under each name that they had.
  CREATE TABLE senders (
    session_key TEXT NOT NULL,
    name        TEXT NOT NULL,
    username    TEXT NOT NULL,
    PRIMARY KEY (session_key, name, username)
  ) STRICT, WITHOUT ROWID;
  INSERT OR IGNORE INTO senders SELECT session_key, ${namesIn("messages")} FROM messages WHERE ${isNamed("messages")};
  CREATE TRIGGER sender_seen AFTER INSERT ON messages WHEN ${isNamed("NEW")}
  BEGIN INSERT INTO senders VALUES (NEW.session_key, ${namesIn("NEW")}) ON CONFLICT DO NOTHING; END;

  -- A room's last message that did not address the bot. It is no interaction, and so puts off no reset.
  CREATE TABLE overheard (session_key TEXT PRIMARY KEY, at INTEGER NOT NULL) STRICT, WITHOUT ROWID;
  CREATE INDEX overheard_recent ON overheard (at, session_key);
  INSERT INTO overheard
    SELECT session_key, max(received_at) FROM messages WHERE instr(prompt, '"kind":"unaddressed"') GROUP BY session_key;
  CREATE TRIGGER chatter_heard AFTER INSERT ON messages WHEN instr(NEW.prompt, '"kind":"unaddressed"')
  BEGIN
    INSERT INTO overheard VALUES (NEW.session_key, NEW.received_at) ON CONFLICT DO UPDATE SET at = max(at, excluded.at);
  END;
`;

const CALLS = `day TEXT NOT NULL, model TEXT NOT NULL, shard INTEGER NOT NULL,
  calls INTEGER NOT NULL, failed INTEGER NOT NULL, estimated INTEGER NOT NULL, unpriced INTEGER NOT NULL,
  input INTEGER NOT NULL, output INTEGER NOT NULL, cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL,
  cost REAL NOT NULL`;

// The totals are kept apart so that an agent's budget reads a few rows, and so that they outlast a forgotten sender.
const USAGE = `
  CREATE TABLE usage_totals (${CALLS}, PRIMARY KEY (day, model, shard)) STRICT, WITHOUT ROWID;
  CREATE TABLE usage_senders (sender TEXT NOT NULL, ${CALLS}, PRIMARY KEY (sender, day, model, shard))
    STRICT, WITHOUT ROWID;

  -- The notices about budgets that have been given, so that none is given twice.
  CREATE TABLE told (
    session_key TEXT NOT NULL,
    subject     TEXT NOT NULL,
    until       INTEGER NOT NULL,
    PRIMARY KEY (session_key, subject)
  ) STRICT, WITHOUT ROWID;
`;

const JOBS = `
  -- The columns beside content repeat what is looked up in it.
  CREATE TABLE jobs (
    id          TEXT PRIMARY KEY,
    session_key TEXT NOT NULL,
    name        TEXT NOT NULL,
    maker       TEXT,
    next_at     INTEGER,
    planned_at  INTEGER,
    running     INTEGER,
    content     TEXT NOT NULL
  ) STRICT;
  CREATE INDEX jobs_due ON jobs (next_at, session_key, running) WHERE next_at NOT NULL AND running IS NULL;
  CREATE INDEX jobs_by_session ON jobs (session_key, next_at);
  CREATE INDEX jobs_running ON jobs (session_key) WHERE running NOT NULL;
  CREATE INDEX jobs_planned ON jobs (planned_at) WHERE planned_at NOT NULL;
  CREATE INDEX jobs_by_maker ON jobs (maker) WHERE maker NOT NULL;
  CREATE INDEX jobs_unwell ON jobs (id) WHERE next_at IS NULL OR instr(content, '"failures":0') = 0;

  -- Finds an operator's send by its idempotency key.
  CREATE INDEX outbox_by_key ON outbox (call_key) WHERE session_key IS NULL AND call_key NOT NULL;
`;

/** Today's queries read this format too, but for the console's, so a command that only reads needs no upgrade first. */
export const OLDEST_READABLE_FORMAT = 1;

export const agentSchema: Schema = {
  applicationId: 0x43525f41,
  migrations: [INITIAL, moveFilesOut, TASKS, UNANSWERED, FINDING_SESSIONS, USAGE, JOBS],
};
