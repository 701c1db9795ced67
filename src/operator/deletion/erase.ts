import { isFinal } from "../../../machines/fate.ts";
import { messagesOf } from "../../../machines/session/context.ts";
import { waitsForPerson } from "../../../machines/session/machine.ts";
import type { SessionRows } from "../../../storage/agent/erasing.ts";
import type { Job } from "../../../storage/agent/jobs.ts";
import { isUnsent, type OutboxEntry } from "../../../storage/agent/outbox.ts";
import type { Session } from "../../../storage/agent/sessions.ts";
import type { StoredEntry } from "../../../storage/agent/transcript.ts";
import type { Traces } from "../../../storage/shared/deletions.ts";
import { filesSavedFor } from "../../agent/media/inbox.ts";
import type { SessionPorts } from "../../agent/ports.ts";
import { closeTask, saveTask } from "../../agent/tasks/tasks.ts";
import { tell } from "../../agent/tell.ts";
import { isOpen, setFate, settleReply } from "../../decisions/fates.ts";
import { removeJob, saveJob } from "../../decisions/jobs.ts";
import { ownerOfScope } from "../../decisions/scope-keys.ts";
import type { Scope } from "../../decisions/scope.ts";
import { draftsNamedBy, recordStaleDrafts } from "../../outbound/draft-records.ts";
import { type Erasure, erasureOf, gone } from "./erasure.ts";
import { remindersOf } from "./findings.ts";
import { Person } from "./person.ts";
import { Share } from "./share.ts";

// The decision that deletes a session, or takes a person out of one. Making it twice does no harm.

const DELETED = { fate: "stopped", reason: "an operator deleted it" } as const;
const SHARED_TURN = {
  fate: "stopped",
  reason: "it shared a turn with somebody whom an operator had forgotten",
} as const;

const idsOf = (rows: { id: number }[]): number[] => rows.map(({ id }) => id);

/** Ends what is open among rows that are about to go, so that their deliveries and whoever watches hear of it. */
function endWork(scope: Scope, rows: Pick<SessionRows, "messages" | "sends" | "tasks">): void {
  for (const { id, fate } of rows.messages) if (!isFinal(fate)) setFate(scope, id, DELETED);
  for (const task of rows.tasks) if (!task.outcome) closeTask(scope, task, "withdrawn");
  for (const { address, chunk, ...state } of rows.sends.filter(isOwed)) {
    scope.updateOutbox(state, { status: "withdrawn", settledAt: scope.now });
    // A request in flight may be making a reply of its draft, which has to go all the same.
    recordStaleDrafts(scope, { address, messageIds: draftsNamedBy(chunk) });
    scope.effects.push({ type: "withdraw", address, ids: [state.id] });
  }
}

const isOwed = (send: OutboxEntry): boolean => isUnsent(send) || send.status === "held";

function eraseWhole(scope: Scope, rows: SessionRows, jobs: Job[]): void {
  for (const job of jobs) removeJob(scope, job);
  endWork(scope, rows);
  scope.host.router.rebuild(scope);
  scope.records.push({ type: "erased", rows: { owner: scope.key, extent: "all" } });
}

/** Without its summary, the model is shown again what that stood for, and the next compaction sums up what is left. */
function windowOf(session: Session, left: StoredEntry[]): Pick<Session, "windowStart" | "summaryId" | "windowTurns"> {
  let { windowStart, summaryId } = session;
  if (summaryId !== null && !left.some(({ id }) => id === summaryId)) {
    const { id = 0, entry } = left.findLast((one) => ["reset", "compaction"].includes(one.entry.role)) ?? {};
    [windowStart, summaryId] = entry?.role === "compaction" ? [entry.firstKeptId, id] : [id, null];
  }
  const windowTurns = left.filter(({ id, entry }) => id >= windowStart && entry.role === "user").length;
  return { windowStart, summaryId, windowTurns };
}

/** The transcript as the erasure leaves it. */
function entriesLeft({ entries }: SessionRows, erasure: Erasure | undefined): StoredEntry[] {
  const changes = new Map(erasure?.entries.map((change) => [change.row, change.after]));
  return entries.flatMap((stored) => {
    const entry = changes.has(stored) ? changes.get(stored) : stored.entry;
    return entry ? { ...stored, entry } : [];
  });
}

function writeErasure(scope: Scope, { rows, person }: Share, erasure: Erasure): void {
  const { messages, timelines, entries, sends, tasks, jobs, asides } = erasure;
  for (const { row, after } of messages) {
    if (after) scope.reviseMessage(row, { message: after });
    else scope.records.push({ type: "history", source: row.source, id: row.id, isPending: false });
  }
  for (const { row, after } of timelines) if (after) scope.updateMessage(row, { timeline: after });
  for (const { row, after } of entries)
    if (after) scope.records.push({ type: "entryContent", entry: { id: row.id, entry: after } });
  for (const { after } of tasks) if (after) saveTask(scope, after);
  for (const { row, after } of jobs) {
    if (after) saveJob(scope, after);
    else removeJob(scope, row);
  }
  const ids = {
    messages: idsOf(gone(messages)),
    entries: idsOf(gone(entries)),
    sends: idsOf(gone(sends)),
    tasks: idsOf(gone(tasks)),
    asides,
  };
  const chunks = sends.flatMap(({ row, after }) => (after ? { id: row.id, chunk: after } : []));
  scope.records.push({ type: "erased", rows: { owner: ownerOfScope(scope.key), extent: "some", ids, chunks } });
  scope.updateSession(({ origin, lastRoute, ...session }) => ({
    ...windowOf(session, entriesLeft(rows, erasure)),
    origin: origin && person.hasChat(origin.channel, origin.peer.id) ? undefined : origin,
    lastRoute: person.isAt(lastRoute) ? undefined : lastRoute,
  }));
}

/** Whether the session can go on as it is: no model has the old transcript, and nothing that it holds has changed. */
function isUndisturbed(scope: Scope, share: Share, erasure: Erasure): boolean {
  const snapshot = scope.host.router.snapshotOf(scope);
  const { ids, chats } = share.person.traces;
  const context = JSON.stringify(snapshot.context);
  const names = (id: string): boolean => context.includes(`/${id}"`) || context.includes(`\\"${id}\\"`);
  return (
    (snapshot.value === "idle" || waitsForPerson(snapshot)) &&
    ![...ids, ...chats].some(names) &&
    !erasure.tasks.some(({ row }) => !row.outcome)
  );
}

function erasePart(scope: Scope, share: Share, erasure: Erasure, { setups }: SessionPorts): void {
  const hasSession = scope.session() !== undefined;
  const goesOn = !hasSession || isUndisturbed(scope, share, erasure);
  const run = hasSession ? scope.host.router.snapshotOf(scope).context.run : null;
  // Others who were being answered in the same turn lose that answer.
  const inRun = run && share.turns.has(run.lead.id) ? messagesOf(run.inputs) : [];
  const sends = gone(erasure.sends);
  const owedTurns = new Set(sends.flatMap((send) => (isOwed(send) && send.turn) || []));
  const waiting = share.rows.messages.filter(({ id, joined }) => {
    const lead = joined ?? id;
    return !share.messageIds.has(id) && (inRun.includes(id) || (share.turns.has(lead) && owedTurns.has(lead)));
  });
  for (const { id } of waiting) setFate(scope, id, SHARED_TURN);
  endWork(scope, { messages: gone(erasure.messages), sends, tasks: gone(erasure.tasks) });
  for (const turn of owedTurns) if (isOpen(scope, turn)) settleReply(scope, turn);
  writeErasure(scope, share, erasure);
  if (!goesOn) scope.host.router.rebuild(scope);
  tell(scope, setups, idsOf(waiting), "stopped");
}

/** Without `traces` the whole session goes. Returns the saved files that its transcript still names. */
export function erase(scope: Scope, { traces }: { traces?: Traces }, ports: SessionPorts): string[] {
  const rows = scope.stored.erasing.rowsOf(ownerOfScope(scope.key));
  const share = traces && new Share(scope.key, rows, new Person(traces));
  if (!share || share.isWhole) {
    eraseWhole(scope, rows, share?.jobs ?? remindersOf(rows));
    return [];
  }
  const erasure = erasureOf(share);
  if (erasure) erasePart(scope, share, erasure, ports);
  return entriesLeft(rows, erasure).flatMap(({ entry }) => filesSavedFor(entry));
}
