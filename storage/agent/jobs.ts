import type { FinalFate, Reason } from "../../machines/fate.ts";
import type { Address, EventBase } from "../../machines/message.ts";
import type { ThinkingLevel } from "../../machines/settings.ts";
import { type Database, fromJson } from "../database.ts";

export type Schedule =
  | { kind: "at"; at: number }
  /** Its occurrences are whole intervals from `anchor`. */
  | { kind: "every"; everyMs: number; anchor: number }
  | { kind: "cron"; expression: string; timeZone: string };

/** How an occurrence ended. One that was `skipped` started no turn. */
export interface JobRun extends Reason {
  at: number;
  fate: FinalFate | "skipped";
  messageId?: number;
}

/** A turn that is to start by the clock. It is a row of the session that it runs in, so one decision changes both. */
export interface Job {
  id: string;
  sessionKey: string;
  /** An operator makes a `job`, a sender a `reminder`, and the config a `heartbeat`. */
  kind: "job" | "reminder" | "heartbeat";
  name: string;
  /** What the model is asked. A heartbeat's is in the config. */
  message: string;
  schedule: Schedule;
  /** Where the answer goes. `last` is the last route at the time of each run. */
  delivery: Address | "last" | "none";
  /** Who set a reminder, and in which conversation. Its turns have their rights, and count against their budget. */
  maker?: Omit<EventBase, "id" | "sentAt">;
  /** Each run begins with an empty context. */
  isFresh?: true;
  /** It stays after its only run. */
  isKept?: true;
  model?: string;
  thinking?: ThinkingLevel;
  timeoutMs?: number;
  /** The most that its turns may use, as in a policy's `allow`. Only a job from OpenClaw has such a list. */
  tools?: string[];
  createdAt: number;
  /** Null while it is disabled, and once it has no occurrence left. */
  nextAt: number | null;
  /** What the clock said when `nextAt` was worked out. A time in the future shows that it has been set back since. */
  plannedAt: number;
  /** The newest occurrence that was started or skipped. */
  lastDueAt?: number;
  running?: { messageId: number; since: number; isManual?: true };
  last?: JobRun;
  /** Failed runs in a row. */
  failures: number;
  /** Why it is disabled, if it is. */
  disabled?: string;
}

export interface JobQuery {
  sessionKey?: string;
  /** As `makerKey` spells it. */
  maker?: string;
  name?: string;
  limit?: number;
}

/** A reminder and who set it. `key` and `row` are its place in their order. */
export interface MakerRow extends Required<Pick<Job, "id" | "sessionKey" | "maker">> {
  key: string;
  row: number;
}

export const makerKey = ({ channel, sender }: Pick<EventBase, "channel" | "sender">): string =>
  `${channel}:${sender.id}`;

/** No other job's ID begins so. */
export const HEARTBEAT_ID = "heartbeat-";

const DUE = "jobs INDEXED BY jobs_due WHERE next_at NOT NULL AND running IS NULL";
const RUNNING = "jobs INDEXED BY jobs_running WHERE running NOT NULL";

function whereOf({ sessionKey, maker, name }: JobQuery): [sql: string, values: string[]] {
  const tests = Object.entries({ "session_key = ?": sessionKey, "maker = ?": maker, "name = ?": name }).filter(
    (test): test is [string, string] => test[1] !== undefined,
  );
  return [tests.map(([test]) => test).join(" AND ") || "TRUE", tests.map(([, value]) => value)];
}

/** Jobs, reminders and heartbeats. The scheduler reads only indexes until one is due. */
export class Jobs {
  constructor(private readonly db: Database) {}

  save(job: Job): void {
    const { id, sessionKey, name, maker, schedule, nextAt, plannedAt, running } = job;
    const sql = `INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
                 SET (name, next_at, planned_at, running, content) =
                   (excluded.name, excluded.next_at, excluded.planned_at, excluded.running, excluded.content)`;
    const state = [nextAt, nextAt === null || schedule.kind === "at" ? null : plannedAt, running?.messageId ?? null];
    this.db.run(sql, id, sessionKey, name, maker ? makerKey(maker) : null, ...state, JSON.stringify(job));
  }

  remove(sessionKey: string, id: string): void {
    this.db.run("DELETE FROM jobs WHERE id = ? AND session_key = ?", id, sessionKey);
  }

  find(id: string): Job | undefined {
    return this.#all("jobs WHERE id = ?", id)[0];
  }

  /** The next to run first, and last those that will not. */
  list(query: JobQuery = {}): Job[] {
    const [where, values] = whereOf(query);
    const page = `SELECT rowid FROM jobs WHERE ${where} ORDER BY next_at NULLS LAST, id LIMIT ?`;
    return this.#all(`jobs WHERE rowid IN (${page}) ORDER BY next_at NULLS LAST, id`, ...values, query.limit ?? -1);
  }

  count(query: JobQuery = {}): number {
    const [where, values] = whereOf(query);
    return this.db.get<{ count: number }>(`SELECT count(*) AS count FROM jobs WHERE ${where}`, ...values)?.count ?? 0;
  }

  isEmpty(): boolean {
    return this.db.get("SELECT 1 FROM jobs") === undefined;
  }

  heartbeats(): Job[] {
    return this.#all("jobs WHERE id BETWEEN ? AND ?", HEARTBEAT_ID, `${HEARTBEAT_ID}~`);
  }

  /** The session of each job that fell due after one time and by another, the longest due first. */
  dueSessions(after: number, by: number): string[] {
    return this.#keys(`${DUE} AND next_at > ? AND next_at <= ? ORDER BY next_at`, after, by);
  }

  nextDue(after: number): number | undefined {
    return this.db.get<{ at: number }>(`SELECT next_at AS at FROM ${DUE} AND next_at > ? ORDER BY next_at`, after)?.at;
  }

  /** The longest due first. */
  dueIn(sessionKey: string, by: number, limit = -1): Job[] {
    const where = "session_key = ? AND next_at <= ? AND running IS NULL";
    return this.#all(`jobs INDEXED BY jobs_by_session WHERE ${where} ORDER BY next_at LIMIT ?`, sessionKey, by, limit);
  }

  runningSessions(): string[] {
    return this.#keys(RUNNING);
  }

  runningIn(sessionKey: string): Job[] {
    return this.#all(`${RUNNING} AND session_key = ?`, sessionKey);
  }

  /** The repeating jobs whose next run was worked out later than this. */
  plannedAfter(time: number): Pick<Job, "id" | "sessionKey">[] {
    const sql = "SELECT id, session_key AS sessionKey FROM jobs INDEXED BY jobs_planned WHERE planned_at > ?";
    return this.db.all(sql, time);
  }

  /** The next `size` reminders. No other job is read. */
  makers(after: MakerRow | undefined, size: number): MakerRow[] {
    const sql = `SELECT id, session_key AS sessionKey, content -> 'maker' AS json, maker AS key, rowid AS row
                 FROM jobs INDEXED BY jobs_by_maker WHERE maker NOT NULL AND (maker, rowid) > (?, ?) ORDER BY maker, rowid LIMIT ?`;
    return this.db
      .all<Omit<MakerRow, "maker"> & { json: string }>(sql, after?.key ?? "", after?.row ?? 0, size)
      .map(({ json, ...row }) => ({ ...row, maker: fromJson(json) }));
  }

  /** Every job's ID and session. */
  owners(): Pick<Job, "id" | "sessionKey">[] {
    return this.db.all("SELECT id, session_key AS sessionKey FROM jobs");
  }

  #all(from: string, ...values: (string | number)[]): Job[] {
    return this.db
      .all<{ content: string }>(`SELECT content FROM ${from}`, ...values)
      .map((row) => fromJson(row.content));
  }

  #keys(from: string, ...values: number[]): string[] {
    return this.db.all<{ key: string }>(`SELECT session_key AS key FROM ${from}`, ...values).map(({ key }) => key);
  }
}
