import type { Chunk } from "../../machines/chunk.ts";
import type { Input } from "../../machines/session/context.ts";
import type { WorkEffect } from "../../machines/session/events.ts";
import { isDamage } from "../../storage/database.ts";
import { sendSignal, setAside } from "../decisions/session.ts";
import type { Stores } from "../decisions/stores.ts";
import { messageOf } from "../errors.ts";
import type { RunDisplay } from "./display/run-display.ts";
import type { Setups } from "./setups.ts";
import { callModel } from "./steps/call-model.ts";
import { callTools } from "./steps/call-tools.ts";
import { compact } from "./steps/compact.ts";
import { continueAnswer, endAnswer } from "./steps/continue-answer.ts";
import { Step, type StepPorts } from "./steps/step.ts";
import { Turn } from "./turn.ts";

const STEPS = { callModel, continueAnswer, endAnswer, callTools, compact };
/** Made once: every run ends by aborting its signal, and an error is costly to construct. */
const RUN_ENDED = new DOMException("The run has ended", "AbortError");

export interface RunsPorts {
  stores: Stores;
  setups: Setups;
  steps: StepPorts;
  openDisplay(turn: Turn, lead: Input): RunDisplay;
}

/** What a run has in this process: nothing here survives a restart, and nothing needs to. */
interface OpenRun {
  controller: AbortController;
  display: RunDisplay;
  /** The latest step. It never rejects. */
  work: Promise<void>;
}

/** Does the work that sessions ask for. */
export class Runs {
  readonly #open = new Map<string, OpenRun>();

  constructor(private readonly ports: RunsPorts) {}

  begin(key: string, work: WorkEffect): void {
    if (work.type === "halt") return void this.#halt(key, work.step);
    try {
      this.#start(key, work);
    } catch (error) {
      const { log, writer } = this.ports.steps;
      // An operator has deleted its message since, which ended the run.
      if (!isDamage(error) && !this.ports.stores.ofSession(key).messages.stateOf(work.run.lead.id)) return;
      if (!isDamage(error)) log.error({ err: error, session: key }, "a step could not be started");
      writer.submit(key, setAside, { signal: { type: "run.halted", step: work.step }, problem: messageOf(error) });
    }
  }

  /** These chunks are in the outbox, which now sees to the drafts that they name. */
  handOver(key: string, chunks: readonly Chunk[]): void {
    this.#open.get(key)?.display.handOver(chunks);
  }

  end(key: string): void {
    const open = this.#open.get(key);
    this.#open.delete(key);
    open?.controller.abort(RUN_ENDED);
    open?.display.close();
  }

  close(): void {
    for (const key of this.#open.keys()) this.end(key);
  }

  #start(key: string, { type, run, step }: Exclude<WorkEffect, { type: "halt" }>): void {
    const store = this.ports.stores.ofSession(key);
    const turn = Turn.ofInput(this.ports.setups, store, run.lead);
    const open = this.#open.get(key) ?? {
      controller: new AbortController(),
      display: this.ports.openDisplay(turn, run.lead),
      work: Promise.resolve(),
    };
    this.#open.set(key, open);
    open.work = STEPS[type](new Step(this.ports.steps, store, turn, run, step, open.controller.signal, open.display));
  }

  async #halt(key: string, step: number): Promise<void> {
    const work = this.#open.get(key)?.work;
    this.end(key);
    await work;
    this.ports.steps.writer.submit(key, sendSignal, { signal: { type: "run.halted", step } });
  }
}
