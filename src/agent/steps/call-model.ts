import { postsAutomatically } from "../../../machines/session/replies.ts";
import { messageOf } from "../../errors.ts";
import { ReplyStream } from "../display/reply-stream.ts";
import { type Model, ModelError, type ModelRequest } from "../models/model.ts";
import { DeferredError } from "../outages.ts";
import { shorterHistory } from "../prompt/history.ts";
import { compactionThreshold } from "../prompt/tokens.ts";
import type { Window } from "../prompt/window.ts";
import { callsIn } from "../tools/results.ts";
import { reportLimit } from "./continue-answer.ts";
import { callUnlessDown, failureOf } from "./model-failure.ts";
import { modelFor } from "./model-for.ts";
import { reportCalls, reportFinal, toEntry } from "./report-reply.ts";
import { type Prepared, prepareRequest } from "./request.ts";
import type { Step } from "./step.ts";

function isOverThreshold({ turn, run }: Step, model: Model, { request, measuredTokens }: Prepared): boolean {
  if (run.compactions > 0 || turn.config.agents?.defaults?.compaction?.enabled === false) return false;
  return Math.max(measuredTokens, request.estimatedTokens) > compactionThreshold(model);
}

async function ask(step: Step, model: Model, prepared: Prepared): Promise<void> {
  step.signal.throwIfAborted();
  const stream = new ReplyStream(step, model);
  try {
    const request: ModelRequest = { onDelta: (delta) => stream.push(delta), ...prepared.request };
    const reply = toEntry(step, await callUnlessDown(step, model, request));
    stream.end(reply);
    if (callsIn(reply.content).length > 0) reportCalls(step, reply, prepared, stream);
    else if (reply.stopReason === "length" && postsAutomatically(step.run.lead)) reportLimit(step, reply, stream);
    else await reportFinal(step, reply, prepared, stream);
  } finally {
    stream.cancel();
  }
}

function isOneMessage({ entries }: Window, turn: number): boolean {
  const shown = entries.filter(({ entry }) => "content" in entry);
  return shown.length === 1 && shown[0]?.turn === turn;
}

function reportFailure(step: Step, model: Model | undefined, error: unknown, prepared: Prepared | undefined): void {
  const { turn, run, ports } = step;
  const isModels = error instanceof ModelError;
  const known = isModels ? error : new ModelError("invalid", messageOf(error));
  const { failure, message } = known;
  const provider = model?.provider ?? "the provider";
  ports.log[error instanceof DeferredError ? "debug" : "warn"](
    { session: turn.key, provider, failure, history: run.history, err: isModels ? undefined : error },
    `a model call failed: ${message}`,
  );
  const shorter = isModels && prepared ? shorterHistory(prepared.window, turn.id, run.history, error) : undefined;
  const rejected = isModels && prepared !== undefined && failure === "invalid";
  const isTooLong = failure === "context_overflow" && prepared && isOneMessage(prepared.window, turn.id);
  const advice = rejected ? "rephrase" : isTooLong ? "shorten" : undefined;
  const remedies = { ...(rejected && { rejected }), ...(shorter && { shorter }) };
  step.report({ ...failureOf(step, known, model), ...remedies }, { failure: { provider, detail: message, advice } });
}

/** Makes one model request. Whether a failure is retried, and on which model, is for the statechart to say. */
export async function callModel(step: Step): Promise<void> {
  let model: Model | undefined;
  let prepared: Prepared | undefined;
  try {
    model = modelFor(step);
    prepared = await prepareRequest(step, model);
    if (isOverThreshold(step, model, prepared)) step.report({ type: "context.full" });
    else await ask(step, model, prepared);
  } catch (error) {
    if (!step.signal.aborted) reportFailure(step, model, error, prepared);
  }
}
