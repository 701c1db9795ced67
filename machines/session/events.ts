import type { Timed, TimerEvent } from "../deadlines.ts";
import type { ModelFailure, RunFailure } from "../failure.ts";
import type { Verdict } from "../fate.ts";
import type { ShorterHistory } from "../transcript.ts";
import type { Final, Hold, Input, Overflow, Run, SessionTimer, ToolCall } from "./context.ts";

/** The outcome of work that the session started. `step` says which. */
export type StepResult =
  | { type: "model.wroteBlock" }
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
    }
  | { type: "context.full" }
  | { type: "tool.finished"; callId: string; sourceReply?: string }
  | { type: "compaction.finished" }
  | { type: "run.halted" };

export type SessionSignal =
  | { type: "message"; input: Input; sender: string; hold?: Hold }
  | { type: "stop"; sender?: string }
  | { type: "cancel"; messageId: number }
  | { type: "slot.granted" }
  /** The process restarted, so no work that the session started is still going. */
  | { type: "resume" }
  | (StepResult & { step: number })
  | TimerEvent<SessionTimer>;

export type SessionEvent = Timed<SessionSignal>;

/** Why a tool call has no result of its own. */
export type Unfinished = "skipped" | "aborted" | "unknown";

/** Recorded in the decision that stores the snapshot. */
export type WriteEffect =
  | { type: "decide"; messages: number[]; verdict: Verdict }
  | { type: "keepAsHistory"; messages: number[] }
  | { type: "recordInputs"; lead: number; as: "turn" | "steer"; inputs: Input[]; overflow?: Overflow }
  /** Stores what came with the step's result. */
  | { type: "recordStep"; lead: Input }
  | { type: "closeCalls"; lead: number; calls: string[]; why: Unfinished }
  /** Marks the missing answer in the transcript, and withdraws what the run has not sent yet. */
  | { type: "cutShort"; lead: number; why: "stopped" | "failed" }
  /** Sends the block or final that came with the step's result. */
  | { type: "postReply"; lead: Input }
  | { type: "withhold"; lead: Input; final: Final }
  | { type: "postNotice"; lead: Input; notice: RunFailure | "stranded" };

/** Started once that decision is committed. */
export type WorkEffect =
  | { type: "callModel"; step: number; run: Run }
  | { type: "continueAnswer"; step: number; run: Run }
  | { type: "callTools"; step: number; run: Run }
  | { type: "compact"; step: number; run: Run }
  | { type: "halt"; step: number };

export type SessionEffect = WriteEffect | WorkEffect;
