import type { Address, Peer } from "../../machines/message.ts";
import type { Json } from "../../machines/transcript.ts";
import { type Database, fromJson, fromOptionalJson, toOptionalJson } from "../database.ts";
import type { Trigger } from "./messages.ts";

/** A conversation, as people know it and as it is reached. */
export interface Chat {
  /** Its `chatKey`. */
  key: string;
  address: Address;
  peer: Peer;
  label?: string;
}

interface Common {
  id: number;
  /** What people call it by. It is random, so that a slip of the finger names no other task. */
  code: string;
  sessionKey: string;
  createdAt: number;
  /** The message that led to it. */
  messageId: number;
  chat: Chat;
  sender?: { id: string; name?: string };
  outcome?: TaskOutcome;
}

export interface Approval extends Common {
  kind: "approval";
  tool: string;
  callId: string;
  arguments: Json;
  expiresAt: number;
  /** What began the turn, if nobody typed it. */
  trigger?: Pick<Trigger, "kind" | "name">;
}

/** A reply that is held until a person has seen it. */
export interface Review extends Common {
  kind: "review";
  text: string;
  /** The names of its files. */
  files: string[];
  /** Where it goes. The message tool may send elsewhere than to `chat`. */
  address: Address;
  /** Its entries in the outbox. */
  sends: number[];
  /** The transcript entries that hold it, if it is a final. */
  entries: number[];
}

export interface TakeoverTask extends Common {
  kind: "takeover";
  /** How long it lasts from its start, or from when its person last acted. 0 is for ever. */
  lapseMs: number;
  renewedAt?: number;
  /** Why the model asked for a person, if it did. */
  reason?: string;
  /** Who has it. Unset while a handoff waits for somebody. */
  takenBy?: string;
  hasReplied?: true;
}

export type Task = Approval | Review | TakeoverTask;
export type TaskOf<Kind extends Task["kind"]> = Extract<Task, { kind: Kind }>;

/** Who answered, and in which words. */
export interface Answer {
  by: string;
  reason?: string;
  /** What a reviewer sent in place of a reply. */
  text?: string;
  /** The chat message that gave the answer, by which a redelivery is known. */
  via?: string;
}

export interface TaskOutcome extends Partial<Answer> {
  status: "approved" | "denied" | "expired" | "withdrawn" | "sent" | "edited" | "discarded" | "released" | "lapsed";
  at: number;
}

type Row = Pick<Task, "id" | "code" | "sessionKey" | "kind" | "createdAt"> & {
  content: string;
  outcome: string | null;
};

const SELECT = "SELECT id, code, session_key AS sessionKey, kind, created_at AS createdAt, content, outcome FROM tasks";
const IS_OPEN = "outcome IS NULL AND kind = ? AND coalesce(content ->> 'expiresAt' > ?, TRUE)";

function toTask({ content, outcome, ...row }: Row): Task {
  return { ...row, ...fromJson<object>(content), outcome: fromOptionalJson(outcome) } as Task;
}

/** What waits for a person, and what they decided. */
export class Tasks {
  constructor(private readonly db: Database) {}

  save({ id, code, sessionKey, kind, createdAt, outcome, ...content }: Task): void {
    const sql = `INSERT INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?)
                 ON CONFLICT (id) DO UPDATE SET content = excluded.content, outcome = excluded.outcome`;
    this.db.run(sql, id, code, sessionKey, kind, createdAt, JSON.stringify(content), toOptionalJson(outcome));
  }

  /** A database that no gateway has opened since its upgrade has no such table. */
  get exist(): boolean {
    return this.db.get("SELECT 1 FROM sqlite_schema WHERE name = 'tasks'") !== undefined;
  }

  find(code: string): Task | undefined {
    const row = this.db.get<Row>(`${SELECT} WHERE code = ?`, code);
    return row && toTask(row);
  }

  /** Those that can still be answered, oldest first. */
  open<Kind extends Task["kind"]>(kind: Kind, now: number, limit: number): TaskOf<Kind>[] {
    const sql = `${SELECT} INDEXED BY tasks_open WHERE ${IS_OPEN} ORDER BY id LIMIT ?`;
    return this.db.all<Row>(sql, kind, now, limit).map(toTask) as TaskOf<Kind>[];
  }

  /** Read from the index alone, so it counts one that has expired until its alarm has rung. */
  countOpen(kind: Task["kind"]): number {
    const sql = "SELECT count(*) AS count FROM tasks INDEXED BY tasks_open WHERE outcome IS NULL AND kind = ?";
    return this.db.get<{ count: number }>(sql, kind)?.count ?? 0;
  }

  /** The takeovers in which the last word is a request. Only their sessions' snapshots say. */
  owedTakeovers(): string[] {
    const sql = `SELECT value ->> 'task' AS code
                 FROM sessions, json_each(iif(json_valid(snapshot), snapshot, NULL), '$.context.takeovers')
                 WHERE sessions.key IN (SELECT session_key FROM tasks INDEXED BY tasks_open WHERE outcome IS NULL AND kind = 'takeover')
                 AND value ->> 'isOwed'`;
    return this.db.all<{ code: string }>(sql).map(({ code }) => code);
  }

  openKinds(): Pick<Task, "kind" | "sessionKey">[] {
    return this.db.all("SELECT kind, session_key AS sessionKey FROM tasks INDEXED BY tasks_open WHERE outcome IS NULL");
  }

  openOf(sessionKey: string): Task[] {
    const sql = `${SELECT} INDEXED BY tasks_by_session WHERE session_key = ? AND outcome IS NULL ORDER BY id`;
    return this.db.all<Row>(sql, sessionKey).map(toTask);
  }

  /** Answered ones too, the newest first. */
  newest<Kind extends Task["kind"]>(kind: Kind, limit: number): TaskOf<Kind>[] {
    return this.db
      .all<Row>(`${SELECT} WHERE kind = ? ORDER BY id DESC LIMIT ?`, kind, limit)
      .map(toTask) as TaskOf<Kind>[];
  }
}
