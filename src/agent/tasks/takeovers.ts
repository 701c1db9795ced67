import { chatKey, isSameChat } from "../../../machines/message.ts";
import type { MessageContent } from "../../../storage/agent/messages.ts";
import type { Answer, TakeoverTask } from "../../../storage/agent/tasks.ts";
import { isOpen, setFate } from "../../decisions/fates.ts";
import { takeHistory } from "../../decisions/history.ts";
import type { Scope, StepPayload } from "../../decisions/scope.ts";
import { appendEntry } from "../../decisions/session.ts";
import { withdrawUnsent } from "../../outbound/outbox.ts";
import { codeSpan } from "../../outbound/text/code-span.ts";
import { contextFilter } from "../../rules/access/visibility.ts";
import { heardLine, placeOf } from "../chat-lines.ts";
import { TOLD } from "../notices.ts";
import type { SessionPorts } from "../ports.ts";
import { tell } from "../tell.ts";
import { Turn } from "../turn.ts";
import { codeBlock, type Notice, tellApprovers } from "./approvers.ts";
import { closeTask, type EffectOf, newTask, openTask, saveTask } from "./tasks.ts";
import { chatInWords } from "./wording.ts";

const TAKEN_OVER = { fate: "taken_over", reason: "a person has taken its chat over" } as const;

function handoffNotice({ chat, reason, sessionKey }: TakeoverTask): Notice {
  const markdown = [
    `The model asks for a person in the chat with ${codeSpan(chatInWords(chat))}:`,
    codeBlock(reason ?? ""),
    `It stays out of that chat now. Answer in the console's Inbox, or with \`chartroom sessions reply\` and the key ${codeSpan(sessionKey)}.`,
  ].join("\n\n");
  return { markdown };
}

/** A room's pending history would otherwise wait for the next turn, and be shown after the takeover's lines. */
export function showOverheard(scope: Scope, { setups }: SessionPorts, source: string, beforeId?: number): void {
  const { config, channels, bans } = setups.current;
  for (const id of takeHistory(scope, source, beforeId)) {
    const stored = scope.contentOf(id);
    const { sender, ...place } = stored.message;
    if (!contextFilter(config, channels.traits(place.channel), place, bans)(sender, "history")) continue;
    const entryId = appendEntry(scope, null, heardLine(stored, { isOverheard: true }));
    const state = stored.sessionKey === scope.key && scope.messageState(id);
    if (state) scope.updateMessage(state, { entryId });
  }
}

/** It is for the model, and would pass for something that was said in the chat. */
const isOperatorsPrompt = ({ prompt }: MessageContent): boolean =>
  prompt?.trigger?.kind === "job" || prompt?.trigger?.kind === "heartbeat";

/** A message that a run had taken is in the transcript already. */
export function keepForPerson(scope: Scope, ids: readonly number[], ports: SessionPorts): void {
  // One that overflowed the queue may have been pruned.
  for (const state of ids.flatMap((id) => scope.messageState(id) ?? [])) {
    const stored = scope.contentOf(state.id);
    if (stored.prompt?.kind === "compact") tell(scope, ports.setups, [stored.id], "notCompacted");
    else if (!state.entryId && !isOperatorsPrompt(stored)) {
      showOverheard(scope, ports, stored.source, stored.id);
      scope.updateMessage(state, { entryId: appendEntry(scope, null, heardLine(stored)) });
    }
    setFate(scope, stored.id, TAKEN_OVER);
  }
  scope.effects.push({ type: "task" });
}

/**
 * Those that wait in storage alone: in the backlog, or for another agent of their broadcast. They are the newest.
 * One that a hook has yet to see goes to the person when its session gets to it.
 */
export function keepStoredForPerson(scope: Scope, chat: string, ports: SessionPorts): void {
  const { messages } = scope.stored;
  const ids = [...messages.backlog(scope.key), ...messages.held(scope.key).map(({ id }) => id)];
  const isForPerson = ({ message, prompt }: MessageContent): boolean =>
    chatKey(message) === chat && !ports.setups.hooks.holdsBack(prompt);
  keepForPerson(
    scope,
    ids.filter((id) => isOpen(scope, id) && isForPerson(scope.contentOf(id))),
    ports,
  );
}

export function beginTakeover(
  scope: Scope,
  effect: EffectOf<"beginTakeover">,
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
  if (!byModel) return withdrawUnsent(scope, ({ address }) => isSameChat(address, task.chat.address));
  tell(scope, ports.setups, [messageId], "handedOff");
  tellApprovers(scope, ports, task, handoffNotice(task), task.chat);
}

export function endTakeovers(
  scope: Scope,
  effect: EffectOf<"endTakeover">,
  answer: Answer | undefined,
  ports: SessionPorts,
): void {
  for (const { task: code, isOwed } of effect.takeovers) {
    const task = openTask(scope, "takeover", code);
    if (!task) continue;
    closeTask(scope, task, effect.status, answer);
    const place = { channel: task.chat.address.channel, peerId: task.chat.peer.id };
    const text = `[The person has handed the chat ${placeOf(place.channel, place.peerId)} back to you.]`;
    appendEntry(scope, null, { role: "marker", side: "user", text, place });
    const hasLapsed = effect.status === "lapsed";
    if (hasLapsed || isOwed) {
      const ending = `a takeover ${hasLapsed ? "lapsed" : "was released"}${isOwed ? " with a message unanswered" : ""}`;
      ports.log.warn({ session: scope.key, task: code }, ending);
    }
    // After a person's reply, the last word may be mere thanks. A handoff that nobody answered was promised more.
    const isLetDown = isOwed && (hasLapsed || (task.reason !== undefined && !task.hasReplied));
    const turn = Turn.inScope(ports.setups, scope, task.messageId);
    if (isLetDown && !turn.muted && !ports.setups.current.bans.of(turn.message)) turn.postNotice(scope, TOLD.lapsed);
  }
}
