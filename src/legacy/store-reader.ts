import { statSync } from "node:fs";
import { basename, dirname, join, resolve, win32 } from "node:path";
import { jsonIn } from "../../channels/json.ts";
import { AGENT_LAYOUT, AgentDatabase } from "../../storage/legacy/agent-database.ts";
import { readCopy, UnknownSchemaError } from "../../storage/legacy/database-copy.ts";
import type { LegacySession, LegacyTranscript } from "../../storage/legacy/imports.ts";
import { jsonLines, type Line } from "../../storage/legacy/lines.ts";
import { readStoreFile } from "../../storage/legacy/store-file.ts";
import { FIRST_WITH_SESSIONS } from "../../storage/legacy/versions.ts";
import { blockOf } from "../config/key-path.ts";
import { fingerprintOf, isDatabase, type LegacyStore, obstacleTo } from "./discovery.ts";
import { counted } from "./report.ts";
import type { LegacyRow } from "./row.ts";

const ARCHIVE = /\.(?:reset|deleted|bak)\.\d/;

/** A session's row, under the key that the store has for it. */
export interface StoredRow extends LegacyRow {
  written: string;
  sessionId: string;
}

/** What differs between a `sessions.json` and a database. */
export interface StoreReader {
  /** As of what is read. */
  fingerprint: string;
  readRows(onRow: (key: string, row: unknown) => void, onProgress: (fraction: number) => void): Promise<void>;
  /** What cannot be had of a session is added to `losses`. */
  transcriptsOf(row: StoredRow, losses: string[]): Pick<LegacySession, "current" | "ended">;
  lines(transcript: LegacyTranscript): AsyncIterable<Line>;
}

function transcriptFile(store: LegacyStore, row: StoredRow, losses: string[]): LegacyTranscript {
  const dir = dirname(store.file);
  const { sessionId, sessionFile, written } = row;
  const topic = /:(?:topic|thread):([^:]+)$/.exec(written.trim())?.[1];
  const candidates = [
    // The path is absolute, so in a state directory that has been moved, perhaps from Windows, only its name holds.
    ...(sessionFile ? [resolve(dir, sessionFile), join(dir, win32.basename(sessionFile))] : []),
    ...(topic ? [join(dir, `${sessionId}-topic-${encodeURIComponent(topic)}.jsonl`)] : []),
    join(dir, `${sessionId}.jsonl`),
  ].filter((file) => file.endsWith(".jsonl") && !ARCHIVE.test(win32.basename(file)));
  const file = candidates.find((candidate) => obstacleTo(candidate, store.root) === undefined);
  if (file) return { sessionId, name: file, bytes: statSync(file).size };
  for (const candidate of new Set(candidates)) {
    const obstacle = obstacleTo(candidate, store.root);
    if (obstacle !== "absent") losses.push(`its transcript ${candidate} ${obstacle}, so it is ignored`);
  }
  return { sessionId, name: sessionId, bytes: 0 };
}

function fileReader(store: LegacyStore): StoreReader {
  return {
    fingerprint: fingerprintOf(store),
    readRows: (onRow, onProgress) => readStoreFile(store.file, onRow, onProgress),
    transcriptsOf: (row, losses) => ({ current: transcriptFile(store, row, losses), ended: [] }),
    lines: ({ name, bytes }) => jsonLines(name, bytes),
  };
}

function databaseReader(database: AgentDatabase, fingerprint: string): StoreReader {
  return {
    fingerprint,
    async readRows(onRow, onProgress) {
      for await (const { key, sessionId, json, fraction } of database.rows()) {
        // The history does not need the rest of a row.
        onRow(key, { ...blockOf(jsonIn(json)), sessionId });
        onProgress(fraction);
      }
    },
    transcriptsOf({ written, sessionId, status }, losses) {
      const waiting = database.waiting(written);
      if (waiting > 0) losses.push(`OpenClaw had taken ${counted(waiting, "message")} and not begun to answer`);
      if (status === "running") losses.push("OpenClaw stopped while it was answering, and that answer is not finished");
      return database.transcripts(written, sessionId);
    },
    lines: ({ sessionId }) => database.lines(sessionId),
  };
}

/** A database is read from a copy under `copyDir`. One that is too old to hold sessions has no rows. */
export async function readStore(
  store: LegacyStore,
  copyDir: string,
  read: (reader: StoreReader) => Promise<void>,
): Promise<void> {
  if (!isDatabase(store.file)) return read(fileReader(store));
  const dir = dirname(store.file);
  const coldDir = join(basename(dir) === "agent" ? join(dir, "..", "sessions") : dir, "cold");
  try {
    await readCopy({ file: store.file, layout: AGENT_LAYOUT, dir: copyDir }, (db, fingerprint) =>
      read(databaseReader(new AgentDatabase(db, coldDir), fingerprint)),
    );
  } catch (error) {
    if (!(error instanceof UnknownSchemaError && error.version < FIRST_WITH_SESSIONS)) throw error;
    await read({ ...fileReader(store), readRows: () => Promise.resolve() });
  }
}
