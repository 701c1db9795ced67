import type { Letter } from "../../../machines/letter.ts";
import type { Run } from "../../../machines/session/context.ts";
import type { StepResult } from "../../../machines/session/events.ts";
import type { AgentTransaction } from "../../host/stores.ts";
import type { Envelope, Posting } from "../../outbound/courier.ts";
import type { RunDisplay } from "../display/run-display.ts";
import type { Services } from "../services.ts";
import type { Turn } from "../turn.ts";
import type { StepPayload } from "./payload.ts";

/** One piece of work that a session asked for: a model call, a batch of tool calls or a compaction. */
export class Step {
  constructor(
    readonly services: Services,
    readonly turn: Turn,
    readonly run: Run,
    readonly number: number,
    readonly signal: AbortSignal,
    readonly display: RunDisplay,
  ) {}

  /** Tells the session how it went. Aborted work has nothing to report: what it would say is the abort's echo. */
  report(result: StepResult, payload?: StepPayload): void {
    if (!this.signal.aborted) this.services.sessions.submit(this.turn.key, { ...result, step: this.number }, payload);
  }

  /** Puts letters in the outbox, unless the session has moved on. Resolves with their IDs. */
  post(envelope: Envelope, letters: Letter[]): Promise<number[]> {
    return this.services.writer.request(this.turn.key, "postFromStep", { step: this.number, envelope, letters });
  }

  /** An aside that is too late for its run is of no use to anyone. */
  postAside(letters: Letter[]): void {
    if (letters.length > 0) this.post(this.turn.envelope("aside"), letters).catch(() => {});
  }
}

/** The step is checked in the same transaction as a stop would be. */
export function postFromStep(
  { sessions, courier }: Services,
  tx: AgentTransaction,
  key: string,
  { step, envelope, letters }: Posting & { step: number },
): number[] {
  const { context } = sessions.snapshot(tx, key);
  if (context.run === null || context.step !== step) throw new Error("The run was stopped");
  return courier.post(tx, envelope, letters);
}
