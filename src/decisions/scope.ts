import type { Chunk, Reply } from "../../machines/chunk.ts";
import { isFinal, type Reason } from "../../machines/fate.ts";
import type { Address, Peer } from "../../machines/message.ts";
import type { SessionSignal } from "../../machines/session/events.ts";
import type { SessionSnapshot, SnapshotData } from "../../machines/session/machine.ts";
import type { TranscriptEntry } from "../../machines/transcript.ts";
import type { HistoryLine } from "../../storage/agent/history.ts";
import type { MessageContent, MessageState, StoredMessage } from "../../storage/agent/messages.ts";
import type { OutboxState } from "../../storage/agent/outbox.ts";
import type { Session, StoredSnapshot } from "../../storage/agent/sessions.ts";
import type { AgentRecord, AgentStore } from "../../storage/agent/store.ts";
import type { Answer, Task } from "../../storage/agent/tasks.ts";
import type { StoredEntry } from "../../storage/agent/transcript.ts";
import type { Blocks } from "../../storage/shared/blocks.ts";
import type { Pairing } from "../../storage/shared/pairing.ts";
import type { SharedRecord } from "../../storage/shared/store.ts";
import { messageOf } from "../errors.ts";
import type { Decision, Effect } from "./decision.ts";
import { ownerOfScope } from "./scope-keys.ts";

/** Why a plugin's hook refused, and what the person is told. */
export interface Refused extends Reason {
  notice: string;
}

/** The bulk of a step's result. It travels beside the event, and is stored only if the statechart accepts that. */
export interface StepPayload {
  entries?: TranscriptEntry[];
  /** The model's words for the source. The statechart decides whether they are posted. */
  reply?: { kind: "block" | "final"; chunks: Chunk[]; text?: string };
  /** Reasoning and tool output for those who asked to see it. */
  asides?: Chunk[];
  /** Output that the gateway or a tool owns, which the visible-reply mode does not hold back. */
  announcements?: { text: string; chunks: Chunk[] }[];
  /** What is held for review in place of being posted. Without an address it is for the source. */
  held?: Pick<Reply, "kind" | "chunks"> & { text: string; address?: Address; peer?: Peer };
  /** Why the model asks for a person. */
  handoffReason?: string;
  /** Comes with an event that a person caused. */
  answer?: Answer;
  refused?: Refused;
  /** Why a model call failed. */
  failure?: { provider: string; detail: string; advice?: "rephrase" | "shorten" };
}

/** All that a decision can read of what is stored. Only `original`, a keyed call, `versions`, `lines` and their messages may be another scope's. */
export interface ScopeReader {
  agentId: string;
  sessions: Pick<AgentStore["sessions"], "get" | "snapshot">;
  messages: Pick<
    AgentStore["messages"],
    | "contentOf"
    | "stateOf"
    | "pending"
    | "pendingIn"
    | "backlog"
    | "held"
    | "original"
    | "versions"
    | "hadTurn"
    | "refusalsOf"
    | "exchange"
    | "newest"
  >;
  webhookCalls: Pick<AgentStore["webhookCalls"], "keyed" | "waiting" | "unreadNotes">;
  journal: Pick<AgentStore["journal"], "lastAt">;
  history: Pick<AgentStore["history"], "lines">;
  transcript: Pick<AgentStore["transcript"], "get" | "from" | "latest" | "lastWithRole" | "userTurnsFrom" | "costOf">;
  outbox: Pick<AgentStore["outbox"], "get" | "stateOf" | "ofTurn" | "sentAs" | "unsentOf" | "drafts" | "keyed">;
  tasks: Pick<AgentStore["tasks"], "find" | "openOf">;
  jobs: Pick<AgentStore["jobs"], "find" | "list">;
  erasing: Pick<AgentStore["erasing"], "rowsOf" | "firstEntries">;
  told: Pick<AgentStore["told"], "count">;
}

/** The way to a scope's session actor. */
export interface SessionRouter {
  send(scope: Scope, signal: SessionSignal, payload?: StepPayload): void;
  snapshotOf(scope: Scope): SessionSnapshot;
  setAside(scope: Scope, signal: SessionSignal, reason: string): void;
  /** Ends the session's run and starts it afresh, with its open tasks and the messages that have no final fate. */
  rebuild(scope: Scope): void;
  /** If `work` throws, the router and the actors are as they were before it. */
  atomically<T>(now: number, work: () => T): T;
}

/** What a host lends to a decision. */
export interface ScopeHost {
  now: number;
  router: SessionRouter;
  /** Why the store refused this decision when it was first made. */
  refusal?: unknown;
  /** An ID that is higher than any that the table has, and than any given out for this decision. */
  newId(table: "messages" | "journal" | "transcript" | "outbox" | "tasks"): number;
  /** Whether the next chunk for an address will be sent straight after the commit. */
  leavesAtOnce(address: Address): boolean;
}

/** Pairing and blocks, or an account's cursor, as a decision sees it. */
export interface SharedScope {
  key: string;
  now: number;
  pairing: Pick<Pairing, "requests" | "waiting" | "senders" | "owners" | "mayMakeOwner">;
  blocks: Pick<Blocks, "withAnyOf">;
  records: SharedRecord[];
}

type RecordOf<Type> = Extract<AgentRecord, { type: Type }>;

/** One session, or an agent's other sends, as a decision sees it: what is stored, under the decision's own records. */
export class Scope {
  readonly records: AgentRecord[] = [];
  readonly effects: Effect[] = [];
  readonly forOthers: Decision["forOthers"] = [];
  snapshot: SnapshotData | undefined;
  readonly agentId: string;
  readonly now: number;
  readonly #storedStates = new Map<number, MessageState | undefined>();
  #storedSession: { row?: Session } | undefined;

  constructor(
    readonly key: string,
    readonly stored: ScopeReader,
    readonly host: ScopeHost,
  ) {
    this.agentId = stored.agentId;
    this.now = host.now;
  }

  /** Sends the session an event through the router. What follows from it is part of this decision. */
  send(signal: SessionSignal, payload?: StepPayload): void {
    const { router, refusal } = this.host;
    if (refusal) router.setAside(this, signal, `what followed from it could not be stored: ${messageOf(refusal)}`);
    else router.send(this, signal, payload);
  }

  /** If `work` throws, the decision is as it was before it. */
  attempt<T>(work: () => T): T {
    const { snapshot } = this;
    const lengths = [this.records, this.effects, this.forOthers].map((list) => ({ list, length: list.length }));
    try {
      return this.host.router.atomically(this.now, work);
    } catch (error) {
      for (const { list, length } of lengths) list.length = length;
      this.snapshot = snapshot;
      throw error;
    }
  }

  session(): Session | undefined {
    this.#storedSession ??= { row: this.stored.sessions.get(this.key) };
    return this.#recorded("session").at(-1)?.session ?? this.#storedSession.row;
  }

  /** Does nothing if there is no such session. */
  updateSession(change: (session: Session) => Partial<Session> | undefined): void {
    const session = this.session();
    const changes = session && change(session);
    if (changes) this.records.push({ type: "session", session: { ...session, ...changes } });
  }

  storedSnapshot(): StoredSnapshot | undefined {
    return this.#recorded("snapshot").at(-1)?.snapshot ?? this.stored.sessions.snapshot(this.key);
  }

  contentOf(id: number): MessageContent {
    const latest = this.#recorded("message", "messageContent").findLast(({ message }) => message.id === id);
    return latest?.message ?? this.stored.messages.contentOf(id);
  }

  reviseMessage(content: MessageContent, changes: Pick<MessageContent, "message" | "prompt">): void {
    const { id, sessionKey, source, prompt } = this.#own(content);
    this.records.push({ type: "messageContent", message: { id, sessionKey, source, prompt, ...changes } });
  }

  messageState(id: number): MessageState | undefined {
    const latest = this.#recorded("message", "messageState").findLast(({ message }) => message.id === id);
    if (latest) return latest.message;
    if (!this.#storedStates.has(id)) this.#storedStates.set(id, this.stored.messages.stateOf(id));
    return this.#storedStates.get(id);
  }

  updateMessage(state: MessageState, changes: Partial<MessageState>): void {
    const { id, sessionKey, fate, joined, entryId, timeline, waitsFor } = this.#own(state);
    const message = { id, sessionKey, fate, joined, entryId, timeline, waitsFor, ...changes };
    this.records.push({ type: "messageState", message });
  }

  /** The messages that have no final fate yet, in order. */
  pendingMessages(afterId = 0): StoredMessage[] {
    const all = [
      ...this.stored.messages.pending(this.key, afterId),
      ...this.#recorded("message").map(({ message }) => message),
    ];
    return all
      .map((message) => ({ ...message, ...this.messageState(message.id) }))
      .filter(({ fate }) => !isFinal(fate));
  }

  /** A room's pending history, oldest first. */
  historyOf(source: string): HistoryLine[] {
    let lines = this.stored.history.lines(source);
    for (const { id, isPending } of this.#recorded("history").filter((record) => record.source === source))
      lines = [...lines.filter((line) => line.id !== id), ...(isPending ? [{ id, sessionKey: this.key }] : [])];
    const taken = this.forOthers.flatMap((other) => ("ids" in other ? other.ids : []));
    return lines.filter(({ id }) => !taken.includes(id)).sort((a, b) => a.id - b.id);
  }

  entry(id: number): StoredEntry | undefined {
    const found = this.#recorded("entry").find(({ entry }) => entry.id === id)?.entry ?? this.stored.transcript.get(id);
    const rewritten = this.#recorded("entryContent").findLast(({ entry }) => entry.id === id)?.entry;
    return found && rewritten ? { ...found, ...rewritten } : found;
  }

  rewriteEntry(stored: StoredEntry, entry: TranscriptEntry): void {
    const added = this.#recorded("entry").find((record) => record.entry.id === stored.id);
    // The feed has yet to be shown one that this decision adds.
    if (added) return void (added.entry.entry = entry);
    this.records.push({ type: "entryContent", entry: { id: stored.id, entry } });
    this.effects.push({ type: "revised", entry: { ...stored, entry } });
  }

  task(code: string): Task | undefined {
    const task = this.#recorded("task").findLast((one) => one.task.code === code)?.task ?? this.stored.tasks.find(code);
    return task && this.#own(task);
  }

  lastEntry(role: TranscriptEntry["role"]): StoredEntry | undefined {
    const added = this.#recorded("entry").findLast(({ entry }) => entry.entry.role === role);
    return added?.entry ?? this.stored.transcript.lastWithRole(this.key, role);
  }

  outboxState(id: number): OutboxState | undefined {
    const latest = this.#recorded("outbox", "outboxState").findLast(({ entry }) => entry.id === id);
    return latest?.entry ?? this.stored.outbox.stateOf(id);
  }

  outboxOfTurn(turn: number): OutboxState[] {
    const recorded = this.#recorded("outbox", "outboxState").flatMap(({ entry }) => (entry.turn === turn ? entry : []));
    return [...new Map([...this.stored.outbox.ofTurn(turn), ...recorded].map((entry) => [entry.id, entry])).values()];
  }

  updateOutbox(state: OutboxState, changes: Partial<OutboxState>): void {
    this.records.push({ type: "outboxState", entry: { ...this.#own(state), ...changes } });
  }

  #recorded<Type extends AgentRecord["type"]>(...types: Type[]): RecordOf<Type>[] {
    return this.records.filter((record): record is RecordOf<Type> => types.includes(record.type as Type));
  }

  #own<Row extends { id: number; sessionKey: string | null }>(row: Row): Row {
    if (row.sessionKey !== ownerOfScope(this.key)) throw new Error(`Row ${row.id} does not belong to ${this.key}`);
    return row;
  }
}
