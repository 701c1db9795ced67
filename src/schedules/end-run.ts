import { isFinal } from "../../machines/fate.ts";
import type { Job, JobRun } from "../../storage/agent/jobs.ts";
import type { MessageState } from "../../storage/agent/messages.ts";
import type { SessionPorts } from "../agent/ports.ts";
import { jobIn, removeJob, saveJob } from "../decisions/jobs.ts";
import type { Scope } from "../decisions/scope.ts";
import { touchSession } from "../decisions/session.ts";
import { occurrenceAfter } from "../rules/schedule.ts";
import { tellMaker, type WhatNext } from "./tell-maker.ts";

const BACKOFF_MS = [30, 60, 300, 900, 3600].map((seconds) => seconds * 1000);
/** A job that fails this often in a row is disabled. A heartbeat belongs to the config, and only backs off. */
const MOST_FAILURES = 10;

export const hasFailed = ({ fate }: JobRun): boolean => ["failed", "set_aside", "dropped", "refused"].includes(fate);

export const isDone = ({ fate }: JobRun): boolean => fate === "answered" || fate === "silent";

/** How a run ended, or nothing while it goes on. */
export function outcomeOf(state: MessageState | undefined, now: number): JobRun | undefined {
  if (!state) return { at: now, fate: "stopped", reason: "its message was deleted" };
  const { at = now, reason = "", key } = state.timeline.at(-1) ?? {};
  return isFinal(state.fate) ? { at, fate: state.fate, reason, key, messageId: state.id } : undefined;
}

/** The job once its run has ended, or nothing if it has done its work. `heldSince` is when the last downtime ended. */
export function afterRun({ running, ...job }: Job, last: JobRun, heldSince: number): Job | undefined {
  const { schedule } = job;
  const failures = hasFailed(last) && !running?.isManual ? job.failures + 1 : isDone(last) ? 0 : job.failures;
  const ended = { ...job, last, failures };
  if (schedule.kind === "at" && running?.isManual) return ended;
  if (job.nextAt === null && job.disabled === undefined) {
    if (job.kind === "reminder" || (isDone(last) && !job.isKept)) return undefined;
    return { ...ended, disabled: isDone(last) ? "it has had its last run" : "its last run did not succeed" };
  }
  if (job.nextAt === null) return ended;
  if (failures >= MOST_FAILURES && job.kind !== "heartbeat")
    return { ...ended, nextAt: null, disabled: `it failed ${failures} times in a row` };
  const pauseMs = failures > job.failures ? (BACKOFF_MS[failures - 1] ?? BACKOFF_MS.at(-1) ?? 0) : 0;
  // What fell due during the run is passed over, unless no gateway was there to run either.
  const keepsNext = job.nextAt > last.at + pauseMs || (job.nextAt < heldSince && pauseMs === 0);
  return keepsNext ? ended : { ...ended, nextAt: occurrenceAfter(schedule, last.at + Math.max(0, pauseMs - 1)) };
}

/** Does nothing unless the message is still the job's run, and has its final fate. */
export function endRun(
  scope: Scope,
  { id, messageId, heldSince }: { id: string; messageId: number; heldSince: number },
  { setups }: SessionPorts,
): void {
  const job = jobIn(scope, id);
  const last = job?.running?.messageId === messageId && outcomeOf(scope.messageState(messageId), scope.now);
  if (!job || !last) return;
  const after = afterRun(job, last, heldSince);
  if (after) saveJob(scope, after);
  else removeJob(scope, job);
  // Whoever answers it must not find the session reset for having been idle.
  if (last.fate === "answered") touchSession(scope, {});
  const next = job.maker && !setups.current.bans.of(job.maker) && newsForMaker(job, last, after);
  if (next) tellMaker(scope, setups, { job, messageId, next });
}

/** What a reminder's sender hears of a run that was lost. Of failures in a row, they hear of the first and the last. */
function newsForMaker(job: Job, last: JobRun, after: Job | undefined): WhatNext | undefined {
  const wasStopped = last.fate === "stopped" && last.messageId !== undefined;
  if (job.running?.isManual || !(wasStopped || hasFailed(last))) return undefined;
  if (!after) return "nothing";
  if (after.disabled !== job.disabled) return "keptFailing";
  return (wasStopped || after.failures === 1) && after.nextAt !== null ? "retry" : undefined;
}
