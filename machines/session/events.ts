import type { Timed, TimerEvent } from "../deadlines.ts";
import type { ModelFailure, RunFailure } from "../failure.ts";
import type { Reason, Verdict } from "../fate.ts";
import type { ShorterHistory } from "../transcript.ts";
import type { Final, Hold, Input, Overflow, Run, SessionTimer, Takeover, ToolCall } from "./context.ts";

/** The outcome of work that the session started. `step` says which. */
export type StepResult =
  /** With `review`, here and on a tool's result, a reply comes with it that is to be held under that task. */
  | { type: "model.wroteBlock"; review?: string }
  | { type: "model.calledTools"; calls: ToolCall[] }
  | { type: "model.answered"; final: Final }
  | { type: "model.reachedLimit" }
  | {
      type: "model.failed";
      failure: ModelFailure;
      retryAfterMs?: number;
      chance: number;
      /** It was the provider that found the request invalid, so another may not. */
      rejected?: true;
      /** The next cut to the history that would change the request. */
      shorter?: ShorterHistory;
      /** Without this, the run does not wait for a provider once its retries are used up. */
      outage?: { model: string; since: number; waitMs: number };
      /** The model has been failing for everyone. */
      isDown?: true;
      /** No request was made, because the model is known to be down. */
      deferred?: true;
      /** It was the model for summaries that failed, which has no fallback. */
      ofSummaryModel?: true;
    }
  | { type: "context.full" }
  | {
      type: "tool.finished";
      callId: string;
      sourceReply?: string;
      review?: string;
      handoff?: Pick<Takeover, "task" | "lapseMs">;
    }
  /** A plugin's hook refused a call or a send of the step. `callId` is the running call that has its result from that. */
  | { type: "hook.refused"; callId?: string }
  | { type: "compaction.finished" }
  | { type: "run.halted" };

export interface Withdrawal {
  /** A message, those of its edits that took its place, and `chatter`. */
  messages: number[];
  /** What a debounce may have joined to it, and is no request without it. */
  chatter?: number[];
  /** It was not deleted: an edit makes another kind of message of it, or it comes again for a hook that is new. */
  by?: "edit" | "hook";
  /** They were not deleted either: their sender has been banned. */
  ban?: Reason;
}

export interface Tightening {
  reviewed?: true;
  muted?: true;
}

/** A reply is withdrawn when its turn is stopped. */
export type ReviewAnswer = "send" | "discard" | "withdraw";

export type SessionSignal =
  | {
      type: "message";
      input: Input;
      sender: string;
      hold?: Hold;
      isCommand?: true;
      needsTranscript?: true;
      /** The `beforeTurn` hooks have yet to pass it. */
      needsCheck?: true;
      fromBacklog?: true;
      /** It has waited for a transcript, its own or an earlier message's. */
      wasUnheard?: true;
    }
  /** `input` is the edit, as the message that it would be by itself. */
  | { type: "edited"; messageId: number; input: Input }
  | ({ type: "deleted" } & Withdrawal)
  | { type: "transcribed"; messageId: number }
  | { type: "checked"; messageId: number; isRefused?: true }
  /** Comes before `resume`, if a transcription or a check was under way. */
  | { type: "transcription.lost" }
  | { type: "stop"; sender?: string }
  | { type: "cancel"; messageId: number }
  | { type: "approval.answered"; task: string; isApproved: boolean }
  | { type: "review.answered"; task: string; answer: ReviewAnswer }
  /** `messageId` is one from that chat. */
  | ({ type: "takeover"; messageId: number } & Pick<Takeover, "chat" | "task" | "lapseMs">)
  /** The person who has the chat has written there, or else has said again that they have it. */
  | { type: "takeover.renewed"; chat: string; hasReplied?: true; lapseMs?: number }
  | { type: "release"; chat: string }
  /** Tells a rebuilt session what still waits for a person. */
  | { type: "tasks.restored"; reviews: string[]; takeovers: Pick<Takeover, "chat" | "task" | "lapseMs">[] }
  /** It says what has come to hold for the run's replies while it waited. */
  | ({ type: "slot.granted" } & Tightening)
  /** The process restarted, so no work that the session started is still going. */
  | { type: "resume"; afterDeath?: true }
  /** Comes before `resume`, if the last process ended without stopping. */
  | { type: "process.died" }
  /** Comes before `resume` too: no gateway may have been at work for this long. */
  | { type: "downtime"; ms: number }
  /** The clock was set, so every stored time is off by this much. */
  | { type: "clock.stepped"; byMs: number }
  /** A model that the run waits for has answered somebody, or it is this run's turn to probe it. */
  | { type: "provider.ready" }
  /** `othersWait` if another session wants a run slot just now. */
  | (StepResult & { step: number; othersWait?: true })
  | TimerEvent<SessionTimer>;

/** A budget that is used up until a time. With a `sender`, it holds only for their inputs. */
export interface SpentBudget {
  key: string;
  until: number;
  sender?: string;
}

export type SessionEvent = Timed<SessionSignal> & { spentBudgets?: SpentBudget[] };

/** Why a tool call has no result of its own. */
export type Unfinished = "skipped" | "aborted" | "unknown" | "takenOver";

export interface Decide {
  type: "decide";
  messages: number[];
  verdict: Verdict;
  /** The verdict also falls on the whole backlog, or on one message if it is there. */
  backlog?: "all" | number;
  /** The conversation, or the sender in one, whose stop or interrupt it was. */
  stoppedBy?: string;
  /** Messages whose senders have to be told that they were dropped. */
  owed?: number[];
}

/** Opens and ends what waits for a person. */
export type TaskEffect =
  | {
      type: "askApproval";
      lead: number;
      asker: number;
      callId: string;
      task: string;
      policyKey: string;
      expiresAt: number;
    }
  | { type: "endApproval"; lead: number; task: string; status: "approved" | "denied" | "expired" | "withdrawn" }
  /** Tells those who wait behind the run, with a message after `toldThrough`, that it waits for a person. */
  | { type: "tellWaiting"; toldThrough: number }
  | { type: "holdForReview"; lead: number; task: string }
  | { type: "endReview"; task: string; answer: ReviewAnswer }
  | { type: "beginTakeover"; messageId: number; takeover: Takeover; byModel?: true }
  | { type: "keepForPerson"; messages: number[] }
  | { type: "endTakeover"; takeovers: Takeover[]; status: "released" | "lapsed" };

/** Recorded in the decision that stores the snapshot. */
export type WriteEffect =
  | Decide
  | TaskEffect
  | { type: "keepAsHistory"; messages: number[] }
  /** Its reason and its notice come with the event. `inRun` are the messages that were to be answered with it. */
  | { type: "refuseByHook"; messageId: number; inRun?: number[] }
  /** Tells their senders when they may write again, unless they know. */
  | { type: "tellOverBudget"; messages: number[]; budget: SpentBudget }
  /** Tells their senders that another's budget has ended the run. */
  | { type: "tellSharedBudget"; messages: number[] }
  | { type: "recordInputs"; lead: number; as: "turn" | "steer"; inputs: Input[]; overflow?: Overflow }
  /** Gives a message the text of its edit, wherever the model is or will be shown it. */
  | { type: "applyEdit"; messageId: number; editId: number }
  | ({ type: "applyDeletion" } & Withdrawal)
  /** Stores what came with the step's result. */
  | { type: "recordStep"; lead: Input }
  | { type: "closeCalls"; lead: number; calls: string[]; why: Unfinished }
  /** Marks the missing answer in the transcript, and withdraws what the run has not sent yet. */
  | { type: "cutShort"; lead: number; why: "stopped" | "failed" | "takenOver" }
  /** Sends the block or final that came with the step's result. */
  | { type: "postReply"; lead: Input }
  /** `isOnlyAnswer` if nothing else of the run has gone to its chat. */
  | { type: "withhold"; lead: Input; final: Final; isOnlyAnswer?: true }
  | { type: "postNotice"; lead: Input; notice: RunFailure | "stranded" | "set_aside"; wasToldLate?: true }
  /** Tells all who wait that their answer is late, except those who wait with a message up to `toldThrough`. */
  | { type: "tellLate"; toldThrough: number; inRun: number[] };

/** Started once that decision is committed. */
export type WorkEffect =
  | { type: "callModel"; step: number; run: Run }
  | { type: "continueAnswer"; step: number; run: Run }
  | { type: "endAnswer"; step: number; run: Run }
  | { type: "callTools"; step: number; run: Run }
  | { type: "compact"; step: number; run: Run }
  | { type: "halt"; step: number };

/** Asks for the oldest of the backlog as `message` events, in the same decision. */
export type ReadEffect =
  | { type: "readBacklog"; count: number }
  /** The same for messages that no longer wait for a transcript. */
  | { type: "readHeard"; messages: number[] };

/** Started once that decision is committed. It is no part of a run, and takes no slot. */
export type TranscribeEffect = { type: "transcribe"; messageId: number };

/** The same for asking the `beforeTurn` hooks. */
export type CheckEffect = { type: "check"; messages: number[] };

export type SessionEffect = WriteEffect | WorkEffect | ReadEffect | TranscribeEffect | CheckEffect;
