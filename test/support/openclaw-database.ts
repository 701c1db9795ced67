import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { onTestFinished } from "vitest";
import { Sqlite } from "../../storage/sqlite.ts";
import { header, T0 } from "./openclaw.ts";

const TABLES = `
  CREATE TABLE session_nodes (session_key TEXT PRIMARY KEY, current_session_id TEXT, entry_json TEXT);
  CREATE TABLE session_windows (
    session_id TEXT PRIMARY KEY, session_key TEXT, created_at INTEGER, updated_at INTEGER, transcript_updated_at INTEGER
  );
  CREATE TABLE transcript_events (
    session_id TEXT, seq INTEGER, event_json TEXT, created_at INTEGER, event_zstd BLOB, event_utf8_bytes INTEGER,
    PRIMARY KEY (session_id, seq)
  );
  CREATE TABLE session_transcript_cold_archives (
    session_id TEXT, archive_name TEXT, archive_sha256 TEXT, raw_bytes INTEGER, archive_blob BLOB
  );
  CREATE TABLE session_pending_inputs (session_key TEXT, state TEXT, consumed_event_id TEXT);
`;

/** A Zstandard frame with one block that is not compressed, so of at most 128 KB. */
export function zstdFrame(text) {
  const bytes = Buffer.from(text);
  const head = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0xa0, 0, 0, 0, 0, 0, 0, 0]);
  head.writeUInt32LE(bytes.length, 5);
  head.writeUIntLE((bytes.length << 3) | 1, 9, 3);
  return Buffer.concat([head, bytes]);
}

export const said = (content, senderId, senderName, more = {}) => ({
  type: "message",
  message: { role: "user", content, __openclaw: { senderId, senderName, transport: { channel: "telegram" }, ...more } },
});

/** An agent's database with the columns that are read. It stays open, so all that is written is in its write-ahead log. */
export function agentDatabase(file, version = 23) {
  mkdirSync(dirname(file), { recursive: true });
  const db = new Sqlite(file);
  onTestFinished(() => db.close());
  db.exec(`PRAGMA journal_mode = WAL; PRAGMA user_version = ${version}; ${TABLES}`);
  const addEvent = db.prepare("INSERT INTO transcript_events VALUES (?, ?, ?, ?, ?, ?)");
  return {
    db,
    /** Adds entries to a session, one a second from `at` on. Those of 1 KB or more are stored as frames. */
    write(key, entries, { sessionId = `s-${key}`, at = T0, row = {} } = {}) {
      let seq = Number(
        db.prepare("SELECT count(*) FROM transcript_events WHERE session_id = ?").pluck().get(sessionId),
      );
      db.prepare("INSERT OR IGNORE INTO session_windows VALUES (?, ?, ?, ?, NULL)").run(sessionId, key, at, at);
      if (seq === 0) addEvent.run(sessionId, seq++, JSON.stringify(header(4)), at, null, null);
      for (const [index, entry] of entries.entries()) {
        const time = at + 1000 * index;
        const place = { id: `e${seq}`, parentId: seq === 1 ? null : `e${seq - 1}`, timestamp: new Date(time) };
        const json = JSON.stringify({ ...place, ...entry });
        const bytes = Buffer.byteLength(json);
        addEvent.run(sessionId, seq++, bytes < 1024 ? json : null, time, bytes < 1024 ? null : zstdFrame(json), bytes);
      }
      const json = JSON.stringify({ sessionId, updatedAt: at + 1000 * entries.length, ...row });
      db.prepare("REPLACE INTO session_nodes VALUES (?, ?, ?)").run(key, sessionId, json);
    },
  };
}
