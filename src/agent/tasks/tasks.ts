import { addressOf, chatKey } from "../../../machines/message.ts";
import type { TaskEffect } from "../../../machines/session/events.ts";
import type { MessageContent } from "../../../storage/agent/messages.ts";
import type { Answer, Chat, Task, TaskOf, TaskOutcome } from "../../../storage/agent/tasks.ts";
import type { Scope } from "../../decisions/scope.ts";
import { randomCode } from "../../random-code.ts";

// A task is what waits for a person: an approval, a reply that is held for review, or a takeover.

export type EffectOf<Type> = Extract<TaskEffect, { type: Type }>;

/** Without 0, o, 1 and l, which are misread. */
const ALPHABET = "abcdefghijkmnpqrstuvwxyz23456789";
const CODE_LENGTH = 10;

export const newTaskCode = (): string => randomCode(ALPHABET, CODE_LENGTH);

/** People copy a code with its backticks or a full stop, and phones give it a capital. */
export const typedCode = (typed: string): string => typed.replace(/^[\s`'"]+|[\s`'".,]+$/g, "").toLowerCase();

export function chatOfMessage({ message, prompt }: MessageContent): Chat {
  const { peer, sender, roomName } = message;
  const label = peer.kind === "direct" ? sender?.name : roomName;
  return { key: chatKey(message), address: prompt?.address ?? addressOf(message), peer, label };
}

/** What every task has, from the message that led to it. */
export function newTask(scope: Scope, code: string, messageId: number): Omit<Task, "kind"> {
  const content = scope.contentOf(messageId);
  const { sender } = content.message;
  return {
    id: scope.host.newId("tasks"),
    code,
    sessionKey: scope.key,
    createdAt: scope.now,
    messageId,
    chat: chatOfMessage(content),
    sender: sender && { id: sender.id, name: sender.name },
  };
}

export function saveTask(scope: Scope, task: Task): void {
  scope.records.push({ type: "task", task });
  scope.effects.push({ type: "task", task });
}

export function closeTask(scope: Scope, task: Task, status: TaskOutcome["status"], answer?: Answer): void {
  saveTask(scope, { ...task, outcome: { status, at: scope.now, ...answer } });
}

/** Nothing if it has ended, or if damage has taken its row. */
export function openTask<Kind extends Task["kind"]>(scope: Scope, kind: Kind, code: string): TaskOf<Kind> | undefined {
  const task = scope.task(code);
  return task?.kind === kind && !task.outcome ? (task as TaskOf<Kind>) : undefined;
}
