import { hash } from "node:crypto";
import { unlessDamaged } from "../damage.ts";
import { type Database, fromJson, fromOptionalJson, toOptionalJson } from "../database.ts";

/** Somebody on one channel, and what leads to them from other people's sessions. */
export interface Traces {
  channel: string;
  ids: string[];
  names: string[];
  /** The peers and targets of their direct chats. */
  chats: string[];
  /** The codes of their tasks, which approvers have been sent. */
  tasks: string[];
  /** The idempotency keys of what their turns posted to other chats. */
  postKeys: string[];
  /** The same posts as the model wrote them, since a key goes with its row in the outbox. */
  posts: { at: number; text: string }[];
}

/** The rows that are to go. Without `traces`, it is all those of its one scope. */
export interface Plan {
  /** Unset until the person has been searched for. */
  scopes?: string[];
  traces?: Traces;
}

/** What each gateway has to remove beside the rows. It names nobody. */
export interface Leftovers {
  /** Folders of an inbox, with the files that stay: those whose paths begin with one of `kept`, and newer ones. */
  folders: { agentId: string; folder: string; kept: string[]; until: number }[];
  /** How the names of files at the top of an inbox begin. */
  looseFiles: { agentId: string; start: string }[];
  /** Sends with a file, which an adapter may have on disk. */
  sends: { channel: string; key: string }[];
  /** A digest of each session and name that the console's search has to lose. */
  senders: string[];
  /** Set if only this agent's database can have held anything. */
  agentId?: string;
}

export interface Deletion {
  id: string;
  at: number;
  /** Unset once the rows are gone. */
  plan?: Plan;
  leftovers: Leftovers;
}

/** Says until when something that was deleted is recognised, if a platform brings it again. */
export interface Mark {
  digest: string;
  until: number;
}

/** A gateway of a cluster that has been stopped for longer than this does not learn of a deletion. */
export const REMEMBERED_MS = 90 * 86_400_000;

export const digestOf = (...parts: (string | number)[]): string =>
  hash("sha256", JSON.stringify(parts), "base64url").slice(0, 22);

export const DELETIONS = `
  CREATE TABLE deletions (id TEXT PRIMARY KEY, at INTEGER NOT NULL, plan TEXT, leftovers TEXT NOT NULL) STRICT;
  CREATE TABLE deletion_marks (digest TEXT PRIMARY KEY, at INTEGER NOT NULL, until INTEGER NOT NULL) STRICT, WITHOUT ROWID;
  -- The deletions of which this state directory has no byte left. A cluster does not share it.
  CREATE TABLE wiped (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
`;

type Row = Pick<Deletion, "id" | "at"> & { plan: string | null; leftovers: string };

/** Deletions that are under way or recent. Each is stored before its first row goes, so that a restart can finish it. */
export class Deletions {
  constructor(private readonly db: Database) {}

  save({ id, at, plan, leftovers }: Deletion, marks: Mark[]): void {
    const { db } = this;
    db.run("DELETE FROM deletions WHERE plan IS NULL AND at < ?", at - REMEMBERED_MS);
    db.run("DELETE FROM deletion_marks WHERE until < ?", at);
    db.run("REPLACE INTO deletions VALUES (?, ?, ?, ?)", id, at, toOptionalJson(plan), JSON.stringify(leftovers));
    for (const { digest, until } of marks) db.run("REPLACE INTO deletion_marks VALUES (?, ?, ?)", digest, at, until);
  }

  /** Those that this state directory has work left for, oldest first. */
  unfinished(): Deletion[] {
    const rows = unlessDamaged(() => this.db.all<Row>("SELECT * FROM deletions WHERE id NOT IN wiped ORDER BY at"));
    return (rows ?? []).map((row) => ({
      ...row,
      plan: fromOptionalJson(row.plan),
      leftovers: fromJson(row.leftovers),
    }));
  }

  hasRowsLeft(id: string): boolean {
    return this.db.get("SELECT 1 FROM deletions WHERE id = ? AND plan NOT NULL", id) !== undefined;
  }

  noteWiped(ids: string[]): void {
    this.db.atomically(() => {
      this.db.run("DELETE FROM wiped WHERE id NOT IN (SELECT id FROM deletions)");
      for (const id of ids) this.db.run("INSERT OR IGNORE INTO wiped VALUES (?)", id);
    });
  }

  get hasMarks(): boolean {
    return unlessDamaged(() => this.db.get("SELECT 1 FROM deletion_marks")) !== undefined;
  }

  /** When the thing with this digest was deleted, if that is still known. */
  deletedAt(digest: string, now: number): number | undefined {
    const sql = "SELECT at FROM deletion_marks WHERE digest = ? AND until >= ?";
    return unlessDamaged(() => this.db.get<{ at: number }>(sql, digest, now))?.at;
  }
}
