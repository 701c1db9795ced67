import { type Reason, reasonInWords, type Verdict } from "../../machines/fate.ts";
import type { Job } from "../../storage/agent/jobs.ts";
import type { SessionPorts } from "../agent/ports.ts";
import { isOutage } from "../decisions/decision.ts";
import { addMessage } from "../decisions/fates.ts";
import { jobIn, removeJob, saveJob } from "../decisions/jobs.ts";
import type { Scope } from "../decisions/scope.ts";
import { messageOf, UserError } from "../errors.ts";
import { promptOf, startTurn, type TurnRequest } from "../inbound/start-turn.ts";
import { occurrenceAfter, unattendedTimeoutMs } from "../rules/schedule.ts";
import { existingJob } from "./jobs.ts";
import { lostRight } from "./maker.ts";
import { inNoChat } from "./place.ts";
import type { Plan, RunSettings } from "./plan.ts";
import { tellMaker } from "./tell-maker.ts";

// One decision stores an occurrence's turn and moves its job on, so no crash can repeat the turn or lose it.

function requestOf(job: Job, run: RunSettings, dueAt: number | undefined, { setups }: SessionPorts): TurnRequest {
  const { conversation, address, message: Body, isFresh, model, thinking } = run;
  const { id: jobId, kind, name, schedule, nextAt, tools } = job;
  // Without a next time it has no repeats, or its schedule cannot be read.
  const hasMissed = dueAt !== undefined && nextAt !== null && occurrenceAfter(schedule, dueAt) !== nextAt;
  const timeoutMs = run.timeoutMs ?? unattendedTimeoutMs(setups.current.config);
  const trigger = { kind, jobId, dueAt, isFresh, model, timeoutMs, tools, ...(kind !== "heartbeat" && { name }) };
  const message = { ...conversation, Body };
  return { origin: "schedule", message, address, thinking, trigger: { ...trigger, ...(hasMissed && { hasMissed }) } };
}

/** Stores the message of a run that has no turn, and returns its ID. */
function addEnded(scope: Scope, job: Job, verdict: Verdict, dueAt: number | undefined, ports: SessionPorts): number {
  const place = job.maker ? { conversation: job.maker } : inNoChat(scope.key);
  const request = requestOf(job, { ...place, message: job.message, isFresh: job.isFresh }, dueAt, ports);
  return addMessage(scope, { message: request.message, prompt: promptOf(request, ports) }, verdict).id;
}

function markRunning(scope: Scope, job: Job, messageId: number, dueAt: number | undefined): number {
  saveJob(scope, { ...job, running: { messageId, since: scope.now, ...(dueAt === undefined && { isManual: true }) } });
  return messageId;
}

/** It counts as running, so that its end is recorded and reported like any other. */
function fail(scope: Scope, job: Job, why: Reason, dueAt: number | undefined, ports: SessionPorts): number {
  return markRunning(scope, job, addEnded(scope, job, { fate: "failed", ...why }, dueAt, ports), dueAt);
}

/** Ends a reminder whose sender could no longer ask for it, and returns the ID of the refused message. */
function refuseIfNoRight(scope: Scope, job: Job, dueAt: number | undefined, ports: SessionPorts): number | undefined {
  const { maker } = job;
  if (!maker) return undefined;
  const setup = ports.setups.current;
  const ban = setup.bans.of(maker);
  const refusal = ban ?? lostRight(setup, scope.key, maker);
  if (!refusal) return undefined;
  const messageId = addEnded(scope, job, { fate: "refused", ...refusal }, dueAt, ports);
  const disabled = reasonInWords(refusal);
  ports.log.warn({ session: scope.key, job: job.id }, `a reminder has ended: ${disabled}`);
  if (ban) {
    removeJob(scope, job);
    return messageId;
  }
  // Access may be lost by a slip in the config, and then an operator can enable it again.
  saveJob(scope, { ...job, nextAt: null, disabled, last: { at: scope.now, fate: "refused", messageId, ...refusal } });
  if (setup.accessOf(maker).outcome === "admit") tellMaker(scope, ports.setups, { job, messageId, next: "lostRight" });
  return messageId;
}

/** Returns the ID of its message. */
function begin(scope: Scope, job: Job, plan: Plan, dueAt: number | undefined, ports: SessionPorts): number | undefined {
  if ("skip" in plan) return void saveJob(scope, { ...job, last: { at: scope.now, fate: "skipped", ...plan.skip } });
  if ("failure" in plan) return fail(scope, job, plan.failure, dueAt, ports);
  return (
    refuseIfNoRight(scope, job, dueAt, ports) ??
    markRunning(scope, job, startTurn(scope, requestOf(job, plan.run, dueAt, ports), ports).id, dueAt)
  );
}

/** Does nothing if the job has changed since it was found due. The occurrences that it has missed are passed over. */
export function startOccurrence(
  scope: Scope,
  { id, dueAt, plan }: { id: string; dueAt: number; plan: Plan },
  ports: SessionPorts,
): void {
  const job = jobIn(scope, id);
  if (job?.nextAt !== dueAt || job.running) return;
  const moved: Job = { ...job, nextAt: null, plannedAt: scope.now, lastDueAt: dueAt };
  try {
    moved.nextAt = occurrenceAfter(job.schedule, Math.max(dueAt, scope.now));
    scope.attempt(() => begin(scope, moved, plan, dueAt, ports));
  } catch (error) {
    if (isOutage(error)) throw error;
    // Left due, it would be first in its session for ever, and no other job there would run.
    fail(scope, moved, { reason: `it could not start: ${messageOf(error)}` }, dueAt, ports);
  }
}

/** An operator's run, which leaves the schedule as it is. Returns the ID of its message. */
export function runJobNow(scope: Scope, { id, plan }: { id: string; plan: Plan }, ports: SessionPorts): number {
  const job = existingJob(scope, id);
  if (job.running) throw new UserError(`The job ${id} is still running.`);
  const messageId = begin(scope, job, plan, undefined, ports);
  if (messageId !== undefined) return messageId;
  throw new UserError(`The job ${id} cannot run${"skip" in plan ? `: ${reasonInWords(plan.skip)}` : ""}.`);
}
