import { type Database, fromJson } from "../database.ts";
import type { Job } from "./jobs.ts";

// An operator's reads of the jobs. A command may meet a database that no gateway has given the table yet.

/** It repeats the index's own condition, or SQLite could not use it. */
const UNWELL = `jobs INDEXED BY jobs_unwell WHERE (next_at IS NULL OR instr(content, '"failures":0') = 0)`;
const FAILING = `content ->> 'failures' > 0 AND content ->> 'disabled' IS NULL`;
/** Neither an operator's choice, nor a single run that has been done. */
const GIVEN_UP = `next_at IS NULL AND content ->> 'disabled' NOT LIKE 'an operator %'
  AND (content ->> '$.schedule.kind' <> 'at' OR content ->> '$.last.fate' NOT IN ('answered', 'silent'))`;

export interface JobCounts {
  total: number;
  /** Their last scheduled run failed, and they will be tried again. */
  failing: number;
  /** The gateway has disabled them. */
  givenUp: number;
}

export interface JobPlace {
  row: number;
  nextAt: number | null;
}

export const hasJobsTable = (db: Database): boolean =>
  db.get("SELECT 1 FROM sqlite_schema WHERE name = 'jobs'") !== undefined;

/** Without the filter no row is read, since the index has all that the order needs. */
const from = (onlyFailing: boolean): string =>
  onlyFailing ? `${UNWELL} AND (${FAILING} OR ${GIVEN_UP})` : "jobs INDEXED BY jobs_by_session";

const count = (db: Database, rows: string): number =>
  hasJobsTable(db) ? (db.get<{ count: number }>(`SELECT count(*) AS count FROM ${rows}`)?.count ?? 0) : 0;

export const countJobs = (db: Database, onlyFailing: boolean): number => count(db, from(onlyFailing));

export function jobCounts(db: Database): JobCounts {
  const [failing, givenUp] = [count(db, `${UNWELL} AND ${FAILING}`), count(db, `${UNWELL} AND ${GIVEN_UP}`)];
  return { total: countJobs(db, false), failing, givenUp };
}

/** The next to run first, and last those that will not. */
export function jobPlaces(db: Database, onlyFailing: boolean, offset: number, limit: number): JobPlace[] {
  const order = "ORDER BY next_at NULLS LAST, session_key, rowid LIMIT ? OFFSET ?";
  return db.all(`SELECT rowid AS row, next_at AS nextAt FROM ${from(onlyFailing)} ${order}`, limit, offset);
}

export function jobAt(db: Database, { row }: JobPlace): Job | undefined {
  const found = db.get<{ content: string }>("SELECT content FROM jobs WHERE rowid = ?", row);
  return found && fromJson(found.content);
}
