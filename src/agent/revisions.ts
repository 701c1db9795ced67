import { isFinal, type Reason } from "../../machines/fate.ts";
import type { Incoming } from "../../machines/message.ts";
import type { WriteEffect } from "../../machines/session/events.ts";
import { DELETED, EDITED_AWAY } from "../../machines/session/stopping.ts";
import type { MessageContent, MessageState } from "../../storage/agent/messages.ts";
import { setFate } from "../decisions/fates.ts";
import { dropFromHistory } from "../decisions/history.ts";
import type { Scope } from "../decisions/scope.ts";
import { appendEntry } from "../decisions/session.ts";
import { TAGS } from "./framing/wording.ts";
import { correctionOf, editedText, isInWindow, noteOf, rewordHistory, rewordNote, rewordTurn } from "./reword.ts";

type Effect<Type> = Extract<WriteEffect, { type: Type }>;

/** No run has taken it, and one still may. */
export function isWaiting(state: MessageState | undefined): boolean {
  return state !== undefined && !isFinal(state.fate) && state.fate !== "replying" && !state.entryId;
}

function withWordsOf(message: Incoming, edit: Incoming): Incoming {
  const { Body, BodyForAgent, BodyForCommands, CommandBody, RawBody, mentions, attachments } = edit;
  const words = { Body, BodyForAgent, BodyForCommands, CommandBody, RawBody, mentions };
  return {
    ...message,
    ...words,
    attachments: attachments ?? message.attachments,
    revised: "edited",
    editedAt: edit.sentAt,
  };
}

/** Returns what it did, as the reason of the edit's fate. */
function correct(scope: Scope, before: MessageContent, edit: MessageContent): string {
  const after = scope.contentOf(before.id);
  const { id, source } = after;
  const state = scope.messageState(id);
  if (isWaiting(state)) return "it replaced the text of a message that was waiting";
  if (scope.historyOf(source).some((line) => line.id === id)) return "it replaced a line of the room's history";
  if (!state?.entryId && state?.fate !== "history") return "the model was never shown the message";

  const isCorrected = state.entryId
    ? isInWindow(scope, rewordTurn(scope, before, correctionOf(after), edit.message.attachments))
    : rewordHistory(scope, before, after);
  if (isCorrected) return "it corrected the context";
  const isForgotten = !state.entryId || state.entryId < (scope.lastEntry("reset")?.id ?? 0);
  if (isForgotten) return "its message is no longer in the context";
  // Only a summary has the old words.
  if (!isInWindow(scope, rewordNote(scope, before, editedText(after))))
    appendEntry(scope, null, { role: "marker", side: "user", text: noteOf(after) });
  return "it corrected the context";
}

export function applyEdit(scope: Scope, { messageId, editId }: Effect<"applyEdit">): void {
  const before = scope.contentOf(messageId);
  const edit = scope.contentOf(editId);
  const prompt = isWaiting(scope.messageState(messageId)) ? edit.prompt : before.prompt;
  const text = edit.prompt?.text ?? "";
  scope.reviseMessage(before, {
    message: withWordsOf(before.message, edit.message),
    // What the message quotes was no part of the edit's check.
    prompt: prompt && {
      ...prompt,
      text,
      edits: before.prompt?.edits,
      isChecked: edit.prompt?.isChecked && before.prompt?.isChecked,
    },
  });
  setFate(scope, editId, {
    fate: "applied",
    reason: correct(scope, before, edit),
    into: messageId,
  });
}

/** Their rows keep the words, for the operator. A run that goes on for others still ends with its lead's fate. */
function applyBan(scope: Scope, messages: number[], ban: Reason): void {
  for (const id of messages) {
    const state = scope.messageState(id);
    if (isWaiting(state)) setFate(scope, id, { fate: "stopped", ...ban });
    else if (state?.entryId) {
      rewordTurn(scope, scope.contentOf(id), TAGS.banned, []);
      rewordNote(scope, scope.contentOf(id), TAGS.banned);
    }
  }
}

export function applyDeletion(scope: Scope, { messages, chatter, by, ban }: Effect<"applyDeletion">): void {
  if (ban) return applyBan(scope, messages, ban);
  if (by === "hook") return;
  for (const id of messages.filter((one) => !chatter?.includes(one))) {
    const before = scope.contentOf(id);
    const state = scope.messageState(id);
    if (isWaiting(state)) setFate(scope, id, by ? EDITED_AWAY : DELETED);
    const wasPending = dropFromHistory(scope, before.source, id);
    if (by) continue;
    scope.reviseMessage(before, { message: { ...before.message, revised: "deleted" } });
    if (state?.entryId) rewordTurn(scope, before, TAGS.deleted, []);
    else if (state?.fate === "history" && !wasPending) rewordHistory(scope, before, scope.contentOf(id));
    rewordNote(scope, before, TAGS.deleted);
  }
}
