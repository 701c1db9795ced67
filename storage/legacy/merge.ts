import type { TranscriptEntry } from "../../machines/transcript.ts";
import type { Session } from "../agent/sessions.ts";
import type { AgentStore } from "../agent/store.ts";
import type { StoredEntry } from "../agent/transcript.ts";
import type { Scratch } from "./scratch.ts";

interface Row {
  id: number;
  at: number;
  role: TranscriptEntry["role"];
}

export type Window = Pick<Session, "windowStart" | "summaryId">;

/** The rows that name a transcript's entry, apart from the transcript's own and the session's window. */
const MOVE_REFERENCES = [
  "UPDATE messages SET entry_id = moved_to(entry_id) WHERE session_key = ? AND entry_id NOT NULL",
  `UPDATE outbox SET call_key = CAST(moved_to(CAST(call_key AS INTEGER)) AS INTEGER) || substr(call_key, instr(call_key, '/'))
   WHERE session_key = ? AND call_key GLOB '[0-9]*/*'`,
  `UPDATE tasks SET content = json_set(content, '$.entries',
     json((SELECT json_group_array(CAST(moved_to(value) AS INTEGER)) FROM json_each(content, '$.entries'))))
   WHERE session_key = ? AND kind = 'review'`,
];

const UNDER_WAY =
  "has an unfinished turn here, which is older than OpenClaw's last messages. Its history is imported at the first start after that turn has ended";

/** Notes the session's entries that no run here wrote, among which are those of earlier imports. */
export function noteImported({ db }: AgentStore, scratch: Scratch, key: string): void {
  const sql = `SELECT id, at, role FROM transcript WHERE session_key = ? AND id > ? AND turn IS NULL ORDER BY id LIMIT 1000`;
  scratch.clearStored();
  for (let rows = db.all<Row>(sql, key, 0); rows.length > 0; rows = db.all<Row>(sql, key, rows.at(-1)?.id ?? 0))
    for (const { id, at, role } of rows) scratch.addStored(id, at, role);
}

/** Returns the window that the entry begins, if it is a reset or compaction. That keeps from `keptId`, or else from itself. */
export function appendImported(
  { transcript }: AgentStore,
  key: string,
  { id, at, entry }: Omit<StoredEntry, "turn">,
  keptId = id,
): Window | undefined {
  const isSummary = entry.role === "compaction";
  transcript.append(key, { id, at, turn: null, entry: isSummary ? { ...entry, firstKeptId: keptId } : entry });
  return isSummary || entry.role === "reset" ? { windowStart: keptId, summaryId: isSummary ? id : null } : undefined;
}

/**
 * Puts entries among those of a session that has been used here, in order of time. A transcript is in the order of its
 * IDs, so each entry after the first new one moves to a new ID. The last reset or compaction then sets the window.
 */
export class Merge {
  added = 0;
  #window: Window;
  #nextId: number;
  readonly #lastId: number;
  /** The first entry of a turn that has not ended. Its run goes on from the transcript's end, so nothing may follow it. */
  readonly #openId: number;
  /** The stored entries up to this ID have their places. */
  #passed = 0;

  constructor(
    private readonly store: AgentStore,
    private readonly scratch: Scratch,
    private readonly session: Session,
  ) {
    this.#lastId = store.db.lastId("transcript");
    this.#nextId = this.#lastId + 1;
    this.#openId = store.messages.pending(session.key).reduce((id, one) => Math.min(id, one.entryId ?? id), Infinity);
    this.#window = { windowStart: session.windowStart, summaryId: session.summaryId };
    noteImported(store, scratch, session.key);
  }

  /** The ID of the entry, if an earlier import stored it. */
  find(at: number, { role }: TranscriptEntry): number | undefined {
    const id = this.scratch.takeStored(at, role);
    if (id === undefined) return undefined;
    this.#passWhile((row) => row.id <= id);
    return this.scratch.movedTo(id) ?? id;
  }

  /** Returns the entry's ID. A reset or compaction keeps from `keptId`, or else from itself. */
  add(at: number, entry: TranscriptEntry, keptId?: number): number {
    this.#passWhile((row) => row.at <= at);
    if (this.#passed >= this.#openId) throw new Error(UNDER_WAY);
    const id = this.#nextId++;
    this.#window = appendImported(this.store, this.session.key, { id, at, entry }, keptId) ?? this.#window;
    this.added++;
    return id;
  }

  finish(): Window {
    this.#passWhile(() => true);
    this.store.db.define("moved_to", (id) => this.scratch.movedTo(Number(id)) ?? id);
    if (this.added > 0) for (const sql of MOVE_REFERENCES) this.store.db.run(sql, this.session.key);
    return this.#window;
  }

  #passWhile(comesFirst: (row: Row) => boolean): void {
    const sql = "SELECT id, at, role FROM transcript WHERE session_key = ? AND id > ? AND id <= ? ORDER BY id LIMIT 1";
    for (;;) {
      const row = this.store.db.get<Row>(sql, this.session.key, this.#passed, this.#lastId);
      if (!row || !comesFirst(row)) return;
      this.#passed = row.id;
      if (this.added > 0) this.#move(row);
    }
  }

  #move({ id: oldId, role }: Row): void {
    const { db, transcript } = this.store;
    const id = this.#nextId++;
    const sql = "INSERT INTO transcript SELECT ?, session_key, at, turn, role, entry FROM transcript WHERE id = ?";
    // Unlike an update of the ID, an insert advances the table's sequence.
    db.run(sql, id, oldId);
    db.run("UPDATE entry_files SET entry_id = ? WHERE entry_id = ?", id, oldId);
    db.run("DELETE FROM transcript WHERE id = ?", oldId);
    this.scratch.addMove(oldId, id);
    if (role === "reset") this.#window = { windowStart: id, summaryId: null };
    const entry = role === "compaction" ? transcript.get(id)?.entry : undefined;
    if (entry?.role !== "compaction") return;
    const firstKeptId = this.#placeOfKept(entry.firstKeptId);
    transcript.complete(this.session.key, id, { ...entry, firstKeptId });
    this.#window = { windowStart: firstKeptId, summaryId: id };
  }

  /** A compaction that kept nothing names an ID that need not be an entry's, so this goes by the next one that is. */
  #placeOfKept(oldId: number): number {
    const sql = "SELECT id FROM transcript WHERE session_key = ? AND id >= ? AND id <= ? ORDER BY id LIMIT 1";
    const unmoved = this.store.db.get<{ id: number }>(sql, this.session.key, oldId, this.#passed)?.id;
    return unmoved ?? this.scratch.firstMovedFrom(oldId) ?? oldId;
  }
}
