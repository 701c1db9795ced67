import type { Chunk, Reply } from "../../../machines/chunk.ts";
import type { Incoming } from "../../../machines/message.ts";
import { payingInput } from "../../../machines/session/payers.ts";
import type { Run } from "../../../machines/session/context.ts";
import type { StepResult } from "../../../machines/session/events.ts";
import type { AssistantMessage } from "../../../machines/transcript.ts";
import type { Job } from "../../../storage/agent/jobs.ts";
import type { Session } from "../../../storage/agent/sessions.ts";
import type { AgentStore } from "../../../storage/agent/store.ts";
import type { Clock } from "../../clock.ts";
import type { Connections } from "../../connections/connections.ts";
import type { Writer } from "../../decisions/decision.ts";
import type { Scope, StepPayload } from "../../decisions/scope.ts";
import { sendSignal } from "../../decisions/session.ts";
import type { Log } from "../../log.ts";
import type { Deliveries } from "../../outbound/deliveries.ts";
import { post } from "../../outbound/outbox.ts";
import type { ScheduleRequest } from "../../rules/schedule.ts";
import type { ChatPorts } from "../chats.ts";
import type { RunDisplay } from "../display/run-display.ts";
import { SEND_REFUSED, HookRefusal, type Report, StepHooks } from "../hooks/step-hooks.ts";
import type { Model, ModelRequest } from "../models/model.ts";
import type { Outages } from "../outages.ts";
import type { SessionPorts } from "../ports.ts";
import type { Reactions } from "../reactions.ts";
import type { Turn } from "../turn.ts";
import { payerOf } from "../usage/budgets.ts";
import type { Meter, Payer } from "../usage/meter.ts";

export interface ReminderRequest extends Required<Pick<Job, "id" | "name" | "message" | "maker">> {
  step: number;
  when: ScheduleRequest;
  /** For a time or an expression that names none. */
  zone: string;
}

export interface StepPorts extends ChatPorts {
  writer: Writer<SessionPorts>;
  deliveries: Pick<Deliveries, "outcome">;
  connections: Pick<Connections, "download">;
  outages: Pick<Outages, "call" | "isFailing" | "isDown" | "failingForMs">;
  reactions: Pick<Reactions, "react">;
  meter: Pick<Meter, "call" | "hasBudget">;
  addReminder(sessionKey: string, request: ReminderRequest): Promise<Job>;
  clock: Clock;
  log: Log;
}

/** One piece of work that a session asked for: a model call, a batch of tool calls or a compaction. */
export class Step {
  readonly hooks = new StepHooks(this);
  /** The last report that waits for a hook. Later ones must not pass it. */
  #screened: Promise<void> | undefined;

  constructor(
    readonly ports: StepPorts,
    readonly store: AgentStore,
    readonly turn: Turn,
    readonly run: Run,
    readonly number: number,
    readonly signal: AbortSignal,
    readonly display: RunDisplay,
  ) {}

  /** The session's row as it is now. */
  session(): Session {
    const session = this.store.sessions.get(this.turn.key);
    if (!session) throw new Error(`The session ${this.turn.key} is not stored`);
    return session;
  }

  /** The last message that the run has taken. */
  newestMessage(): Incoming {
    return this.store.messages.contentOf(this.run.inputs.at(-1)?.id ?? this.turn.id).message;
  }

  get payer(): Payer {
    return { agentId: this.turn.agentId, sessionKey: this.turn.key, sender: payerOf(payingInput(this.run)) };
  }

  /** Makes one request and counts it. A plugin that has claimed the turn is no model, and uses no tokens. */
  call(model: Model, request: ModelRequest): Promise<AssistantMessage> {
    const isPlugin = model.provider === "plugin" && model.id === this.turn.prompt.claimedBy;
    return isPlugin ? model.call(request) : this.ports.meter.call(this.payer, model, request);
  }

  /** Tells the session how it went, unless the run has been stopped. */
  report(result: StepResult, payload?: StepPayload): void {
    if (this.signal.aborted) return;
    if (payload?.failure) this.display.modelFailed(payload.failure.detail);
    const { hooks } = this.turn.setup;
    if (!hooks.has("beforeSend") && !hooks.has("beforeTool")) return this.#submit([result, payload]);
    this.#screened = Promise.resolve(this.#screened).then(async () =>
      this.#submit(await this.hooks.screen(result, payload)),
    );
  }

  #submit([result, payload]: Report): void {
    if (this.signal.aborted) return;
    this.ports.writer.submit(this.turn.key, sendSignal, { signal: { step: this.number, ...result }, payload });
  }

  /** Puts a reply in the outbox, unless the session has moved on. Resolves with the IDs of its entries. `text` is for hooks. */
  async post(reply: Reply, text?: string): Promise<number[]> {
    if (this.#screened) await this.#screened;
    if (this.turn.setup.hooks.has("beforeSend")) {
      const refused = await this.hooks.refusalOfSend({ ...reply, text }, reply.kind === "aside" ? "aside" : "reply");
      if (refused) throw new HookRefusal(SEND_REFUSED, refused);
    }
    return this.ports.writer.request(this.turn.key, postFromStep, { step: this.number, ...reply });
  }

  /** An aside that is too late for its run, or that a hook refuses, is dropped. */
  postAside(chunks: Chunk[]): void {
    if (chunks.length > 0) this.post(this.turn.reply("aside", chunks)).catch(() => {});
  }
}

/** A stopped run must change nothing. A stop may be stored just before its decision, so only the session can tell. */
export function checkStep(scope: Scope, step: number): void {
  const { context } = scope.host.router.snapshotOf(scope);
  if (context.run === null || context.step !== step) throw new Error("The run was stopped");
}

export function postFromStep(scope: Scope, { step, ...reply }: Reply & { step: number }): number[] {
  checkStep(scope, step);
  return post(scope, reply);
}
