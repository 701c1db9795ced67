import { saveCursor } from "../connections/connection.ts";
import { type Decide, isOutage, StorageUnavailableError } from "../decisions/decision.ts";
import { messageOf, UserError } from "../errors.ts";
import type { DecisionPorts } from "../host/host.ts";
import { admit, readmit, setMessageAside, startTurn, storeOnly } from "../inbound/admit.ts";
import { offerPairing } from "../inbound/screening.ts";
import { abort, reset } from "../inbound/session-control.ts";
import { approve } from "../operator/pairing.ts";
import { prune } from "../operator/retention.ts";
import { post, resend } from "../outbound/outbox.ts";
import type { JobOutcome } from "./protocol.ts";

type AnyDecide = Decide<never, never, unknown, DecisionPorts>;

const OF_CHANNELS = { admit, setMessageAside, storeOnly, startTurn, offerPairing, saveCursor };
const OF_OPERATORS = { readmit, abort, reset, post, resend, prune, approve };

/** The decisions that any gateway may ask for, by name. Any other is part of the holder's work, and ends with its hold. */
export const DECISIONS = new Map<string, AnyDecide>(Object.entries({ ...OF_CHANNELS, ...OF_OPERATORS }));
export const NAMES = new Map([...DECISIONS].map(([name, decide]) => [decide, name]));

export function failureOf(error: unknown): JobOutcome {
  return {
    problem: messageOf(error),
    kind: error instanceof UserError ? "user" : isOutage(error) ? "outage" : undefined,
  };
}

export function resultOf(outcome: JobOutcome = { problem: "The job got no answer" }): unknown {
  if (!("problem" in outcome)) return outcome.result;
  if (outcome.kind === "outage") throw new StorageUnavailableError(outcome.problem);
  throw outcome.kind === "user" ? new UserError(outcome.problem) : new Error(outcome.problem);
}
