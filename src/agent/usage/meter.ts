import { LRUCache } from "lru-cache";
import type { AssistantMessage } from "../../../machines/transcript.ts";
import { type Counts, sumOf } from "../../../machines/usage.ts";
import type { UsageRow } from "../../../storage/agent/usage.ts";
import type { Cancel, Clock } from "../../clock.ts";
import { agentIds, defaultAgentId } from "../../config/agents.ts";
import type { Reader, Writer } from "../../decisions/decision.ts";
import { outboxScope, usageOfDay, usageScope } from "../../decisions/scope-keys.ts";
import type { Scope } from "../../decisions/scope.ts";
import { messageOf } from "../../errors.ts";
import type { Log } from "../../log.ts";
import { daysBetween, type Today, todayIn, usageZone } from "../../rules/calendar.ts";
import { refOf } from "../model-choices.ts";
import { estimatePromptTokens, hasTokens } from "../models/bill.ts";
import { costOf } from "../models/facts/facts.ts";
import type { Billed, Model, ModelRequest } from "../models/model.ts";
import type { SessionPorts } from "../ports.ts";
import { estimateTokens } from "../prompt/tokens.ts";
import type { Setups } from "../setups.ts";
import { balancesOf, budgetsOf, isSpent } from "./budgets.ts";
import { warningFor, warnOwners } from "./warnings.ts";

const REMEMBERED_WARNINGS = 2000;
/** For how long after midnight another gateway may still add to the day before. */
const LATE_MS = 60_000;
const NOTHING: Billed = { input: 0, output: 0 };

export interface MeterPorts {
  setups: Setups;
  writer: Writer<SessionPorts>;
  reader: Reader;
  holds(scope: string): boolean;
  shardOf(sessionKey: string): number;
  /** When an operator last had the sender forgotten. */
  forgottenAt(sender: string): number | undefined;
  clock: Clock;
  log: Log;
}

/** Whose budgets a call counts against. */
export interface Payer {
  agentId: string;
  sessionKey: string;
  sender: string;
}

export function addUsage(scope: Scope, row: UsageRow): void {
  scope.records.push({ type: "usage", row });
}

/** A server that reports no usage must not make its calls free. */
function billFor(request: ModelRequest, reply: AssistantMessage): Billed {
  if (hasTokens(reply.usage)) return reply.usage;
  const input = estimatePromptTokens(request);
  return { input, output: estimateTokens([reply]), cost: reply.usage.cost || undefined, isEstimate: true };
}

/** A plugin's model can give any number, and one that is no count would spoil every sum after it. */
const amount = (given = 0): number => (Number.isFinite(given) && given > 0 ? given : 0);

function countsOf({ price }: Model, billed: Billed, hasFailed: boolean): Counts {
  const tokens = {
    input: Math.ceil(amount(billed.input)),
    output: Math.ceil(amount(billed.output)),
    cacheRead: Math.ceil(amount(billed.cacheRead)),
    cacheWrite: Math.ceil(amount(billed.cacheWrite)),
  };
  const cost = billed.cost ?? (price && costOf(tokens, price));
  const unpriced = Number(cost === undefined && hasTokens(tokens));
  return {
    calls: 1,
    failed: Number(hasFailed),
    estimated: billed.isEstimate ? 1 : 0,
    unpriced,
    cost: amount(cost),
    ...tokens,
  };
}

/** Counts every model call, whatever becomes of its run, and keeps at hand what the budgets are checked against. */
export class Meter {
  /** The calls of this process, for each agent and model. */
  readonly sinceStart = new Map<string, { agent: string; model: string; counts: Counts }>();
  #warned: LRUCache<string, true> | undefined;
  #following: Cancel[] = [];

  constructor(private readonly ports: MeterPorts) {}

  /** The call is counted before its result is reported, so the statechart's next guard sees it. */
  async call(payer: Payer, model: Model, request: ModelRequest): Promise<AssistantMessage> {
    request.signal.throwIfAborted();
    const beganAt = this.ports.clock.now();
    let billed = NOTHING;
    let reply: AssistantMessage | undefined;
    try {
      reply = await model.call({ onBilled: (usage) => void (billed = usage), ...request });
      billed = billFor(request, reply);
      return reply;
    } finally {
      // A call that their deletion has cut short must not store their ID again.
      const isForgotten = request.signal.aborted && (this.ports.forgottenAt(payer.sender) ?? -1) >= beganAt;
      await this.#record(
        isForgotten ? { ...payer, sender: "forgotten" } : payer,
        refOf(model),
        countsOf(model, billed, reply === undefined),
      );
    }
  }

  /** For a step that makes several calls. */
  async hasBudget({ agentId, sessionKey, sender }: Payer): Promise<boolean> {
    const { setups, writer, clock } = this.ports;
    if (!setups.current.config.budgets) return true;
    const scope = usageScope(usageOfDay(agentId, this.#today().day.from), this.ports.shardOf(sessionKey));
    // An empty decision is answered once the calls before it are stored.
    if (this.ports.holds(scope)) await writer.request(scope, () => {}, undefined);
    return !balancesOf(setups.current, agentId, sender, clock.now()).some(isSpent);
  }

  /** Keeps the usage that the config's budgets need current, in a cluster. Resolves once it is. */
  async follow(): Promise<void> {
    const { setups, reader, clock } = this.ports;
    const { config } = setups.current;
    const budgets = budgetsOf(config);
    if (budgets.length === 0) return this.close();
    const { day, month } = this.#today();
    const from = budgets.some(({ per }) => per === "month") ? month.from : day.from;
    const agents = new Set([...agentIds(config), ...setups.current.ledgers().map(({ agentId }) => agentId)]);
    const since = (first: string): string[] =>
      daysBetween(first, day.to).flatMap((one) => [...agents].map((id) => usageOfDay(id, one)));
    const stillOpen = todayIn(usageZone(config), clock.now() - LATE_MS).day.from;
    // A limit can be set below what has been used, or be reached by several gateways together. No call then shows it.
    const warn = (): void => agentIds(config).forEach((agentId) => this.#warn({ agentId }));
    const following = since(stillOpen).map((scope) => reader.follow(scope, warn));
    const next = stillOpen === day.from ? day.until : clock.now() + LATE_MS;
    this.close();
    this.#following = [...following, clock.at(next, () => void this.follow())];
    try {
      await reader.read(since(from), warn);
    } catch (error) {
      this.ports.log.warn(`budgets may lack what other gateways have spent: ${messageOf(error)}`);
    }
  }

  close(): void {
    for (const cancel of this.#following.splice(0)) cancel();
  }

  #today(): Today {
    return todayIn(usageZone(this.ports.setups.current.config), this.ports.clock.now());
  }

  /** The row is stored before the step's result, or with it. Only a shard that is not yet held has to be waited for. */
  #record(payer: Payer, model: string, counts: Counts): Promise<void> | undefined {
    const { writer, setups, log } = this.ports;
    const shard = this.ports.shardOf(payer.sessionKey);
    const row = { day: this.#today().day.from, shard, model, sender: payer.sender, ...counts };
    const scope = usageScope(usageOfDay(payer.agentId, row.day), shard);
    const lost = (why: string): void =>
      log.warn({ model, ...counts }, `a model call may be missing from the usage and the budgets: ${why}`);
    const name = `${payer.agentId} ${model}`;
    const known = this.sinceStart.get(name);
    this.sinceStart.set(name, { agent: payer.agentId, model, counts: known ? sumOf([known.counts, counts]) : counts });
    if (this.ports.holds(scope)) {
      writer.submit(
        scope,
        addUsage,
        row,
        () => this.#warn(payer),
        () => lost("it could not be stored"),
      );
      return undefined;
    }

    const stored = writer.request(scope, addUsage, row).then(
      () => this.#warn(payer),
      (error: unknown) => lost(messageOf(error)),
    );
    return setups.current.config.budgets && stored;
  }

  #warn({ agentId, sender }: { agentId: string; sender?: string }): void {
    const { setups, writer, clock, log } = this.ports;
    for (const balance of balancesOf(setups.current, agentId, sender, clock.now())) {
      const warning = warningFor(balance, agentId, sender ?? "");
      if (!warning) continue;
      // The decision knows what has been said. This only saves asking it at every call.
      const warned = (this.#warned ??= new LRUCache({ max: REMEMBERED_WARNINGS }));
      const name = JSON.stringify([warning.kind, warning.about, warning.until]);
      if (warned.has(name)) continue;
      warned.set(name, true);
      writer
        .request(outboxScope(defaultAgentId(setups.current.config)), warnOwners, warning)
        .catch((error: unknown) => {
          warned.delete(name);
          log.warn({ key: balance.key }, `the owners could not be warned of a budget: ${messageOf(error)}`);
        });
    }
  }
}
