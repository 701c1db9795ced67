import { z } from "zod";
import type { Reason } from "../../machines/fate.ts";
import { agentText, spokenText } from "../../machines/message.ts";
import { isUndelivered, type StoredMessage, withSender } from "../../storage/agent/messages.ts";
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
import type { Pairing } from "../../storage/shared/pairing.ts";
import { UNANSWERED_FATES, type UnansweredPage, type UnansweredRow } from "../../visualizations/console/protocol.ts";
import { UNPAIRED } from "../inbound/access/pairing.ts";
import { shortened } from "../outbound/text/shortened.ts";
import { banOn, isBan } from "../rules/access/bans.ts";
import { changeFor } from "./advice.ts";
import { parseRef, type RowRef, sendRef } from "./refs.ts";
import { retryCaveat, retryObstacle, WHILE_BANNED } from "./retry-rules.ts";
import type { RetryPorts } from "./retry.ts";
import { messageRef } from "./sessions.ts";
import { startedBy } from "./started-by.ts";

const LONGEST_TEXT = 2000;
const CHECK_THE_CHAT = "Check that the bot may write in that chat, and is not blocked there.";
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

type Ports = Pick<RetryPorts, "stores" | "bans">;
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
    sessionKey: store.sessions.get(sessionKey ?? "")?.key,
    reply: textOfSend(entry),
    reason: `it could not be delivered: ${error}`,
    advice: CHECK_THE_CHAT,
    waits: false,
  };
}

/** A stranger's request may have been decided since their message was refused, and a ban made or lifted. */
function adviceNow(stored: StoredMessage, ban: Reason | undefined, pairing: Pairing, now: number): string | undefined {
  const last = stored.timeline.at(-1);
  if (ban) return changeFor({ ...stored, timeline: [{ at: now, fate: stored.fate, ...ban }] });
  if (last && isBan(last)) return "The ban has been lifted since.";
  if (!last || !Object.values(UNPAIRED).includes(last.reason)) return changeFor(stored);
  const { channel, accountId, sender } = withSender(stored);
  if (pairing.isPaired(channel, accountId, sender.id))
    return "They have been approved since. A retry answers this message.";
  const request = pairing
    .requests(channel, now)
    .find((one) => one.accountId === accountId && one.senderId === sender.id);
  if (request && request.rejectedAt === undefined) return "Approve their pairing request, and then retry this message.";
  const lapsed = last.reason === UNPAIRED.full ? last.reason : "the sender is not paired";
  return changeFor({ ...stored, timeline: [{ ...last, reason: request ? UNPAIRED.rejected : lapsed }] });
}

function messageRow({ stores, bans }: Ports, store: AgentStore, id: number, now: number): UnansweredRow {
  const { agentId, db, messages, outbox, sessions } = store;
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
  const ban = banOn(bans(), stored);
  const starter = startedBy(stored);
  const answersTo = stored.prompt?.trigger && stored.prompt.address;
  const obstacle = ban ? WHILE_BANNED : retryObstacle(stored);
  return {
    id: messageRef(agentId, id),
    fate,
    at: receivedAt,
    channel,
    accountId,
    to: peer.id,
    ...(answersTo && { channel: answersTo.channel, accountId: answersTo.accountId, to: answersTo.to }),
    room: peer.kind === "direct" ? undefined : String(roomName ?? peer.id),
    sender: starter
      ? undefined
      : { id: sender.id, name: sender.name, username: sender.username && String(sender.username) },
    startedBy: starter,
    sessionKey: sessions.get(sessionKey)?.key,
    text: shortened(text.filter(Boolean).join("\n"), LONGEST_TEXT),
    reply: lost && textOfSend(outbox.get(lost.id)),
    reason,
    key,
    advice: adviceNow(stored, ban, stores.shared.pairing, now) ?? (lost && CHECK_THE_CHAT),
    obstacle,
    caveat: obstacle ? undefined : retryCaveat(stored),
    waits: isWaitingFailure(db, id),
  };
}

/** One page of what got no answer, across the agents, the newest first. What damage hides is left out. */
export function unansweredPage(ports: Ports, query: UnansweredQuery, now: number): UnansweredPage {
  const found = ports.stores
    .agents()
    .flatMap((store) => unlessDamaged(() => entriesOf(store, query))?.map((entry) => ({ ...entry, store })) ?? [])
    .sort(newestFirst);
  const shown = found.slice(0, query.limit);
  const last = found.length > shown.length ? shown.at(-1) : undefined;
  return {
    messages: shown.flatMap(
      ({ store, kind, id }) =>
        unlessDamaged(() => (kind === "send" ? sendRow(store, id) : messageRow(ports, store, id, now))) ?? [],
    ),
    next: last && `${last.at}:${refOf(last)}`,
  };
}
