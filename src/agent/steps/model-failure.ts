import type { StepResult } from "../../../machines/session/events.ts";
import type { AssistantMessage } from "../../../machines/transcript.ts";
import { outageWaitMs } from "../../rules/queue.ts";
import { refOf } from "../model-choices.ts";
import type { Model, ModelError, ModelRequest } from "../models/model.ts";
import { DeferredError } from "../outages.ts";
import type { Step } from "./step.ts";

type Failed = Extract<StepResult, { type: "model.failed" }>;

/** Calls one of the run's own models, unless that is down and another run is probing it. */
export function callUnlessDown(step: Step, model: Model, request: ModelRequest): Promise<AssistantMessage> {
  const { ports, turn, run } = step;
  if (outageWaitMs(turn.config) === 0) return step.call(model, request);
  return ports.outages.call(refOf(model), turn.key, run, () => step.call(model, request));
}

/** What the statechart needs to know of a failure. With the `model`, the run may wait for it. */
export function failureOf({ ports, turn, store }: Step, error: ModelError, model: Model | undefined): Failed {
  const { failure, retryAfterMs } = error;
  const failed = { type: "model.failed", failure, retryAfterMs, chance: ports.clock.random() } as const;
  const waitMs = outageWaitMs(turn.config);
  if (!model || waitMs === 0) return failed;
  // A message has been waiting for the model since both were there, also if it stood in the queue meanwhile.
  const now = ports.clock.now();
  const waitedMs = Math.min(ports.outages.failingForMs(refOf(model)), now - store.messages.get(turn.id).receivedAt);
  const outage = { model: refOf(model), since: now - Math.max(0, waitedMs), waitMs };
  const isDown = ports.outages.isDown(refOf(model));
  return { ...failed, outage, ...(isDown && { isDown }), ...(error instanceof DeferredError && { deferred: true }) };
}
