import type { Final, ToolCall } from "../../../machines/session/context.ts";
import { postsAutomatically } from "../../../machines/session/replies.ts";
import type {
  AssistantEntry,
  AssistantMessage,
  MarkerEntry,
  ToolCallPart,
  ToolResultEntry,
} from "../../../machines/transcript.ts";
import type { StepPayload } from "../../decisions/scope.ts";
import { isSubstantive } from "../../outbound/text/substantive.ts";
import { WEBCHAT } from "../../routing/subject.ts";
import { approvalWaitMs } from "../../rules/people.ts";
import { MESSAGE_TOOL } from "../../rules/tool-policy.ts";
import type { ReplyStream } from "../display/reply-stream.ts";
import { withWholeTurn } from "../prompt/window.ts";
import { newTaskCode } from "../tasks/tasks.ts";
import { digestOf, pendingMedia } from "../tools/media.ts";
import { callsIn, errorResult, isJsonObject } from "../tools/results.ts";
import type { OfferedTool } from "../tools/tool.ts";
import { rejectionOf, whatAsks } from "../tools/toolbox.ts";
import { accessOf } from "../workspace/access.ts";
import type { Prepared } from "./request.ts";
import type { Step } from "./step.ts";

const CUT_CALL = "The call reached your output limit before its arguments ended, and was not made. Make it shorter.";
const WITHOUT_HISTORY = "The model's provider kept refusing our earlier conversation, so I am going on without it.";

/** Results are matched to calls by ID, and some providers give every call the same one. */
export function toEntry(step: Step, reply: AssistantMessage): AssistantEntry {
  const { number, run } = step;
  const seen = new Set([""]);
  const content = reply.content.map((part, index) => {
    if (part.type !== "toolCall") return part;
    const id = seen.has(part.id) ? `call_${number}_${index}` : part.id;
    seen.add(id);
    return { ...part, id };
  });
  // A provider's data on a text can stand for thinking that it did not show.
  const isPrivate =
    content.some(({ type, providerData }) => type !== "text" || providerData) && accessOf(step).isPrivate;
  return { ...reply, content, ...(run.history && { history: run.history }), ...(isPrivate && { isPrivate }) };
}

export function historyNotice({ turn, run }: Step): StepPayload["announcements"] {
  if (run.history !== "currentTurn") return undefined;
  return [{ text: WITHOUT_HISTORY, chunks: turn.chunks({ markdown: WITHOUT_HISTORY, prefix: turn.prefix() }) }];
}

function toCall(step: Step, call: ToolCallPart, tool: OfferedTool): ToolCall {
  const policyKey = whatAsks(step, call, tool);
  const approval = policyKey !== undefined && {
    task: newTaskCode(),
    waitMs: approvalWaitMs(step.turn.config),
    policyKey,
  };
  return { id: call.id, effect: tool.effect, ...(approval && { approval }) };
}

/** WebChat shows such text, and a model that answers through the message tool knows that its text is private. */
function isInterim({ turn, run: { lead } }: Step, reply: AssistantEntry, stream: ReplyStream): boolean {
  const sendsIt = ({ name, arguments: args }: ToolCallPart): boolean =>
    name === MESSAGE_TOOL.name && isJsonObject(args) && args.message === stream.text.trim();
  if (!stream.hasUnsentText || callsIn(reply.content).some(sendsIt)) return false;
  return lead.kind === "request" && lead.visibleReplies === "automatic" && turn.address.channel !== WEBCHAT;
}

export function reportCalls(step: Step, reply: AssistantEntry, { request }: Prepared, stream: ReplyStream): void {
  const calls: ToolCall[] = [];
  const rejected: ToolResultEntry[] = [];
  for (const call of callsIn(reply.content)) {
    const tool = request.tools.find(({ name }) => name === call.name);
    const isCut = reply.stopReason === "length" && !isJsonObject(call.arguments);
    const rejection = isCut ? CUT_CALL : rejectionOf(call, tool);
    if (tool && rejection === undefined) calls.push(toCall(step, call, tool));
    else rejected.push(errorResult(call, rejection ?? ""));
  }
  stream.flushBlocks();
  const entries = [isInterim(step, reply, stream) ? { ...reply, unsent: "interim" as const } : reply, ...rejected];
  const payload = { entries, asides: stream.reasoning(), announcements: historyNotice(step) };
  step.report({ type: "model.calledTools", calls }, payload);
}

/** Only the token is a choice to stay silent before someone who addressed the bot. */
function emptyIsSilence({ turn, run }: Step): boolean {
  const { mentioned, claimedBy, trigger } = turn.prompt;
  // A reminder was asked for as much as an answer is.
  const isOwed = trigger ? trigger.kind === "reminder" : mentioned && claimedBy === undefined;
  return !(isOwed && postsAutomatically(run.lead)) && turn.silence(run.lead.visibleReplies).emptyIsSilence;
}

/** Reports the text in `stream` as the end of the run. */
export async function reportFinal(
  step: Step,
  reply: AssistantEntry | MarkerEntry,
  { window }: Pick<Prepared, "window">,
  stream: ReplyStream,
  marks?: Pick<Final, "cutShort">,
): Promise<void> {
  const { turn, run } = step;
  stream.dropAllClear();
  const { text, silent } = stream;
  const media = pendingMedia(withWholeTurn(step, window), turn.id);
  const kind = text !== "" || media.length > 0 ? "text" : silent || emptyIsSilence(step) ? "silent" : "empty";
  const chunks = await stream.finalChunks(media, run.sourceReplies.includes(digestOf(text)));
  // A job's short final may be left out as a remark, which one that carries files is not.
  const substantive = isSubstantive(text) || (turn.prompt.trigger !== undefined && media.length > 0);
  const final: Final = { kind, substantive, digest: digestOf(text, media), ...marks };
  // A plugin that claimed the turn would act twice if it were asked again.
  if (kind === "empty" && turn.prompt.claimedBy === undefined && !marks?.cutShort) final.mayAskAgain = true;
  const isUnspoken = run.lead.kind === "room_event" || kind === "empty";
  const entries = [isUnspoken && reply.role === "assistant" ? { ...reply, unspoken: true } : reply];
  const asides = kind === "text" ? stream.reasoning() : [];
  const payload: StepPayload = {
    entries,
    asides,
    announcements: historyNotice(step),
  };
  if (run.lead.reviewed) {
    final.review = newTaskCode();
    payload.held = { kind: "final", chunks, text };
  } else payload.reply = { kind: "final", chunks, text };
  step.report({ type: "model.answered", final }, payload);
}
