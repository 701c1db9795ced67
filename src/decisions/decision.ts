import type { Reply } from "../../machines/chunk.ts";
import type { OutboxRef } from "../../machines/delivery.ts";
import type { Verdict } from "../../machines/fate.ts";
import type { Address } from "../../machines/message.ts";
import type { CheckEffect, TranscribeEffect, WorkEffect } from "../../machines/session/events.ts";
import type { SnapshotData } from "../../machines/session/machine.ts";
import type { Job } from "../../storage/agent/jobs.ts";
import type { MessageRef } from "../../storage/agent/messages.ts";
import type { OutboxEntry } from "../../storage/agent/outbox.ts";
import type { AgentRecord } from "../../storage/agent/store.ts";
import type { Task } from "../../storage/agent/tasks.ts";
import type { StoredEntry } from "../../storage/agent/transcript.ts";
import { isStorageFailure } from "../../storage/database.ts";
import type { SharedRecord } from "../../storage/shared/store.ts";

/** How a sender is shown that their message has been taken. None of it is stored, and none is tried twice. */
export interface Acknowledgement {
  address: Address;
  messageId: string;
  senderId?: string;
  emoji?: string;
  marksRead?: boolean;
  removesButtons?: boolean;
}

/** What a decision sets off once it is committed. */
export type Effect =
  | { type: "work"; work: WorkEffect }
  | { type: "endRun" }
  | TranscribeEffect
  | CheckEffect
  | { type: "acknowledge"; acknowledgement: Acknowledgement }
  | { type: "fate"; messageId: number; verdict: Verdict }
  /** The message waits for the copy of the agent before it in a sequential broadcast. */
  | { type: "hold"; messageId: number; after: MessageRef; source: string }
  | { type: "entry"; entry: StoredEntry }
  | { type: "revised"; entry: StoredEntry }
  /** A task has begun, changed or ended. */
  | { type: "task"; task?: Task }
  /** A job has been stored, or one has been removed. */
  | { type: "job"; job?: Job }
  | { type: "sent"; id: number }
  | { type: "posted"; reply: Reply }
  /** `begun` is the first entry, if it was stored as `sending`. */
  | { type: "send"; address: Address; entries: OutboxRef[]; begun?: OutboxEntry }
  | { type: "withdraw"; address: Address; ids: number[] };

/** Tells the session `to` that lines of its pending history have been used. */
export interface HistoryTaken {
  to: string;
  source: string;
  ids: number[];
  /** The session that was shown them. */
  by?: string;
}

/** Tells the session `to` that a line which it was shown, at some time from `since` on, now reads otherwise. */
export interface LineChanged {
  to: string;
  since: number;
  before: string;
  after: string;
}

/** All that one input does to one scope. It is plain JSON, and nothing is stored until a host commits it. */
export interface Decision<Result = unknown> {
  result: Result;
  /** The session afterwards, if it was sent an event. */
  snapshot?: SnapshotData;
  records: AgentRecord[] | SharedRecord[];
  effects: Effect[];
  /** Messages to other scopes, each of which decides for itself. */
  forOthers: (HistoryTaken | LineChanged)[];
}

/** The part of a decision that is left to do after its commit. */
export type Committed = Pick<Decision, "effects" | "snapshot">;

/** Its input and result are plain JSON, since a host may have another process make it. */
export type Decide<Scope, Input, Result, Ports> = (scope: Scope, input: Input, ports: Ports) => Result;

/** The only way to change what is stored. A scope's decisions are made in the order in which they are given. */
export interface Writer<Ports = unknown> {
  /** Resolves once the decision is stored. Rejects if it throws, or if storage stays unavailable. */
  request: <Scope extends { key: string }, Input, Result>(
    key: Scope["key"],
    decide: Decide<Scope, Input, Result, Ports>,
    input: NoInfer<Input>,
  ) => Promise<Result>;
  /**
   * For what nobody else will repeat, such as a model's answer. It waits for storage however long that takes. If it
   * meets damage or the scope is no longer held, `failed` is called. Without one, damage gives the session's work up.
   */
  submit: <Scope extends { key: string }, Input, Result>(
    key: Scope["key"],
    decide: Decide<Scope, Input, Result, Ports>,
    input: NoInfer<Input>,
    committed?: (result: Result) => void,
    failed?: () => void,
  ) => void;
}

/** The stores are current for the scopes that this process holds. To read any other, ask first. */
export interface Reader {
  /**
   * Calls `read` once the stores have these scopes as they are now, which may be at once. Calls that list their scopes
   * keep their order. `own` is all that this process has to keep in order.
   */
  read<T>(scopes: readonly string[] | "own" | "all", read: () => T): T | Promise<Awaited<T>>;
  /**
   * Keeps a scope current and the feed told of it, or keeps `all` nearly current, until the result is called. For one
   * scope, `changed` is called once it is current, and after each change that another process makes.
   */
  follow(scope: string, changed?: () => void): () => void;
}

/** Nothing was stored. A transport that gets this must not acknowledge. */
export class StorageUnavailableError extends Error {
  override readonly name = "StorageUnavailableError";
}

/** The fate of a message that damage keeps from an answer. */
export const DAMAGED = { fate: "set_aside", reason: "its agent's database is damaged" } as const satisfies Verdict;

/**
 * Storage is at fault and not the input, so a decision must let the error through. Its host then waits for storage,
 * unless `isDamage` holds as well.
 */
export const isOutage = (error: unknown): boolean =>
  error instanceof StorageUnavailableError || isStorageFailure(error);
