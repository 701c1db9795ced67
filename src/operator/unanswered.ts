import { z } from "zod";
import { agentText, spokenText } from "../../machines/message.ts";
import { isUndelivered, withSender } from "../../storage/agent/messages.ts";
import type { OutboxEntry } from "../../storage/agent/outbox.ts";
import type { AgentStore } from "../../storage/agent/store.ts";
import {
  isWaitingFailure,
  type Place,
  straySends,
  unansweredWith,
  waitingFailures,
} from "../../storage/agent/unanswered.ts";
import { unlessDamaged } from "../../storage/damage.ts";
import { UNANSWERED_FATES, type UnansweredPage, type UnansweredRow } from "../../visualizations/console/protocol.ts";
import { shortened } from "../outbound/text/shortened.ts";
import { CHECK_THE_CHAT, changeFor } from "./advice.ts";
import { parseRef, type RowRef, sendRef } from "./refs.ts";
import { retryCaveat, retryObstacle } from "./retry-rules.ts";
import { messageRef } from "./sessions.ts";

const LONGEST_TEXT = 2000;
const LAST = Number.MAX_SAFE_INTEGER;

export const unansweredQuery = z.object({
  fate: z.enum([...UNANSWERED_FATES, "waiting"]).optional(),
  before: z
    .string()
    .regex(/^\d{1,16}:/, "expected the `next` of a page")
    .optional(),
  limit: z.coerce.number().int().min(1).max(200).default(25),
});

export type UnansweredQuery = z.output<typeof unansweredQuery>;

type Entry = Place & RowRef;

const tableOf = ({ agentId, kind }: Omit<RowRef, "id">): string => `${agentId}/${kind}`;
const refOf = ({ agentId, kind, id }: RowRef): string => (kind === "send" ? sendRef : messageRef)(agentId, id);

function newestFirst(a: Entry, b: Entry): number {
  if (a.at !== b.at) return b.at - a.at;
  if (tableOf(a) === tableOf(b)) return b.id - a.id;
  return tableOf(a) < tableOf(b) ? 1 : -1;
}

/** Where a page starts in one table. Each has IDs of its own, so rows of one moment are ordered by their table first. */
function startIn(table: Omit<RowRef, "id">, before: string | undefined): Place {
  if (before === undefined) return { at: LAST, id: 0 };
  const [at, ref] = [Number.parseInt(before), parseRef(before.slice(before.indexOf(":") + 1))];
  if (tableOf(table) === tableOf(ref)) return { at, id: ref.id };
  return { at, id: tableOf(table) < tableOf(ref) ? LAST : 0 };
}

function entriesOf({ agentId, db }: AgentStore, { fate, before, limit }: UnansweredQuery): Entry[] {
  const from = (kind: RowRef["kind"], read: (start: Place) => Place[]): Entry[] =>
    read(startIn({ agentId, kind }, before)).map(({ at, id }) => ({ agentId, kind, at, id }));
  if (fate === "waiting") return from("message", (start) => waitingFailures(db, start, limit + 1));
  const messages = (fate ? [fate] : UNANSWERED_FATES)
    .flatMap((one) => from("message", (start) => unansweredWith(db, one, start, limit + 1)))
    .sort(newestFirst);
  if (fate && fate !== "failed") return messages;
  // No older send can be on this page, and looking further would pass over every undelivered reply.
  const since = messages[limit]?.at ?? 0;
  return [...messages, ...from("send", (start) => straySends(db, start, since, limit + 1))];
}

const textOfSend = ({ chunk }: OutboxEntry): string =>
  shortened(chunk.content.text || `[${chunk.media?.kind}]`, LONGEST_TEXT);

function sendRow(store: AgentStore, id: number): UnansweredRow {
  const entry = store.outbox.get(id);
  const { address, createdAt, sessionKey, error } = entry;
  return {
    id: sendRef(store.agentId, id),
    fate: "failed",
    at: createdAt,
    channel: address.channel,
    accountId: address.accountId,
    to: address.to,
    sessionKey: sessionKey ?? undefined,
    reply: textOfSend(entry),
    reason: `it could not be delivered: ${error}`,
    advice: CHECK_THE_CHAT,
    waits: false,
  };
}

function messageRow({ agentId, db, messages, outbox, sessions }: AgentStore, id: number): UnansweredRow {
  const stored = messages.get(id);
  const { message, fate, receivedAt, sessionKey, timeline } = stored;
  const { channel, accountId, peer, roomName, sender } = withSender(stored);
  const { reason = "", key } = timeline.at(-1) ?? {};
  // What an adapter got wrong is stored as it came.
  const files = Array.isArray(message.attachments) ? message.attachments : [];
  const text = [String(agentText(message)), ...files.map((file) => spokenText(file) ?? `[${file.kind}]`)];
  const lost = isUndelivered(stored)
    ? outbox.ofTurn(id).find(({ status, kind }) => status === "failed" && kind !== "aside")
    : undefined;
  const obstacle = retryObstacle(stored);
  return {
    id: messageRef(agentId, id),
    fate,
    at: receivedAt,
    channel,
    accountId,
    to: peer.id,
    room: peer.kind === "direct" ? undefined : String(roomName ?? peer.id),
    sender: { id: sender.id, name: sender.name, username: sender.username && String(sender.username) },
    sessionKey: sessions.get(sessionKey)?.key,
    text: shortened(text.filter(Boolean).join("\n"), LONGEST_TEXT),
    reply: lost && textOfSend(outbox.get(lost.id)),
    reason,
    key,
    advice: changeFor(stored),
    obstacle,
    caveat: obstacle ? undefined : retryCaveat(stored),
    waits: isWaitingFailure(db, id),
  };
}

/** One page of what got no answer, across the agents, the newest first. What damage hides is left out. */
export function unansweredPage(stores: readonly AgentStore[], query: UnansweredQuery): UnansweredPage {
  const found = stores
    .flatMap((store) => unlessDamaged(() => entriesOf(store, query))?.map((entry) => ({ ...entry, store })) ?? [])
    .sort(newestFirst);
  const shown = found.slice(0, query.limit);
  const last = found.length > shown.length ? shown.at(-1) : undefined;
  return {
    messages: shown.flatMap(
      ({ store, kind, id }) => unlessDamaged(() => (kind === "send" ? sendRow : messageRow)(store, id)) ?? [],
    ),
    next: last && `${last.at}:${refOf(last)}`,
  };
}
