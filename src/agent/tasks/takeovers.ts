import type { TaskEffect } from "../../../machines/session/events.ts";
import type { Answer, TakeoverTask } from "../../../storage/agent/tasks.ts";
import { setFate } from "../../decisions/fates.ts";
import type { Scope, StepPayload } from "../../decisions/scope.ts";
import { appendEntry } from "../../decisions/session.ts";
import { codeSpan } from "../../outbound/text/code-span.ts";
import { heardLine } from "../chat-lines.ts";
import { token } from "../framing/escape.ts";
import { TOLD } from "../notices.ts";
import type { SessionPorts } from "../ports.ts";
import { tell } from "../tell.ts";
import { Turn } from "../turn.ts";
import { codeBlock, type Notice, tellApprovers } from "./approvers.ts";
import { closeTask, newTask, openTask, saveTask } from "./tasks.ts";
import { chatInWords } from "./wording.ts";

type Effect<Type> = Extract<TaskEffect, { type: Type }>;

export const TAKEN_OVER = { fate: "taken_over", reason: "a person has taken its chat over" } as const;

function handoffNotice({ chat, reason, sessionKey }: TakeoverTask): Notice {
  const markdown = [
    `The model asks for a person in the chat with ${codeSpan(chatInWords(chat))}:`,
    codeBlock(reason ?? ""),
    `It stays out of that chat now. Answer in the console's Inbox, or with \`chartroom sessions reply\` and the key ${codeSpan(sessionKey)}.`,
  ].join("\n\n");
  return { markdown };
}

/** A message that a run had taken is in the transcript already. */
export function keepForPerson(scope: Scope, ids: readonly number[]): void {
  for (const id of ids) {
    const [state, content] = [scope.messageState(id), scope.contentOf(id)];
    if (state && !state.entryId && content.prompt?.kind !== "compact")
      scope.updateMessage(state, { entryId: appendEntry(scope, null, heardLine(content)) });
    setFate(scope, id, TAKEN_OVER);
  }
  scope.effects.push({ type: "task" });
}

/** What the snapshot has of that chat is older, so this comes last. */
export function keepBacklogForPerson(scope: Scope, chat: string): void {
  const backlog = scope.stored.messages.backlog(scope.key);
  keepForPerson(
    scope,
    backlog.filter((id) => scope.contentOf(id).source === chat),
  );
}

export function beginTakeover(
  scope: Scope,
  effect: Effect<"beginTakeover">,
  payload: StepPayload,
  ports: SessionPorts,
): void {
  const { takeover, messageId, byModel } = effect;
  const who = byModel ? { reason: payload.handoffReason ?? "" } : { takenBy: payload.answer?.by };
  const task: TakeoverTask = {
    kind: "takeover",
    ...newTask(scope, takeover.task, messageId),
    lapseMs: takeover.lapseMs,
    ...who,
  };
  saveTask(scope, task);
  if (!byModel) return;
  tell(scope, ports.setups, [messageId], "handedOff");
  tellApprovers(scope, ports, task, handoffNotice(task));
}

export function endTakeovers(
  scope: Scope,
  effect: Effect<"endTakeover">,
  answer: Answer | undefined,
  ports: SessionPorts,
): void {
  for (const { task: code, isOwed } of effect.takeovers) {
    const task = openTask(scope, "takeover", code);
    if (!task) continue;
    closeTask(scope, task, effect.status, answer);
    const place = token(`${task.chat.address.channel}:${task.chat.peer.id}`);
    const text = `[You have the chat ${place} back. Answer only what is written there from now on.]`;
    appendEntry(scope, null, { role: "marker", side: "user", text });
    if (effect.status === "released") continue;
    ports.log.warn(
      { session: scope.key, task: code },
      `a takeover lapsed${isOwed ? " with a message unanswered" : ""}`,
    );
    const turn = Turn.inScope(ports.setups, scope, task.messageId);
    if (isOwed && !turn.muted) turn.postNotice(scope, TOLD.lapsed);
  }
}
