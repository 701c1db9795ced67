import type { Fate, Reason, Verdict } from "../../machines/fate.ts";
import type { Address, InboundMessage, Incoming, TurnOrigin } from "../../machines/message.ts";
import type { Input } from "../../machines/session/context.ts";
import type { Directives } from "../../machines/settings.ts";
import { type Database, fromJson, fromOptionalJson, toOptionalJson } from "../database.ts";
import type { RowCache } from "../row-cache.ts";

/** What set off the turn of a schedule or a webhook, and how it is run. */
export interface Trigger {
  /** A `reminder` is a job that a sender made. A `wake` is a webhook that asks for a heartbeat. */
  kind: "job" | "reminder" | "heartbeat" | "webhook" | "wake";
  name?: string;
  jobId?: string;
  dueAt?: number;
  /** Later occurrences had passed too by the time that it started. */
  hasMissed?: true;
  /** Its run begins with an empty context. */
  isFresh?: true;
  /** As `provider/model`. */
  model?: string;
  /** 0 is unlimited. */
  timeoutMs?: number;
  /** As its job has them. */
  tools?: string[];
  /** Of what a webhook's call asked for, if it had an idempotency key. */
  digest?: string;
}

export const isHeartbeat = (trigger: Trigger | undefined): boolean =>
  trigger?.kind === "heartbeat" || trigger?.kind === "wake";

/** What admission made of a message that goes to its session. */
export interface Prompt {
  kind: Input["kind"];
  /** The text for the model, without directives. For a compaction, what to focus on. */
  text: string;
  directives: Directives;
  mentioned: boolean;
  /** In a broadcast, how many agents the group has. */
  participants?: number;
  /** It is what followed a command, and so is not debounced. */
  fromCommand?: true;
  /** Why it counts as unaddressed. */
  gate?: Reason;
  /** OpenClaw overheard it, so it is no sign that its session has been used here. */
  imported?: true;
  /** Only a wildcard or an open policy admitted its sender. Release 0.1.0 did not store that. */
  guest?: boolean;
  /** The plugin that answers it in place of the model. */
  claimedBy?: string;
  /** Unset for what a person wrote, in a chat or as the operator. */
  origin?: TurnOrigin;
  trigger?: Trigger;
  /** The `beforeTurn` hooks have passed it. */
  isChecked?: true;
  /** For an edit that has to pass those first: the message that it changes. */
  edits?: number;
  /** Where its replies go, if not back to the message's conversation. */
  address?: Address;
}

/** A message in some agent's store. */
export interface MessageRef {
  agentId: string;
  id: number;
  sessionKey?: string;
}

/** The part of a stored message that only an edit, a deletion or a transcript changes. */
export interface MessageContent {
  id: number;
  sessionKey: string;
  source: string;
  message: Incoming;
  prompt?: Prompt;
}

export type TimelineStep = Verdict & {
  at: number;
  /** An operator has seen this failure, and wants no retry. */
  dismissed?: true;
};

/** Where it is on its way. */
export interface MessageState extends Pick<MessageContent, "id" | "sessionKey"> {
  fate: Fate;
  /** The message whose turn it was merged or steered into, that it duplicates, or that it was retried as. */
  joined: number | null;
  /** The transcript entry that holds it, once a run has taken it. */
  entryId: number | null;
  timeline: TimelineStep[];
  /** In a sequential broadcast, the previous agent's copy. */
  waitsFor?: MessageRef;
}

export type StoredMessage = MessageContent & MessageState & { receivedAt: number };

/** A message that was refused, or was a duplicate. */
export interface Refusal extends Pick<StoredMessage, "id" | "sessionKey" | "source" | "receivedAt"> {
  fate: "refused" | "duplicate";
  senderId: string | null;
  isDirect: boolean;
  /** The config key that refused it. */
  key: string | null;
  drewReply: boolean;
}

/** A bot in one conversation of a session. */
export interface ExchangeQuery extends Pick<MessageContent, "sessionKey" | "source"> {
  botId: string;
  /** The reason with which its messages are refused once the exchange has ended. */
  ending: string;
  /** How many of the session's newest messages to read. */
  lookBack: number;
}

/** Where a sender has to be named and there is none, the turn's origin stands in. */
export function withSender({ message, prompt }: MessageContent): InboundMessage {
  return { ...message, sender: message.sender ?? { id: prompt?.origin ?? "unknown" } };
}

const LONGEST_CACHED = 4096;
const TURN_LOOK_BACK = 1000;

type Row = Omit<StoredMessage, "message" | "prompt" | "waitsFor" | "timeline"> & {
  message: string;
  prompt: string | null;
  waitsFor: string | null;
  timeline: string;
};

const STATE = "id, session_key AS sessionKey, fate, joined, timeline, entry_id AS entryId, waits_for AS waitsFor";
const STATE_BY_ID = `SELECT ${STATE} FROM messages WHERE id = ?`;
const SELECT = `SELECT ${STATE}, source, received_at AS receivedAt, message, prompt FROM messages`;
const ADD = `INSERT INTO messages (id, session_key, source, platform_id, received_at, fate, joined, message, prompt, timeline, waits_for)
  VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`;
const SAVE_STATE = "UPDATE messages SET fate = ?, joined = ?, entry_id = ?, timeline = ?, waits_for = ? WHERE id = ?";

/** Its reply was written, and only the sending failed. */
export const isUndelivered = ({ fate, timeline }: MessageState): boolean =>
  fate === "failed" && timeline.at(-2)?.fate === "replying";
const IS_UNDELIVERED = "fate = 'failed' AND timeline ->> '$[#-2].fate' = 'replying'";
/** The model has not even been given a line about it. */
export const isUnheard = ({ fate, entryId, timeline }: MessageState): boolean =>
  fate === "dropped" && entryId === null && timeline.at(-1)?.retryable === true;
const IS_UNHEARD = "fate = 'dropped' AND entry_id IS NULL AND timeline ->> '$[#-1].retryable'";
const IS_UNANSWERED = `(fate IN ('failed', 'set_aside') AND (${IS_UNDELIVERED}) IS NOT TRUE OR ${IS_UNHEARD}) AND joined IS NULL
  AND (message ->> 'revised') IS NOT 'deleted'`;
const TEXT =
  "coalesce(message ->> 'BodyForAgent', message ->> 'CommandBody', message ->> 'RawBody', message ->> 'Body', '')";
const SPOKEN = "coalesce(message ->> '$.attachments[0].transcript.text', '')";

const DREW_REPLY = "EXISTS (SELECT 1 FROM outbox WHERE turn = messages.id AND kind NOT IN ('forward', 'aside'))";
const IS_REFUSAL = "fate IN ('refused', 'duplicate')";
const SENDER_ID = "message ->> '$.sender.id'";
const IS_PERSONS = `NOT ${IS_REFUSAL} AND ${SENDER_ID} NOT NULL AND (message ->> '$.sender.isBot') IS NOT TRUE`;

export const IS_PENDING = "fate IN ('received', 'debouncing', 'queued', 'running', 'replying')";

/** An edit or deletion is stored under an ID that sorts right behind its message's, so that one index finds both. */
export const versionId = (platformId: string, eventId: string): string => `${platformId}\t${eventId}`;
const versionRange = (platformId: string): string[] => [platformId, `${platformId}\n`];

function toMessage(row: Row): StoredMessage {
  return {
    ...row,
    message: fromJson(row.message),
    prompt: fromOptionalJson(row.prompt),
    waitsFor: fromOptionalJson(row.waitsFor),
    timeline: fromJson(row.timeline),
  };
}

/** Every inbound message and its fate. The rows are also the dedupe record. */
export class Messages {
  readonly #contents: RowCache<number, MessageContent>;
  readonly #states: RowCache<number, MessageState>;

  constructor(private readonly db: Database) {
    this.#contents = db.cacheOf("messages", [ADD, SAVE_STATE]);
    this.#states = db.cacheOf("messages", [ADD, SAVE_STATE]);
  }

  add({ id, sessionKey, source, receivedAt, message, prompt, fate, joined, timeline, waitsFor }: StoredMessage): void {
    const json = [message, prompt, timeline, waitsFor].map(toOptionalJson);
    this.db.run(ADD, id, sessionKey, source, message.id ?? null, receivedAt, fate, joined, ...json);
    this.#states.set(id, { id, sessionKey, fate, joined, timeline, entryId: null, waitsFor });
  }

  saveState({ id, fate, joined, entryId, timeline, waitsFor }: MessageState): void {
    this.db.run(SAVE_STATE, fate, joined, entryId, JSON.stringify(timeline), toOptionalJson(waitsFor), id);
    this.#states.update(id, { fate, joined, entryId, timeline, waitsFor });
  }

  saveContent({ id, message, prompt }: MessageContent): void {
    this.db.run(
      "UPDATE messages SET message = ?, prompt = ? WHERE id = ?",
      JSON.stringify(message),
      toOptionalJson(prompt),
      id,
    );
  }

  find(id: number): StoredMessage | undefined {
    const row = this.db.get<Row>(`${SELECT} WHERE id = ?`, id);
    return row && toMessage(row);
  }

  get(id: number): StoredMessage {
    const message = this.find(id);
    if (!message) throw new Error(`Message ${id} is not in ${this.db.file}`);
    return message;
  }

  contentOf(id: number): MessageContent {
    const known = this.#contents.get(id);
    if (known) return known;
    const row = this.db.get<Pick<Row, keyof MessageContent>>(
      "SELECT id, session_key AS sessionKey, source, message, prompt FROM messages WHERE id = ?",
      id,
    );
    if (!row) throw new Error(`Message ${id} is not in ${this.db.file}`);
    const content: MessageContent = { ...row, message: fromJson(row.message), prompt: fromOptionalJson(row.prompt) };
    if (row.message.length <= LONGEST_CACHED) this.#contents.set(id, content);
    return content;
  }

  stateOf(id: number): MessageState | undefined {
    const known = this.#states.get(id);
    if (known) return known;
    const row = this.db.get<Pick<Row, keyof MessageState>>(STATE_BY_ID, id);
    return row && { ...row, timeline: fromJson(row.timeline), waitsFor: fromOptionalJson(row.waitsFor) };
  }

  /** The first copy of a platform message, if that arrived after `since` or has this platform timestamp. */
  original(source: string, platformId: string, since: number, sentAt?: number): number | undefined {
    const sql = `SELECT id FROM messages WHERE source = ? AND platform_id = ? AND fate <> 'duplicate'
                 AND (received_at > ? OR message ->> 'sentAt' = ?)`;
    return this.db.get<{ id: number }>(sql, source, platformId, since, sentAt ?? null)?.id;
  }

  /** A platform message and then those of its edits that were refused or became messages. An ID may have been given to an older message too. */
  versions(source: string, platformId: string): StoredMessage[] {
    const sql = `${SELECT} INDEXED BY messages_dedupe WHERE platform_id >= ? AND platform_id < ? AND source = ?
                 AND fate NOT IN ('duplicate', 'applied') AND coalesce(message ->> '$.about.type', 'edit') = 'edit' ORDER BY id`;
    const all = this.db.all<Row>(sql, ...versionRange(platformId), source).map(toMessage);
    return all.slice(
      Math.max(
        0,
        all.findLastIndex(({ message }) => !message.about),
      ),
    );
  }

  /** Whether one of a conversation's messages, among the session's newest, has been in a turn. */
  hadTurn(sessionKey: string, source: string): boolean {
    const sql = `SELECT 1 FROM messages INDEXED BY messages_by_session
                 WHERE session_key = ? AND id > ? AND source = ? AND entry_id NOT NULL`;
    return this.db.get(sql, sessionKey, this.#idBehind(sessionKey, TURN_LOOK_BACK), source) !== undefined;
  }

  /** The refusals among a session's newest `lookBack` messages, the newest first. */
  refusalsOf(sessionKey: string, lookBack: number): Refusal[] {
    return this.#refusals("session_key = ? AND id > ?", sessionKey, this.#idBehind(sessionKey, lookBack));
  }

  /** The refusals among the `size` messages before an ID, the newest first. `nextId` is where to go on, if anywhere. */
  refusalsBefore(id: number, size: number): { found: Refusal[]; nextId?: number } {
    const sql = "SELECT id FROM messages WHERE id < ? ORDER BY id DESC LIMIT 1 OFFSET ?";
    const nextId = this.db.get<{ id: number }>(sql, id, size - 1)?.id;
    return { found: this.#refusals("id >= ? AND id < ?", nextId ?? 0, id), nextId };
  }

  /** Since a person was last admitted there: whether the exchange has ended, or else how often the bot was answered. */
  exchange({ sessionKey, source, botId, ending, lookBack }: ExchangeQuery): { hasEnded: boolean; answered: number } {
    const from = "FROM messages INDEXED BY messages_by_session WHERE session_key = ? AND id > ? AND source = ?";
    const isEnding = `fate = 'refused' AND ${SENDER_ID} = ? AND timeline ->> '$[0].reason' = ?`;
    const floor = this.#idBehind(sessionKey, lookBack);
    const lastSql = `SELECT id, fate ${from} AND (${IS_PERSONS} OR ${isEnding}) ORDER BY id DESC LIMIT 1`;
    const last = this.db.get<Pick<Row, "id" | "fate">>(lastSql, sessionKey, floor, source, botId, ending);
    if (last?.fate === "refused") return { hasEnded: true, answered: 0 };
    const countSql = `SELECT count(*) AS count ${from} AND ${DREW_REPLY} AND ${SENDER_ID} = ?`;
    const answers = this.db.get<{ count: number }>(countSql, sessionKey, last?.id ?? floor, source, botId);
    return { hasEnded: false, answered: answers?.count ?? 0 };
  }

  /** The newest first. Without a session or a platform ID this reads the whole table, so keep it out of the gateway. */
  newest(filter: { sessionKey?: string; platformId?: string; text?: string }, limit: number): StoredMessage[] {
    const [from, to] = filter.platformId === undefined ? [] : versionRange(filter.platformId);
    const tests = Object.entries({
      "session_key = ?": filter.sessionKey,
      "platform_id >= ?": from,
      "platform_id < ?": to,
      [`instr(fold_case(${TEXT} || ${SPOKEN}), fold_case(?))`]: filter.text,
    }).filter((test): test is [string, string] => test[1] !== undefined);
    const sql = `${SELECT} WHERE ${tests.map(([test]) => test).join(" AND ") || "TRUE"} ORDER BY id DESC LIMIT ?`;
    return this.db.all<Row>(sql, ...tests.map(([, value]) => value), limit).map(toMessage);
  }

  /** Those that were given up before a reply was written, and have not been retried. The newest first. */
  unanswered(limit: number): StoredMessage[] {
    return this.db.all<Row>(`${SELECT} WHERE ${IS_UNANSWERED} ORDER BY id DESC LIMIT ?`, limit).map(toMessage);
  }

  unansweredCount(): number {
    return this.db.get<{ count: number }>(`SELECT count(*) AS count FROM messages WHERE ${IS_UNANSWERED}`)?.count ?? 0;
  }

  /** A session's messages that have no final fate yet, in order. */
  pending(sessionKey: string, afterId = 0): StoredMessage[] {
    const sql = `${SELECT} INDEXED BY messages_pending WHERE session_key = ? AND ${IS_PENDING} AND id > ? ORDER BY id`;
    return this.db.all<Row>(sql, sessionKey, afterId).map(toMessage);
  }

  /** Those up to an ID that are from one of these conversations. */
  pendingIn(sessionKey: string, sources: string[], lastId: number): StoredMessage[] {
    const sql = `${SELECT} INDEXED BY messages_pending WHERE session_key = ? AND ${IS_PENDING} AND id <= ?
                 AND source IN (SELECT value FROM json_each(?))`;
    return this.db.all<Row>(sql, sessionKey, lastId, JSON.stringify(sources)).map(toMessage);
  }

  /** The messages that wait in a session's backlog, oldest first. */
  backlog(sessionKey: string, limit = -1): number[] {
    const sql = `SELECT id FROM messages INDEXED BY messages_pending
                 WHERE session_key = ? AND ${IS_PENDING} AND timeline ->> '$[#-1].inBacklog' ORDER BY id LIMIT ?`;
    return this.db.all<{ id: number }>(sql, sessionKey, limit).map(({ id }) => id);
  }

  /** Whether any message up to this one has a run ahead of it or under way, other than one that waits for a person. */
  awaitsRunUpTo(id: number): boolean {
    const sql = `SELECT 1 FROM messages INDEXED BY messages_pending WHERE ${IS_PENDING} AND fate <> 'replying' AND id <= ?
                 AND (SELECT state FROM sessions WHERE key = session_key) IS NOT 'awaitingApproval'`;
    return this.db.get(sql, id) !== undefined;
  }

  /** The messages that wait for another agent, in order: those of one session, or all. */
  held(sessionKey: string | null = null): StoredMessage[] {
    const sql = `${SELECT} WHERE waits_for IS NOT NULL AND session_key = coalesce(?, session_key) ORDER BY id`;
    return this.db.all<Row>(sql, sessionKey).map(toMessage);
  }

  /** The session's newest `count` messages are those above this ID. */
  #idBehind(sessionKey: string, count: number): number {
    const sql = "SELECT id FROM messages WHERE session_key = ? ORDER BY id DESC LIMIT 1 OFFSET ?";
    return this.db.get<{ id: number }>(sql, sessionKey, count)?.id ?? 0;
  }

  #refusals(where: string, ...values: (string | number)[]): Refusal[] {
    const sql = `SELECT id, session_key AS sessionKey, source, received_at AS receivedAt, fate, ${SENDER_ID} AS senderId,
                   message ->> '$.peer.kind' AS peerKind, timeline ->> '$[0].key' AS key, ${DREW_REPLY} AS replies
                 FROM messages WHERE ${where} AND ${IS_REFUSAL} ORDER BY id DESC`;
    return this.db
      .all<Omit<Refusal, "isDirect" | "drewReply"> & { peerKind: string; replies: number }>(sql, ...values)
      .map((row) => Object.assign(row, { isDirect: row.peerKind === "direct", drewReply: row.replies > 0 }));
  }
}
