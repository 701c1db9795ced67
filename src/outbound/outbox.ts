import type { Reply } from "../../machines/chunk.ts";
import { type Address, addressKey } from "../../machines/message.ts";
import { isUndelivered } from "../../storage/agent/messages.ts";
import { isUnsent, type OutboxEntry, type OutboxState } from "../../storage/agent/outbox.ts";
import type { Config } from "../config/schema.ts";
import { getOrCreate } from "../config/setting.ts";
import { isAnswer, settleReply } from "../decisions/fates.ts";
import { ownerOfScope } from "../decisions/scope-keys.ts";
import type { Scope } from "../decisions/scope.ts";
import { appendEntry } from "../decisions/session.ts";
import { type DraftRefs, draftsNamedBy, recordStaleDrafts, takeOverDrafts } from "./draft-records.ts";
import { startOf } from "./text/chunks.ts";

// The decisions that put replies in the outbox, and record how their requests go.

export interface OutboxPorts {
  config(): Config;
}

const SENT_AGAIN = "[A message of yours that was reported undelivered is being sent again.]";
const WAS_CUT = "[A message of yours was too long for the chat and was cut, so nobody has read its end.]";
const QUOTED_LENGTH = 80;
const UNTRIED = { uncertain: 0, settledAt: null, platformId: null, error: null } as const;

export const skipsUncertain = (config: Config): boolean => config.delivery?.onUncertain === "skip";

/** They are in no model's context. */
export const isGatewayWords = ({ kind }: Pick<OutboxState, "kind">): boolean => kind === "notice" || kind === "aside";

function store(scope: Scope, reply: Reply, statusOf: (index: number) => OutboxEntry["status"]): OutboxEntry[] {
  const { chunks, ...header } = reply;
  const { now: createdAt, host } = scope;
  const stored = chunks.map((given, index): OutboxEntry => {
    const chunk = takeOverDrafts(scope, reply.address, given);
    const kind = chunk.overflow === "cut" && isAnswer(reply) ? "cut" : reply.kind;
    const [id, status] = [host.newId("outbox"), statusOf(index)];
    return { id, ...header, ...UNTRIED, kind, sessionKey: ownerOfScope(scope.key), chunk, status, createdAt };
  });
  for (const entry of stored) scope.records.push({ type: "outbox", entry });
  return stored;
}

function send(scope: Scope, reply: Reply, stored: OutboxEntry[], begun?: OutboxEntry): number[] {
  const { agentId, now: createdAt } = scope;
  const cut = stored.find(({ chunk }) => chunk.overflow === "cut");
  if (cut) tellModel(scope, cut, WAS_CUT);
  const entries = stored.map(({ id, chunk }) => ({ agentId, id, createdAt, pauseMs: chunk.pauseMs ?? 0 }));
  scope.effects.push({ type: "send", address: reply.address, entries, begun }, { type: "posted", reply });
  return stored.map(({ id }) => id);
}

/** Stores a reply, which is sent after the commit. Returns the IDs of its entries. */
export function post(scope: Scope, reply: Reply): number[] {
  const [first] = reply.chunks;
  if (!first) return [];
  // A chunk that will leave at once is marked now, which saves it a commit.
  const leavesAtOnce = scope.host.leavesAtOnce(reply.address) && !first.pauseMs && !first.postedBy;
  const stored = store(scope, reply, (index) => (index === 0 && leavesAtOnce ? "sending" : "pending"));
  return send(scope, reply, stored, leavesAtOnce ? stored[0] : undefined);
}

/** Stores a reply that is not sent until `postHeld`. Returns the IDs of its entries. */
export function hold(scope: Scope, reply: Reply): number[] {
  return store(scope, reply, () => "held").map(({ id }) => id);
}

/** Their day of attempts begins now. */
export function postHeld(scope: Scope, held: OutboxEntry[]): number[] {
  const [first] = held;
  if (!first || first.kind === "draft") return [];
  for (const { address: _address, chunk: _chunk, ...state } of held)
    scope.updateOutbox(state, { status: "pending", createdAt: scope.now });
  const { kind, address, turn, callKey } = first;
  return send(scope, { kind, address, turn, callKey, chunks: held.map(({ chunk }) => chunk) }, held);
}

/** Calls off what a turn has not begun to send, except answers that were complete. */
export function withdraw(scope: Scope, address: Address, turn: number): void {
  const entries = scope
    .outboxOfTurn(turn)
    .filter(({ status, kind }) => status === "pending" && ["block", "tool", "aside"].includes(kind));
  markWithdrawn(scope, address, entries);
}

/** Calls off the session's replies that `where` picks, complete or not. The gateway's notices and an operator's words still go out. */
export function withdrawUnsent(
  scope: Scope,
  where: (entry: { address: Address; turn: number | null }) => boolean,
): void {
  const replies = new Map<string, { address: Address; waiting: OutboxState[] }>();
  for (const { id, address, turn, kind } of scope.stored.outbox.unsentOf(scope.key)) {
    const entry = kind !== "notice" && turn !== null && where({ address, turn }) ? scope.outboxState(id) : undefined;
    // A request in flight cannot be called back, but it is not repeated.
    if (entry?.status === "sending") scope.updateOutbox(entry, { settledAt: scope.now });
    if (entry?.status === "pending")
      getOrCreate(replies, turn + addressKey(address), () => ({ address, waiting: [] })).waiting.push(entry);
  }
  for (const { address, waiting } of replies.values()) withdrawRest(scope, address, waiting);
}

/** Withdraws the end of one turn's reply, and tells the model where that begins. */
function withdrawRest(scope: Scope, address: Address, entries: OutboxState[]): void {
  markWithdrawn(scope, address, entries);
  const first = entries.find(({ kind }) => kind !== "aside");
  if (!first) return;
  if (first.turn !== null) settleReply(scope, first.turn);
  // A request may fail after the `/new` that called it off, and the fresh context knows nothing of it.
  if (first.settledAt !== null && scope.lastEntry("reset")?.at === first.settledAt) return;
  const { content, media } = scope.stored.outbox.get(first.id).chunk;
  const place = media ? "its file" : JSON.stringify(startOf(content.text, QUOTED_LENGTH));
  tellModel(
    scope,
    first,
    `[A message of yours was stopped while it was being sent. It was withdrawn from ${place} on.]`,
  );
}

function markWithdrawn(scope: Scope, address: Address, entries: OutboxState[]): void {
  for (const entry of entries) {
    scope.updateOutbox(entry, { status: "withdrawn", settledAt: scope.now });
    leaveDrafts(scope, entry);
  }
  if (entries.length > 0) scope.effects.push({ type: "withdraw", address, ids: entries.map(({ id }) => id) });
}

/** For an entry that will not be sent. Only a final names drafts. */
function leaveDrafts(scope: Scope, { id, kind }: OutboxState): void {
  if (kind !== "final" && kind !== "cut") return;
  const { address, chunk } = scope.stored.outbox.get(id);
  recordStaleDrafts(scope, { address, messageIds: draftsNamedBy(chunk) });
}

/** Returns false if it is no longer to be sent. */
export function beginSend(scope: Scope, { id }: { id: number }, ports: OutboxPorts): boolean {
  settleInterrupted(scope, { id }, ports);
  const entry = scope.outboxState(id);
  if (entry?.status === "pending") scope.updateOutbox(entry, { status: "sending" });
  return entry?.status === "pending";
}

/** If a gateway that is gone was sending it, the request may or may not have arrived. */
export function settleInterrupted(scope: Scope, { id }: { id: number }, ports: OutboxPorts): void {
  if (scope.outboxState(id)?.status !== "sending") return;
  recordFailure(scope, { id, error: "the gateway stopped while sending it", isUncertain: true });
  if (skipsUncertain(ports.config())) giveUp(scope, { id });
}

/** `stale` are the drafts that the chunk named and did not become. */
export function recordSent(scope: Scope, sent: { id: number; messageId?: string; stale?: DraftRefs }): void {
  const { id, messageId, stale } = sent;
  const entry = scope.outboxState(id);
  if (!entry) return;
  if (stale) recordStaleDrafts(scope, stale);
  scope.updateOutbox(entry, { status: "sent", platformId: messageId ?? null, error: null, settledAt: scope.now });
  scope.effects.push({ type: "sent", id });
  if (entry.turn !== null) settleReply(scope, entry.turn);
}

/** Puts an entry that was being sent back to wait for another attempt, unless it has been called off since. */
export function recordFailure(scope: Scope, failure: { id: number; error: string; isUncertain: boolean }): void {
  const entry = scope.outboxState(failure.id);
  if (entry?.status !== "sending") return;
  const uncertain = failure.isUncertain ? 1 : entry.uncertain;
  const changes = { status: "pending", error: failure.error, uncertain } as const;
  if (entry.settledAt === null) scope.updateOutbox(entry, changes);
  else withdrawRest(scope, scope.stored.outbox.get(entry.id).address, [{ ...entry, ...changes }]);
}

export function lossInWords({ uncertain, error }: OutboxState): string {
  const what = uncertain ? "may not have been delivered" : "could not be delivered, so nobody has read it";
  return `${what}: ${JSON.stringify(error ?? "it was withdrawn")}`;
}

export function giveUp(scope: Scope, { id }: { id: number }): void {
  const entry = scope.outboxState(id);
  if (!entry || !isUnsent(entry)) return;
  scope.updateOutbox(entry, { status: "failed", settledAt: scope.now });
  leaveDrafts(scope, entry);
  tellModel(scope, entry, `[A message of yours ${lossInWords(entry)}]`);
  if (entry.turn !== null) settleReply(scope, entry.turn);
}

/** Puts those that were given up back in line for another day of attempts, and returns how many they are. */
export function resend(scope: Scope, { ids }: { ids: number[] }): number {
  const lost = ids
    .flatMap((id) => scope.outboxState(id) ?? [])
    .filter(({ status, kind }) => status === "failed" && kind !== "aside");
  for (const entry of lost) {
    scope.updateOutbox(entry, { status: "pending", settledAt: null, createdAt: scope.now });
    if (entry.turn !== null) reopen(scope, entry.turn);
    const entries = [{ agentId: scope.agentId, id: entry.id, createdAt: scope.now, pauseMs: 0 }];
    scope.effects.push({ type: "send", address: scope.stored.outbox.get(entry.id).address, entries });
    tellModel(scope, entry, SENT_AGAIN);
  }
  return lost.length;
}

/** Puts an undelivered message back to `replying`. Nothing else takes a final fate back. */
function reopen(scope: Scope, messageId: number): void {
  const state = scope.messageState(messageId);
  if (!state || !isUndelivered(state)) return;
  const step = { fate: "replying", reason: "an operator had its reply sent again", at: scope.now } as const;
  scope.updateMessage(state, { fate: step.fate, timeline: [...state.timeline, step] });
}

/** Leaves a note about an entry for the model's next request, if it is one that the model wrote. */
function tellModel(scope: Scope, entry: OutboxState, text: string): void {
  if (entry.sessionKey !== null && !isGatewayWords(entry))
    appendEntry(scope, entry.turn, { role: "marker", side: "user", text });
}
