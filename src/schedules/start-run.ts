import { type Reason, reasonInWords } from "../../machines/fate.ts";
import type { Job } from "../../storage/agent/jobs.ts";
import type { SessionPorts } from "../agent/ports.ts";
import { addMessage } from "../decisions/fates.ts";
import { jobIn, removeJob, saveJob } from "../decisions/jobs.ts";
import type { Scope } from "../decisions/scope.ts";
import { UserError } from "../errors.ts";
import { promptOf, startTurn, type TurnRequest } from "../inbound/start-turn.ts";
import { occurrenceAfter, unattendedTimeoutMs } from "../rules/schedule.ts";
import { existingJob } from "./jobs.ts";
import { lostRight } from "./maker.ts";
import { inNoChat } from "./place.ts";
import type { Plan, RunSettings } from "./plan.ts";
import { tellMaker } from "./tell-maker.ts";

// One decision stores an occurrence's turn and moves its job on, so no crash can repeat the turn or lose it.

function requestOf(
  scope: Scope,
  job: Job,
  run: RunSettings,
  dueAt: number | undefined,
  ports: SessionPorts,
): TurnRequest {
  const { conversation, address, message: Body, isFresh, model, thinking } = run;
  const { id: jobId, kind, name, schedule } = job;
  const hasMissed = dueAt !== undefined && (occurrenceAfter(schedule, dueAt) ?? Infinity) <= scope.now;
  const timeoutMs = run.timeoutMs ?? unattendedTimeoutMs(ports.setups.current.config);
  const trigger = { kind, jobId, dueAt, isFresh, model, timeoutMs, ...(kind !== "heartbeat" && { name }) };
  const message = { ...conversation, Body };
  return { origin: "schedule", message, address, thinking, trigger: { ...trigger, ...(hasMissed && { hasMissed }) } };
}

/** Returns the ID of its message. */
function begin(scope: Scope, job: Job, plan: Plan, dueAt: number | undefined, ports: SessionPorts): number | undefined {
  const { now: at } = scope;
  if ("skip" in plan) return void saveJob(scope, { ...job, last: { at, fate: "skipped", ...plan.skip } });
  const run = "run" in plan ? plan.run : { ...inNoChat(scope.key), message: job.message };
  const request = requestOf(scope, job, run, dueAt, ports);
  const settle = (fate: "failed" | "refused", why: Reason): number =>
    addMessage(scope, { message: request.message, prompt: promptOf(request, ports) }, { fate, ...why }).id;

  const setup = ports.setups.current;
  const ban = job.maker && setup.bans.of(job.maker);
  const refusal = ban ?? (job.maker && lostRight(setup, scope.key, job.maker));
  if (refusal) {
    const messageId = settle("refused", refusal);
    const disabled = reasonInWords(refusal);
    ports.log.warn({ session: scope.key, job: job.id }, `a reminder has ended: ${disabled}`);
    // Access may be lost by a slip in the config, and then an operator can enable it again.
    if (ban) removeJob(scope, job);
    else saveJob(scope, { ...job, nextAt: null, disabled, last: { at, fate: "refused", messageId, ...refusal } });
    if (!ban && job.maker && setup.accessOf(job.maker).outcome === "admit")
      tellMaker(scope, ports.setups, { job, messageId, next: "lostRight" });
    return messageId;
  }
  const messageId = "failure" in plan ? settle("failed", plan.failure) : startTurn(scope, request, ports).id;
  saveJob(scope, { ...job, running: { messageId, since: at, ...(dueAt === undefined && { isManual: true }) } });
  return messageId;
}

/** Does nothing if the job has changed since it was found due. The occurrences that it has missed are passed over. */
export function startOccurrence(
  scope: Scope,
  { id, dueAt, plan }: { id: string; dueAt: number; plan: Plan },
  ports: SessionPorts,
): void {
  const job = jobIn(scope, id);
  if (job?.nextAt !== dueAt || job.running) return;
  const nextAt = occurrenceAfter(job.schedule, Math.max(dueAt, scope.now));
  begin(scope, { ...job, nextAt, plannedAt: scope.now, lastDueAt: dueAt }, plan, dueAt, ports);
}

/** An operator's run, which leaves the schedule as it is. Returns the ID of its message. */
export function runJobNow(scope: Scope, { id, plan }: { id: string; plan: Plan }, ports: SessionPorts): number {
  const job = existingJob(scope, id);
  if (job.running) throw new UserError(`The job ${id} is still running.`);
  const messageId = begin(scope, job, plan, undefined, ports);
  if (messageId !== undefined) return messageId;
  throw new UserError(`The job ${id} cannot run${"skip" in plan ? `: ${reasonInWords(plan.skip)}` : ""}.`);
}
