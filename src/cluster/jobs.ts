import { ChannelError, UnansweredError } from "../../channels/contract.ts";
import { notePosted, notePostLost } from "../agent/posts.ts";
import { answerTask } from "../agent/tasks/answers.ts";
import { addUsage } from "../agent/usage/meter.ts";
import { warnOwners } from "../agent/usage/warnings.ts";
import { saveCursor } from "../connections/connection.ts";
import { type Decide, isOutage, StorageUnavailableError } from "../decisions/decision.ts";
import { removeJob } from "../decisions/jobs.ts";
import { messageOf, UserError } from "../errors.ts";
import type { DecisionPorts } from "../host/host.ts";
import { admit, readmit, setMessageAside, storeOnly } from "../inbound/admit.ts";
import { storeAnswer } from "../inbound/answering.ts";
import { stopBanned } from "../inbound/banned-work.ts";
import { offerPairing } from "../inbound/screening.ts";
import { abort, reset } from "../inbound/session-control.ts";
import { startTurn } from "../inbound/start-turn.ts";
import { block, unblock } from "../operator/blocks.ts";
import { erase } from "../operator/deletion/erase.ts";
import { deleteOldEntries } from "../operator/deletion/old-entries.ts";
import { recordDeletion } from "../operator/deletion/record.ts";
import { deleteSpentSession } from "../operator/deletion/spent-session.ts";
import { forgetUsage } from "../operator/deletion/usage.ts";
import { dismiss } from "../operator/dismiss.ts";
import { approve, reject, revoke } from "../operator/pairing.ts";
import { prune } from "../operator/retention.ts";
import { findSend, postOnce } from "../operator/send.ts";
import { placeOfReply, release, replyInChat, takeOver } from "../operator/takeover.ts";
import { post, resend } from "../outbound/outbox.ts";
import { alertOwners } from "../schedules/alerts.ts";
import { endRun } from "../schedules/end-run.ts";
import { addJob, disableJob, enableJob, replanJob, setHeartbeat } from "../schedules/jobs.ts";
import { runJobNow, startOccurrence } from "../schedules/start-run.ts";
import { findCall, takeCall } from "../schedules/webhook-turns.ts";
import type { JobOutcome } from "./protocol.ts";

type AnyDecide = Decide<never, never, unknown, DecisionPorts>;

const OF_CHANNELS = { admit, setMessageAside, storeOnly, startTurn, offerPairing, saveCursor };
const OF_OPERATORS = { readmit, abort, reset, post, resend, prune, approve, reject, revoke, dismiss };
const OF_TASKS = { answerTask, storeAnswer, takeOver, placeOfReply, replyInChat, release, notePosted, notePostLost };
const OF_BANS = { block, unblock, stopBanned };
const OF_DELETIONS = { recordDeletion, erase, forgetUsage, deleteOldEntries, deleteSpentSession };
const OF_JOBS = { addJob, removeJob, enableJob, disableJob, setHeartbeat, replanJob };
const OF_RUNS = { startOccurrence, runJobNow, endRun, alertOwners };
const OF_CALLERS = { takeCall, findCall, postOnce, findSend };
const OF_BUDGETS = { addUsage, warnOwners };

/** The decisions that any gateway may ask for, by name. Any other is part of the holder's work, and ends with its hold. */
export const DECISIONS = new Map<string, AnyDecide>(
  [OF_CHANNELS, OF_OPERATORS, OF_TASKS, OF_BANS, OF_JOBS, OF_RUNS, OF_CALLERS, OF_BUDGETS, OF_DELETIONS].flatMap(
    (group) => Object.entries<AnyDecide>(group),
  ),
);
export const NAMES = new Map([...DECISIONS].map(([name, decide]) => [decide, name]));

export function failureOf(error: unknown): JobOutcome {
  const problem = messageOf(error);
  if (error instanceof UnansweredError) return { problem, kind: "unanswered" };
  if (error instanceof ChannelError) return { problem, kind: error.failure, retryAfterMs: error.retryAfterMs };
  return { problem, kind: error instanceof UserError ? "user" : isOutage(error) ? "outage" : undefined };
}

export function resultOf(outcome: JobOutcome = { problem: "The job got no answer" }): unknown {
  if (!("problem" in outcome)) return outcome.result;
  const { problem, kind, retryAfterMs } = outcome;
  if (kind === "user") throw new UserError(problem);
  if (kind === "outage") throw new StorageUnavailableError(problem);
  if (kind === "unanswered") throw new UnansweredError(problem);
  throw kind ? new ChannelError(kind, problem, retryAfterMs) : new Error(problem);
}
