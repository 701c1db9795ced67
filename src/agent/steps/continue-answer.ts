import type { AssistantEntry, MarkerEntry } from "../../../machines/transcript.ts";
import { isHeartbeat } from "../../../storage/agent/messages.ts";
import { messageOf } from "../../errors.ts";
import { withoutAllClear } from "../../outbound/text/all-clear.ts";
import { cleanFinal } from "../../outbound/text/final.ts";
import { ReplyStream } from "../display/reply-stream.ts";
import type { Model } from "../models/model.ts";
import { cutShortMark, leftToSend } from "../prompt/continuation.ts";
import { textIn } from "../prompt/messages.ts";
import { windowFor } from "../prompt/window.ts";
import { callsIn } from "../tools/results.ts";
import { modelFor } from "./model-for.ts";
import { historyNotice, reportCalls, reportFinal, toEntry } from "./report-reply.ts";
import { prepareRequest } from "./request.ts";
import type { Step } from "./step.ts";

const GO_ON = "[Your answer reached the output limit. Repeat its last word, then write the rest and nothing else.]";
const ANSWER_NOW = "[You reached the output limit before you had answered. Answer now, and briefly.]";
/** Answers either prompt, so that the model does not apply it to the next message. */
const NOT_CONTINUED: MarkerEntry = { role: "marker", side: "assistant", text: "[The answer could not be continued.]" };

/** Stores an answer that was cut off, and the prompt to finish it. Its text waits for the rest, unless blocks are sent. */
export function reportLimit(step: Step, reply: AssistantEntry, stream: ReplyStream): void {
  const prompt: MarkerEntry = { role: "marker", side: "user", text: stream.text === "" ? ANSWER_NOW : GO_ON };
  stream.flushBlocks();
  const payload = { entries: [reply, prompt], asides: stream.reasoning(), announcements: historyNotice(step) };
  step.report({ type: "model.reachedLimit" }, payload);
}

/** The part that was cut off, as the model wrote it. Empty if it had nothing for people to see. */
function firstPart({ store, turn: { key } }: Step): string {
  const entry = store.transcript.lastWithRole(key, "assistant")?.entry;
  const prompt = store.transcript.lastWithRole(key, "marker")?.entry;
  return entry?.role === "assistant" && prompt?.role === "marker" && prompt.text === GO_ON ? textIn(entry.content) : "";
}

async function finish(step: Step, model: Model, reply: AssistantEntry | undefined): Promise<void> {
  const { turn, run, display } = step;
  const isCut = reply?.stopReason === "length";
  const wasSent = display.streaming.kind === "blocks";
  const { text, adds } = leftToSend(firstPart(step), textIn(reply?.content ?? []), { isCut, wasSent });
  const cutShort = isCut || !adds;
  const { trigger } = turn.prompt;
  const shown = cleanFinal(text).text;
  // The mark would hide an all-clear's token in the middle of the text.
  const hasStart = run.replied || (trigger ? withoutAllClear(shown, isHeartbeat(trigger)) : shown) !== "";
  const stream = new ReplyStream(step, model);
  try {
    stream.push({ type: "text", text: cutShort && hasStart ? text + cutShortMark(text) : text });
    stream.end(reply);
    const window = windowFor(step, step.session());
    await reportFinal(step, reply && adds ? reply : NOT_CONTINUED, { window }, stream, cutShort ? { cutShort } : {});
  } finally {
    stream.cancel();
  }
}

async function ask(step: Step): Promise<void> {
  const model = modelFor(step);
  const prepared = await prepareRequest(step, model);
  // Not streamed, because its first words repeat the last ones.
  const reply = toEntry(step, await step.call(model, { ...prepared.request, onDelta() {} }));
  if (callsIn(reply.content).length === 0) return finish(step, model, reply);
  const wasSent = step.display.streaming.kind === "blocks";
  const start = firstPart(step);
  const stream = new ReplyStream(step, model);
  try {
    stream.push({ type: "text", text: leftToSend(start, textIn(reply.content), { isCut: false, wasSent }).text });
    stream.end(reply);
    // The final that follows the calls will not repeat it.
    if (start !== "" && !wasSent) stream.postAsBlock();
    reportCalls(step, reply, prepared, stream);
  } finally {
    stream.cancel();
  }
}

function warn({ ports, turn }: Step, error: unknown): void {
  ports.log.warn({ session: turn.key }, `an answer could not be continued: ${messageOf(error)}`);
}

/** Sends what there is of an answer, marked as cut short. */
export async function endAnswer(step: Step): Promise<void> {
  try {
    await finish(step, modelFor(step), undefined);
  } catch (error) {
    if (step.signal.aborted) return;
    warn(step, error);
    step.report({ type: "model.failed", failure: "invalid", chance: 0 });
  }
}

/** Asks once for the rest of an answer. */
export async function continueAnswer(step: Step): Promise<void> {
  try {
    await ask(step);
  } catch (error) {
    if (step.signal.aborted) return;
    warn(step, error);
    await endAnswer(step);
  }
}
