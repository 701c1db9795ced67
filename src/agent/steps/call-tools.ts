import { createHash } from "node:crypto";
import { postsAutomatically } from "../../../machines/session/replies.ts";
import type { ToolCallPart, ToolResultEntry } from "../../../machines/transcript.ts";
import type { StoredEntry } from "../../../storage/agent/transcript.ts";
import type { StepPayload } from "../../decisions/scope.ts";
import { routeTo } from "../../routing/route.ts";
import { WEBCHAT } from "../../routing/subject.ts";
import { lapseMsOf } from "../../rules/people.ts";
import { MESSAGE_TOOL } from "../../rules/tool-policy.ts";
import { ifSpare } from "../display/answer-budget.ts";
import { describeCall, describeResult } from "../display/tool-summary.ts";
import { CALL_REFUSED, HookRefusal } from "../hooks/step-hooks.ts";
import { withSmallCopy } from "../media/small-copy.ts";
import type { Model } from "../models/model.ts";
import type { ImageTaker } from "../models/shape/images.ts";
import { EARLIER_IMAGES } from "../prompt/images.ts";
import { roomForRecent } from "../prompt/tokens.ts";
import { newTaskCode } from "../tasks/tasks.ts";
import { hideOthersFiles, thrownResult } from "../tools/for-guests.ts";
import { digestOf, withMediaNote } from "../tools/media.ts";
import { refusePrivatePaths } from "../tools/private-paths.ts";
import { boundContent, boundDetails, errorResult, isJsonObject, requestedCalls } from "../tools/results.ts";
import type { OfferedTool, ToolContext, TurnToolOutput } from "../tools/tool.ts";
import { rejectionOf, toolsFor, whatAsks } from "../tools/toolbox.ts";
import { modelFor } from "./model-for.ts";
import type { Step } from "./step.ts";

/** Each result is in memory until it is stored, and may hold files. */
const CALLS_AT_ONCE = 16;
const NOW_ASKS = "This tool has just come to need a person's approval, so the call was not run. Call it again to ask.";

function contextOf(step: Step, call: ToolCallPart, reply?: StoredEntry): ToolContext {
  const { turn, signal } = step;
  const { config, traits, message, agentId, key, origin } = turn;
  const policyKey = message.channel === WEBCHAT ? key : routeTo(config, traits, message, agentId).policyKey;
  const { sender, channel, accountId } = step.newestMessage();
  // Providers repeat call IDs. The stored reply tells calls apart, and its time tells state directories apart.
  const identity = JSON.stringify([key, reply?.id, reply?.at, call.id]);
  return {
    agentId,
    sessionKey: key,
    policyKey,
    origin,
    sender: sender && { ...sender, channel, accountId },
    callId: call.id,
    idempotencyKey: createHash("sha256").update(identity).digest("hex").slice(0, 32),
    signal,
  };
}

/** Arguments are the model's own text, so they are shown only where its text is. */
function announceStart(step: Step, call: ToolCallPart): void {
  const { turn, run, display } = step;
  display.toolStarted(call.name);
  if (turn.verbose === "off" || run.lead.muted || run.lead.reviewed) return;
  if (run.lead.kind === "room_event" || call.name === "message") return;
  step.postAside(ifSpare(step, turn.chunks({ markdown: describeCall(call, postsAutomatically(run.lead)) })));
}

async function execute(
  step: Step,
  call: ToolCallPart,
  tools: OfferedTool[],
  reply?: StoredEntry,
): Promise<TurnToolOutput> {
  // Checked again, because a restart may have brought a stricter policy.
  const tool = tools.find(({ name }) => name === call.name);
  if (!tool || !isJsonObject(call.arguments)) return errorResult(call, rejectionOf(call, tool) ?? "");
  const isApproved = step.run.runningCalls.some(({ id, isApproved }) => id === call.id && isApproved);
  if (!isApproved && whatAsks(step, call, tool) !== undefined) return errorResult(call, NOW_ASKS);
  try {
    const refused = step.turn.setup.hooks.has("beforeTool") && (await step.hooks.refusalOfCall(call, isApproved));
    if (refused) throw new HookRefusal(CALL_REFUSED, refused);
    await hideOthersFiles(step, tool);
    refusePrivatePaths(step, tool, call.arguments);
    step.signal.throwIfAborted();
    announceStart(step, call);
    return await tool.execute(call.arguments, contextOf(step, call, reply));
  } catch (error) {
    if (!(error instanceof HookRefusal)) return thrownResult(step, call, error, tool);
    const result = errorResult(call, error.message);
    // This ends the run, so the session ignores the report that follows.
    step.report({ type: "hook.refused", callId: call.id }, { entries: [result], refused: error.refused });
    return result;
  }
}

/** Only the newest images can be shown in a later turn, and only to a model that takes them from a tool. */
async function withSmallCopies(
  output: TurnToolOutput,
  call: ToolCallPart,
  model: Model & Partial<ImageTaker>,
): Promise<TurnToolOutput> {
  const images = output.content.filter(({ type }) => type === "image").slice(-EARLIER_IMAGES.count);
  const message = { ...output, role: "toolResult", toolCallId: call.id, toolName: call.name } as const;
  if (images.length === 0 || model.takesImagesIn?.(message) === false) return output;
  const content = output.content.map(async (part) => (images.includes(part) ? withSmallCopy(part) : part));
  return { ...output, content: await Promise.all(content) };
}

function report(step: Step, call: ToolCallPart, output: TurnToolOutput, canSend: boolean): void {
  const { turn, run } = step;
  const { content, details, isError, media, announcement } = output;
  const result: ToolResultEntry = { role: "toolResult", toolCallId: call.id, toolName: call.name, content, isError };
  if (details !== undefined) result.details = boundDetails(details);
  if (media?.length) result.media = media;

  const payload: StepPayload = { entries: [canSend ? withMediaNote(result) : result] };
  if (turn.verbose === "full" && call.name !== "message" && !run.lead.reviewed)
    payload.asides = ifSpare(step, turn.chunks({ markdown: describeResult(result) }));
  let { sourceReply, held } = output;
  if (announcement && run.lead.kind !== "room_event") {
    const { text = "", media: files } = announcement;
    const chunks = turn.chunks({ markdown: text, media: files, prefix: turn.prefix() });
    if (run.lead.reviewed && !run.lead.muted) held = { kind: "notice", chunks, text };
    else payload.announcements = [{ text, chunks }];
    sourceReply = digestOf(text, files);
  }
  const { handoffReason } = output;
  const review = held?.chunks.length ? { review: newTaskCode() } : undefined;
  const handoff = handoffReason !== undefined && { handoff: { task: newTaskCode(), lapseMs: lapseMsOf(turn.config) } };
  step.report(
    { type: "tool.finished", callId: call.id, sourceReply, ...review, ...handoff },
    { held, handoffReason, ...payload },
  );
}

/** Runs the calls that the statechart launched, side by side, and reports each as it ends. */
export async function callTools(step: Step): Promise<void> {
  const { turn, run, ports } = step;
  const offered = toolsFor(step);
  const finish = async (id: string): Promise<void> => {
    let call: ToolCallPart = { type: "toolCall", id, name: "unknown", arguments: {} };
    try {
      const tools = await offered;
      const lastReply = step.store.transcript.lastWithRole(turn.key, "assistant");
      const requested = requestedCalls(lastReply);
      call = requested.find((other) => other.id === id) ?? call;
      const model = modelFor(step);
      // The results of one reply's calls are never parted, so they share the room.
      const room = Math.floor(roomForRecent(model) / requested.length);
      const output = await execute(step, call, tools, lastReply);
      const canSend = tools.some(({ name }) => name === MESSAGE_TOOL.name);
      const bounded = { ...output, content: boundContent(output.content, room) };
      report(step, call, await withSmallCopies(bounded, call, model), canSend);
    } catch (error) {
      // A gateway that has stopped has closed its databases too.
      if (step.signal.aborted) return;
      ports.log.error({ err: error, session: turn.key, tool: call.name }, "a tool's result could not be handled");
      step.report({ type: "tool.finished", callId: id }, { entries: [thrownResult(step, call, error)] });
    }
  };
  const waiting = [...run.runningCalls];
  const work = async (): Promise<void> => {
    for (let next = waiting.shift(); next && !step.signal.aborted; next = waiting.shift()) {
      await finish(next.id);
      // An empty post stores nothing, and is answered once the result before it is stored.
      if (waiting.length > 0) await step.post(turn.reply("aside", [])).catch(() => {});
    }
  };
  await Promise.all(waiting.slice(0, CALLS_AT_ONCE).map(work));
}
