import { setMaxListeners } from "node:events";
import { reasonInWords } from "../../machines/fate.ts";
import { chatKey } from "../../machines/message.ts";
import type { Job } from "../../storage/agent/jobs.ts";
import type { ChatPorts } from "../agent/chats.ts";
import type { SessionPorts } from "../agent/ports.ts";
import { type Clock, sleep } from "../clock.ts";
import type { Writer } from "../decisions/decision.ts";
import { agentOfScope, outboxScope } from "../decisions/scope-keys.ts";
import { type Alert, alertAddresses, alertOwners, newsOf } from "./alerts.ts";
import { afterRun, endRun, isDone, outcomeOf } from "./end-run.ts";
import { type Plan, planRun } from "./plan.ts";
import { runJobNow, startOccurrence } from "./start-run.ts";

/** A failover takes less than this, and is no reason to skip a run. */
const SHORTEST_DOWNTIME_MS = 60_000;
const CONNECTING_MS = 30_000;
const ASK_AGAIN_MS = 500;

export interface RunnerPorts extends ChatPorts, Pick<SessionPorts, "setups" | "log"> {
  writer: Writer<SessionPorts>;
  /** Since when this process has had a session. What fell due before that did so during downtime. */
  heldSince(this: void, sessionKey: string): number;
  clock: Clock;
}

/** Starts and ends the runs of jobs. Each step may be repeated, after a crash or beside itself. */
export class JobRunner {
  readonly #stopping = new AbortController();

  constructor(private readonly ports: RunnerPorts) {
    setMaxListeners(0, this.#stopping.signal);
  }

  stop(): void {
    this.#stopping.abort();
  }

  /** The job that is to start next in a session. They go one at a time, so a person there waits for one at most. */
  nextIn(sessionKey: string): Job | undefined {
    const { jobs, messages } = this.ports.stores.ofSession(sessionKey);
    const job = this.#firstDueIn(sessionKey);
    const hasTurn = ({ running }: Job): boolean =>
      ["received", "debouncing", "queued", "running"].includes(messages.stateOf(running?.messageId ?? 0)?.fate ?? "");
    return job && !jobs.runningIn(sessionKey).some(hasTurn) ? job : undefined;
  }

  async start(job: Job): Promise<void> {
    const { id, sessionKey, nextAt: dueAt } = job;
    if (dueAt !== null)
      await this.ports.writer.request(sessionKey, startOccurrence, { id, dueAt, plan: await this.#plan(job, dueAt) });
  }

  /** For an operator. Returns the ID of the run's message. */
  async runNow(job: Job): Promise<number> {
    const plan = await planRun(this.ports, this.ports.setups.current, job);
    return this.ports.writer.request(job.sessionKey, runJobNow, { id: job.id, plan });
  }

  /** Records how the session's runs have ended, where they have. */
  async settle(sessionKey: string): Promise<void> {
    const { stores, reader } = this.ports;
    const running = await reader.read([sessionKey], () => stores.ofSession(sessionKey).jobs.runningIn(sessionKey));
    await Promise.all(running.map((job) => this.#end(job)));
  }

  /** A reminder waits while a person has its chat, or it would be lost. The scheduler's next review finds it again. */
  #firstDueIn(sessionKey: string): Job | undefined {
    const { jobs, tasks } = this.ports.stores.ofSession(sessionKey);
    const now = this.ports.clock.now();
    const [first] = jobs.dueIn(sessionKey, now, 1);
    if (!first?.maker) return first;
    const taken = tasks.openOf(sessionKey).flatMap(({ kind, chat }) => (kind === "takeover" ? chat.key : []));
    const isFree = ({ maker }: Job): boolean => !maker || !taken.includes(chatKey(maker));
    return isFree(first) ? first : jobs.dueIn(sessionKey, now).find(isFree);
  }

  async #plan(job: Job, dueAt: number): Promise<Plan> {
    const { setups, clock } = this.ports;
    const heldSince = this.ports.heldSince(job.sessionKey);
    const wasMissed = dueAt < heldSince - SHORTEST_DOWNTIME_MS;
    if (wasMissed && job.schedule.kind !== "at" && setups.current.config.cron?.skipMissedJobs)
      return { skip: { reason: "it fell due while the gateway was down", key: "cron.skipMissedJobs" } };
    // What fell due during downtime is ready before the channels are, and its room's settings would be left out.
    for (; ; await sleep(clock, ASK_AGAIN_MS, this.#stopping.signal)) {
      const plan = await planRun(this.ports, setups.current, job, clock.now());
      const mayBeConnecting = Math.abs(clock.now() - heldSince) < CONNECTING_MS;
      if (!("run" in plan && plan.run.isUnidentified && mayBeConnecting)) return plan;
    }
  }

  /** The alert is stored first, so a crash in between cannot lose it. */
  async #end(job: Job): Promise<void> {
    const { stores, setups, writer, clock, log } = this.ports;
    const { id, sessionKey, running: { messageId = 0 } = {} } = job;
    const last = outcomeOf(stores.ofSession(sessionKey).messages.stateOf(messageId), clock.now());
    if (!last) return;
    const heldSince = this.ports.heldSince(sessionKey);
    if (!isDone(last))
      log.warn({ session: sessionKey, job: id }, `a job's run ended as ${last.fate}: ${reasonInWords(last)}`);
    const markdown = newsOf(setups.current.config, job, last, afterRun(job, last, heldSince));
    if (markdown !== undefined) {
      const addresses = alertAddresses(this.ports, setups.current);
      if (addresses.length === 0) log.warn({ job: id }, "no owner could be told of a job: set commands.ownerAllowFrom");
      const alert: Alert = { kind: "job", markdown, addresses, about: [id, messageId], at: last.at };
      await writer.request(outboxScope(agentOfScope(sessionKey)), alertOwners, alert);
    }
    await writer.request(sessionKey, endRun, { id, messageId, heldSince });
  }
}
