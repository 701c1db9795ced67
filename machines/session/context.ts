import type { Deadlines } from "../deadlines.ts";
import type { ModelFailure } from "../failure.ts";
import type { QueueSettings, ThinkingLevel, VisibleReplies } from "../settings.ts";
import type { ShorterHistory } from "../transcript.ts";

/** What a session knows of a message: IDs and the settings resolved for it. The text stays in storage. */
export interface Input {
  /** The newest of its messages, which the reply answers. */
  id: number;
  /** Several if debounce merged them, oldest first. */
  messages: number[];
  /** An `unaddressed` message lacks the mention that its room asks for. */
  kind: "request" | "room_event" | "unaddressed" | "compact";
  /** The conversation it came from. */
  source: string;
  /** Its `chatKey`, where that is not its source: in a thread, or for a turn that nobody typed. */
  chat?: string;
  /**
   * Who wrote it. Senders take turns, in the queue and at the run slots. Inputs of format 1 name nobody, and keep that
   * format's rules so that its journals replay: one cap for the session, an endless quiet window, no new slot for a retry.
   */
  sender?: string;
  /** It comes from a schedule or a webhook. Nobody would send it again, so no person's message displaces it. */
  origin?: "schedule" | "webhook";
  inRoom: boolean;
  /** Equal for inputs that may use the same tools. */
  permissions: string;
  visibleReplies: VisibleReplies;
  /** The send policy denies its source. */
  muted: boolean;
  /** A person has to see its replies before they are sent. */
  reviewed?: true;
  queue: QueueSettings;
  limits: RunLimits;
  /** What its session had chosen when it arrived, so that a later choice never changes a run midway. */
  model?: string;
  thinking?: ThinkingLevel;
  /** The level that the message itself asks for. */
  ownThinking?: ThinkingLevel;
}

export interface RunLimits {
  /** 0 is unlimited. */
  timeoutMs: number;
  maxSteps: number;
  /** How many models can be tried: the primary and its fallbacks. */
  models: number;
}

/** Asks for a message to be held in case more of the same `group` follow. */
export interface Hold {
  group: string;
  windowMs: number;
  /** The config key that set the window. */
  key?: string;
  /** The sender's next message joins it, whatever its group. */
  takesNext?: true;
}

/** Messages of one sender that are being debounced. */
export interface Batch {
  sender: string;
  group: string;
  input: Input;
  firstAt: number;
  dueAt: number;
  takesNext?: true;
}

/** A message that has no transcript yet or that a hook has yet to pass, or one behind such in its conversation. */
export interface Unheard {
  id: number;
  source: string;
  sender: string;
  /** Set while it needs a transcript. */
  input?: Input;
  isStarted?: true;
  /** Set until the `beforeTurn` hooks have answered. */
  check?: "due" | "asked";
}

export interface Waiting extends Input {
  /** It was already waiting when the current run began, so it gets a turn of its own. */
  heldOver?: true;
  queuedAt?: number;
}

/** Messages that wait in storage alone, because the queue has as many conversations as a snapshot should hold. */
export interface Backlog {
  /** It is too high if some have been cancelled. */
  count: number;
  lastId: number;
}

/** Messages that overflowed the queue under `summarize` and have not been mentioned to the model yet. */
export interface Overflow {
  source: string;
  permissions: string;
  /** Each is one summary line: the messages of one input. */
  lines: number[][];
  /** How many were dropped, including those whose lines no longer fit. */
  count: number;
  /** Those among the lines whose senders have nothing else waiting, and so must be told if the line goes too. */
  owed?: number[];
}

export interface ToolCall {
  id: string;
  effect: "readOnly" | "idempotent" | "unknown";
  /** It may not run until a person approves it. `policyKey` is the config key that asks. */
  approval?: { task: string; waitMs: number; policyKey: string };
  isApproved?: true;
}

/** A conversation that a person answers in place of the model. */
export interface Takeover {
  chat: string;
  task: string;
  /** How long it lasts after that person last acted. 0 is for ever. */
  lapseMs: number;
  lapsesAt?: number;
  /** The last word there is a request. */
  isOwed?: true;
}

/** What the machine needs to know of the text that ends a run. */
export interface Final {
  /** `silent` says nothing on purpose; `empty` says nothing where an answer was due. */
  kind: "text" | "silent" | "empty";
  substantive: boolean;
  /** Equal for equal texts. */
  digest: string;
  /** It reached the output limit, and was not finished when the model was asked to go on. */
  cutShort?: true;
  /** It is empty, and asking the model again could do no harm. */
  mayAskAgain?: true;
  /** The task that it becomes, if it is held for review. */
  review?: string;
}

/** The models of a run have been failing in a way that may pass. */
export interface Outage {
  since: number;
  failure: ModelFailure;
  /** Those that failed so, as `provider/model`. */
  models: string[];
  /** The first of them, as an index among the run's candidates. */
  first: number;
  /** That model is not called again before this. */
  notBefore?: number;
  /** Every candidate has had its retries, so from now on each is called once in turn. */
  hasWaited?: true;
}

export interface Run {
  /** The input that the run answers and takes its settings from. */
  lead: Input;
  /** A `recovery` asks the model to send a final that `message_tool` kept private. */
  purpose: "turn" | "recovery" | "compact";
  /** Everything the run has taken, steers included. */
  inputs: Input[];
  /** Those of its messages that have been deleted. */
  deleted?: number[];
  /** Model replies since the run began or last took a steer. */
  steps: number;
  /** Which candidate model is in use. */
  model: number;
  /** Failures in a row on that model, and when the first was. */
  failures: number;
  failingSince?: number;
  /** How often history was compacted since that model last replied. */
  compactions: number;
  /** What that model is shown, since it refused the whole history. */
  history?: ShorterHistory;
  /** How often the model was asked again after an empty final. */
  emptyFinals?: number;
  pendingCalls: ToolCall[];
  runningCalls: ToolCall[];
  /** Digests of what the message tool sent to the source. */
  sourceReplies: string[];
  /** Something of this run went to the outbox for its source. */
  replied: boolean;
  final?: Final;
  outage?: Outage;
  /** The step that a suspension interrupted, where the boundary would not come back to it by itself. */
  resumesWith?: "compacting" | "continuing";
  /** It has waited for a person, and has had no slot since. */
  hasAsked?: true;
  /** What is left of its time, while it waits to get a slot back. */
  remainingMs?: number;
  /** How often the process has died during a step, since the run last finished a step of that kind. */
  deaths?: { count: number; inTools: boolean };
}

export type SessionTimer =
  | "debounce"
  | "quiet"
  | "backlog"
  | "run"
  | "retry"
  | "late"
  | "halt"
  | "approval"
  | "takeover";

export interface SessionContext {
  /** In order of arrival. */
  unheard?: Unheard[];
  batches: Batch[];
  /** Past debounce and about to be placed. Empty between events. */
  arrivals: Input[];
  /** In order of arrival. */
  queue: Waiting[];
  /** The order in which the queue's senders get their turns. */
  senders?: string[];
  backlog?: Backlog;
  /** Whoever waits with a message up to this one has been told that the answer is late. */
  toldThrough?: number;
  /** The same for being told that a call waits for approval. */
  toldOfApproval?: number;
  overflow: Overflow[];
  /** The tasks of replies that are held for review. They keep no turn waiting. */
  reviews?: string[];
  takeovers?: Takeover[];
  run: Run | null;
  /** Numbers the work that was last started. A result with another number is stale. */
  step: number;
  deadlines: Deadlines<SessionTimer>;
}

export function runOf({ run }: SessionContext): Run {
  if (!run) throw new Error("The session has no run");
  return run;
}

export function withRun(context: SessionContext, changes: Partial<Run>): Pick<SessionContext, "run"> {
  return { run: { ...runOf(context), ...changes } };
}

export function messagesOf(inputs: readonly Input[]): number[] {
  return inputs.flatMap((input) => input.messages);
}

export function hasBeenSteered({ lead, inputs }: Run): boolean {
  return inputs.at(-1)?.id !== lead.id;
}

/** It was addressed to the bot, unlike a room's chatter. */
export function isOwedAnswer(input: Pick<Input, "kind"> | undefined): boolean {
  return input?.kind === "request" || input?.kind === "compact";
}

/** All that waits in the snapshot for a turn: queued, debouncing or being transcribed. */
export function waitingInputs({ queue, batches, unheard = [] }: SessionContext): Input[] {
  return [...queue, ...[...batches, ...unheard].flatMap(({ input }) => input ?? [])];
}

export const chatOf = ({ chat, source }: Input): string => chat ?? source;

export function isTakenOver({ takeovers }: SessionContext, input: Input | undefined): boolean {
  return takeovers !== undefined && input !== undefined && takeovers.some(({ chat }) => chat === chatOf(input));
}

/** The newest message that the session has yet to answer. */
export function newestId({ run, queue, batches, backlog }: SessionContext): number {
  return [...(run?.inputs ?? []), ...queue, ...batches.map(({ input }) => input)].reduce(
    (newest, { id }) => Math.max(newest, id),
    backlog?.lastId ?? 0,
  );
}
