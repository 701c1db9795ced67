import type { Answer, Approval } from "../../../storage/agent/tasks.ts";
import { setFate } from "../../decisions/fates.ts";
import type { Scope } from "../../decisions/scope.ts";
import { appendEntry, touchSession } from "../../decisions/session.ts";
import { answerButtons } from "../../outbound/buttons.ts";
import { codeSpan } from "../../outbound/text/code-span.ts";
import { WEBCHAT } from "../../routing/subject.ts";
import type { SessionPorts } from "../ports.ts";
import { isAwaited, tell } from "../tell.ts";
import { errorResult, requestedCalls } from "../tools/results.ts";
import { Turn } from "../turn.ts";
import { codeBlock, leadsTo, type Notice, tellApprovers } from "./approvers.ts";
import { closeTask, type EffectOf, newTask, openTask, saveTask } from "./tasks.ts";
import { durationInWords, exactArguments, originInWords } from "./wording.ts";

/** The model is never told a task's code, so nothing that it writes can answer one. */
const NOT_RUN = {
  denied: "This call needs a person's approval, and they denied it. It was not run.",
  expired: "This call needs a person's approval, and nobody gave it in time. It was not run.",
  withdrawn: "The run was stopped while this call waited for a person's approval. It was not run.",
};

function requestOf(task: Approval): Notice {
  const { code, tool, createdAt, expiresAt } = task;
  const markdown = [
    `Approval ${code} is needed for ${codeSpan(tool)}, asked by ${codeSpan(originInWords(task))}:`,
    codeBlock(exactArguments(task.arguments)),
    `Answer with \`/approve ${code}\` or \`/deny ${code} [reason]\`. It is denied after ${durationInWords(expiresAt - createdAt)}.`,
  ].join("\n\n");
  return { markdown, buttons: answerButtons(code, "Approve", "Deny") };
}

export function askApproval(scope: Scope, effect: EffectOf<"askApproval">, ports: SessionPorts): void {
  const { lead, asker, callId, policyKey: key, expiresAt } = effect;
  const call = requestedCalls(scope.lastEntry("assistant")).find(({ id }) => id === callId);
  if (!call) throw new Error(`The call ${callId} is not in the transcript`);
  const began = scope.contentOf(asker).prompt?.trigger;
  // A reminder's name may be its sender's words.
  const trigger = began && { kind: began.kind, name: began.kind === "reminder" ? undefined : began.name };
  const facts = { tool: call.name, callId, arguments: call.arguments, expiresAt, trigger };
  const task: Approval = { kind: "approval", ...newTask(scope, effect.task, asker), ...facts };
  saveTask(scope, task);
  setFate(scope, lead, { fate: "running", reason: `its call of ${call.name} waits for approval ${task.code}`, key });

  const request = requestOf(task);
  const told = tellApprovers(scope, ports, task, request);
  const { address } = task.chat;
  if (address.channel === WEBCHAT) Turn.inScope(ports.setups, scope, lead).postNotice(scope, request.markdown, "aside");
  else if (!told.some((one) => leadsTo(ports.setups.current, one, task.chat)))
    tell(scope, ports.setups, [asker], "awaitsApproval");
}

export function endApproval(scope: Scope, { lead, task: code, status }: EffectOf<"endApproval">, given?: Answer): void {
  const task = openTask(scope, "approval", code);
  if (!task) throw new Error(`The approval ${code} is not stored`);
  const answer = status === "approved" || status === "denied" ? given : undefined;
  closeTask(scope, task, status, answer);
  if (status !== "withdrawn") {
    // The answer that follows must not be lost to an idle reset when it is replied to.
    touchSession(scope, {});
    const reason = `its call of ${task.tool} ${answer ? `was ${status} by ${answer.by}` : "was not approved in time"}`;
    setFate(scope, lead, { fate: "running", reason });
  }
  if (status === "approved") return;
  const text = NOT_RUN[status] + (answer?.reason ? ` Their reason: ${JSON.stringify(answer.reason)}` : "");
  appendEntry(scope, lead, errorResult({ type: "toolCall", id: task.callId, name: task.tool, arguments: null }, text));
}

export function tellWaiting(scope: Scope, { toldThrough }: EffectOf<"tellWaiting">, { setups }: SessionPorts): void {
  const behind = scope
    .pendingMessages(toldThrough)
    .filter((stored) => stored.fate === "queued" || stored.fate === "debouncing");
  tell(
    scope,
    setups,
    behind.filter(isAwaited).map(({ id }) => id),
    "behindApproval",
  );
}
