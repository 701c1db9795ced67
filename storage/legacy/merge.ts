import type { TranscriptEntry } from "../../machines/transcript.ts";
import type { Session } from "../agent/sessions.ts";
import type { AgentStore } from "../agent/store.ts";
import type { Scratch } from "./scratch.ts";

interface Row {
  id: number;
  at: number;
  role: TranscriptEntry["role"];
}

export type Window = Pick<Session, "windowStart" | "summaryId">;

/** Notes the session's entries that no run here wrote, among which are those of earlier imports. */
export function noteImported({ db }: AgentStore, scratch: Scratch, key: string): void {
  const sql = `SELECT id, at, role FROM transcript WHERE session_key = ? AND id > ? AND turn IS NULL ORDER BY id LIMIT 1000`;
  scratch.clearStored();
  for (let rows = db.all<Row>(sql, key, 0); rows.length > 0; rows = db.all<Row>(sql, key, rows.at(-1)?.id ?? 0))
    for (const { id, at, role } of rows) scratch.addStored(id, at, role);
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
  /** The stored entries up to this ID have their places. */
  #passed = 0;

  constructor(
    private readonly store: AgentStore,
    private readonly scratch: Scratch,
    private readonly session: Session,
  ) {
    this.#lastId = store.db.lastId("transcript");
    this.#nextId = this.#lastId + 1;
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
    const id = this.#nextId++;
    const firstKeptId = keptId ?? id;
    const stored = entry.role === "compaction" ? { ...entry, firstKeptId } : entry;
    this.store.transcript.append(this.session.key, { id, at, turn: null, entry: stored });
    this.added++;
    if (entry.role === "compaction") this.#window = { windowStart: firstKeptId, summaryId: id };
    if (entry.role === "reset") this.#window = { windowStart: firstKeptId, summaryId: null };
    return id;
  }

  finish(): Window {
    this.#passWhile(() => true);
    const sql = "UPDATE messages SET entry_id = moved_to(entry_id) WHERE session_key = ? AND entry_id NOT NULL";
    this.store.db.define("moved_to", (id) => this.scratch.movedTo(Number(id)) ?? id);
    if (this.added > 0) this.store.db.run(sql, this.session.key);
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
