import type { Job } from "../../storage/agent/jobs.ts";
import { jobIn, saveJob } from "../decisions/jobs.ts";
import type { Scope } from "../decisions/scope.ts";
import { UserError } from "../errors.ts";
import { firstOccurrence, occurrenceAfter } from "../rules/schedule.ts";

// The decisions that make a job and say when it is next due.

/** A clock that was further ahead than this was wrong, and what ran by it does not count. */
const LARGEST_STEP_MS = 2 * 86_400_000;

export type NewJob = Omit<
  Job,
  "sessionKey" | "createdAt" | "nextAt" | "plannedAt" | "lastDueAt" | "running" | "last" | "failures"
>;

/** The next occurrence from now on. After the clock has been set back, none that has run comes again. */
function planned(job: Job, now: number): Job {
  const { schedule, lastDueAt = now } = job;
  const from = lastDueAt - now > LARGEST_STEP_MS ? now : Math.max(now, lastDueAt);
  return { ...job, nextAt: schedule.kind === "at" ? schedule.at : occurrenceAfter(schedule, from), plannedAt: now };
}

/** A repeat changes nothing. */
export function addJob(scope: Scope, given: NewJob): Job {
  const { key: sessionKey, now } = scope;
  const nextAt = given.disabled === undefined ? firstOccurrence(given.schedule, now) : null;
  const job = { ...given, sessionKey, createdAt: now, nextAt, plannedAt: now, failures: 0 };
  return jobIn(scope, given.id) ?? saveJob(scope, job);
}

/** A heartbeat keeps its beat through restarts, until its interval changes. */
export function setHeartbeat(scope: Scope, { id, everyMs }: { id: string; everyMs: number }): void {
  const known = jobIn(scope, id);
  const schedule = { kind: "every", everyMs, anchor: scope.now } as const;
  if (!known) addJob(scope, { id, kind: "heartbeat", name: "heartbeat", message: "", schedule, delivery: "none" });
  else if (known.schedule.kind !== "every" || known.schedule.everyMs !== everyMs)
    saveJob(scope, planned({ ...known, schedule }, scope.now));
}

export function existingJob(scope: Scope, id: string): Job {
  const job = jobIn(scope, id);
  if (!job) throw new UserError(`The job ${id} has just ended or been removed.`);
  return job;
}

/** What a repeating job missed while it was disabled is not made up for. A single run whose time has passed is. */
export function enableJob(scope: Scope, { id }: Pick<Job, "id">): Job {
  const job = existingJob(scope, id);
  if (job.schedule.kind === "at" && job.lastDueAt !== undefined)
    throw new UserError(`The job ${id} has had its one run. \`chartroom cron run ${id}\` runs it again.`);
  if (job.disabled === undefined && job.failures === 0) return job;
  return saveJob(scope, planned({ ...job, disabled: undefined, failures: 0 }, scope.now));
}

export function disableJob(scope: Scope, { id }: Pick<Job, "id">): Job {
  const job = existingJob(scope, id);
  return saveJob(scope, { ...job, nextAt: null, disabled: job.disabled ?? "an operator disabled it" });
}

/** For a job whose next run was worked out by a clock that has been set back since. */
export function replanJob(scope: Scope, { id }: Pick<Job, "id">): void {
  const job = jobIn(scope, id);
  if (job && job.nextAt !== null && job.plannedAt > scope.now) saveJob(scope, planned(job, scope.now));
}
