import { messagesOf } from "../../machines/session/context.ts";
import type { SessionSignal } from "../../machines/session/events.ts";
import type { SessionSnapshot } from "../../machines/session/machine.ts";
import { isWaiting } from "../agent/revisions.ts";
import { closeTask } from "../agent/tasks/tasks.ts";
import { Turn } from "../agent/turn.ts";
import type { SessionPorts } from "../agent/ports.ts";
import { isOutage } from "../decisions/decision.ts";
import { setFate } from "../decisions/fates.ts";
import type { Scope } from "../decisions/scope.ts";
import { messageOf } from "../errors.ts";

// Handing a session messages that are stored already.

/** The message that an edit changes, now that the hooks have passed it. Of a refused one it takes the place. */
function editedBy(scope: Scope, id: number): number | undefined {
  const { edits } = scope.contentOf(id).prompt ?? {};
  const state = edits === undefined ? undefined : scope.messageState(edits);
  if (!state) return undefined;
  // An earlier edit that was waiting too has been applied or refused since.
  return state.fate === "applied" || (state.fate === "refused" && !state.entryId)
    ? editedBy(scope, state.id)
    : state.id;
}

/** One damaged message must not keep the others from their session. */
function resubmit(
  scope: Scope,
  id: number,
  { setups, log }: SessionPorts,
  extra?: { fromBacklog: true } | { wasUnheard: true },
): void {
  const state = scope.messageState(id);
  let signal: SessionSignal;
  try {
    const message = Turn.inScope(setups, scope, id).toSignal(!state?.entryId);
    const messageId = message.needsCheck || state?.entryId ? undefined : editedBy(scope, id);
    signal = messageId === undefined ? { ...message, ...extra } : { type: "edited", messageId, input: message.input };
  } catch (error) {
    if (isOutage(error)) throw error;
    log.error({ err: error, session: scope.key }, "a session could not take a stored message");
    const session = extra ? "session" : "rebuilt session";
    return setFate(scope, id, { fate: "set_aside", reason: `its ${session} could not take it: ${messageOf(error)}` });
  }
  if (state?.timeline.at(-1)?.inBacklog) setFate(scope, id, { fate: "received", reason: "it left the backlog" });
  scope.host.router.send(scope, signal);
}

/** For a session that has started afresh: every message that has no final fate yet. */
export function resubmitPending(scope: Scope, ports: SessionPorts): void {
  // The open turn ends the transcript, so it goes on first. After another, it would answer that one's text.
  const pending = scope.pendingMessages().sort((a, b) => Number(!a.entryId) - Number(!b.entryId));
  for (const { id, prompt, waitsFor, fate } of pending)
    if (prompt && !waitsFor && fate !== "replying") resubmit(scope, id, ports);
}

/** A decision stores a message before it hands it over, so a rebuild in between has done that already. */
export function wasResubmitted({ records }: Scope, signal: SessionSignal): boolean {
  if (!("input" in signal) || "fromBacklog" in signal || "wasUnheard" in signal) return false;
  const events = records.flatMap((record) => (record.type === "journal" ? record.entry.event : []));
  const rebuilt = events.findLastIndex(({ type }) => type === "rebuilt");
  return (
    rebuilt >= 0 &&
    events.slice(rebuilt).some((event) => event.type === "message" && event.input.id === signal.input.id)
  );
}

/** For the same: its held replies and takeovers stand. A call that waited for approval went with its run. */
export function restoreTasks(scope: Scope): void {
  const open = scope.stored.tasks.openOf(scope.key).filter(({ code }) => !scope.task(code)?.outcome);
  for (const task of open) if (task.kind === "approval") closeTask(scope, task, "withdrawn");
  const reviews = open.flatMap(({ kind, code }) => (kind === "review" ? code : []));
  const takeovers = open.flatMap((task) =>
    task.kind === "takeover" ? { chat: task.chat.key, task: task.code, lapseMs: task.lapseMs } : [],
  );
  if (reviews.length + takeovers.length > 0)
    scope.host.router.send(scope, { type: "tasks.restored", reviews, takeovers });
}

/** Messages that a process without the hooks took may still be waiting. They are handed over afresh. */
export function recallUnchecked(scope: Scope, { value, context }: SessionSnapshot, ports: SessionPorts): void {
  const { run, queue, batches } = context;
  const chosen = value === "awaitingSlot" && run?.purpose !== "recovery" ? (run?.inputs ?? []) : [];
  const messages = messagesOf([...chosen, ...queue, ...batches.map(({ input }) => input)])
    .filter((id) => isWaiting(scope.messageState(id)) && ports.setups.hooks.holdsBack(scope.contentOf(id).prompt))
    .sort((a, b) => a - b);
  if (messages.length === 0) return;
  scope.host.router.send(scope, { type: "deleted", messages, by: "hook" });
  // They were in the snapshot, so there is room for them.
  for (const id of messages) resubmit(scope, id, ports, { fromBacklog: true });
}

export function readBacklog(scope: Scope, count: number, ports: SessionPorts): void {
  for (const id of scope.stored.messages.backlog(scope.key, count)) resubmit(scope, id, ports, { fromBacklog: true });
}

export function readHeard(scope: Scope, ids: number[], ports: SessionPorts): void {
  for (const id of ids) resubmit(scope, id, ports, { wasUnheard: true });
}
