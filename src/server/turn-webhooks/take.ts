import { unlessDamaged } from "../../../storage/damage.ts";
import { agentIds } from "../../config/agents.ts";
import type { Gateway } from "../../gateway.ts";
import { heartbeatSession } from "../../rules/heartbeat.ts";
import { digestOf, KeyReusedError } from "../../rules/idempotency.ts";
import { slotsFor } from "../../rules/queue.ts";
import { sessionNamed } from "../../rules/turn-webhooks.ts";
import { type Call, findCall, takeCall, type Taken } from "../../schedules/webhook-turns.ts";
import { defaultSession, freshSession, type Planned, type Planning } from "./plan.ts";

/** Of all sessions together, beyond those that the run slots can take. */
const MOST_WAITING = 200;

export interface Request {
  endpoint: string;
  payload: { idempotencyKey?: string; sessionKey?: string; waitForCompletion?: boolean };
  plan(this: void, planning: Planning): Promise<Planned>;
  warn: Planning["warn"];
}

/** The first call with a key. The config may have changed since, so it may be with any agent. */
async function firstCall(gateway: Gateway, key: string, name: string | undefined): Promise<Taken | undefined> {
  const { config, stores, host } = gateway;
  // A cluster's gateway has to fetch the sessions in which that call can be.
  const sessions = agentIds(config).flatMap((agentId) => {
    const named = name === undefined ? undefined : sessionNamed(config, agentId, name);
    const ofName = named === undefined ? [] : [named, freshSession(agentId, digestOf(named))];
    return [freshSession(agentId, key), heartbeatSession(config, agentId), ...ofName].concat(
      defaultSession(config, agentId) ?? [],
    );
  });
  const [first] = await host.reader.read(sessions, () =>
    stores.agents().flatMap(({ webhookCalls }) => unlessDamaged(() => webhookCalls.keyed(key)) ?? []),
  );
  return first && host.writer.request(first.sessionKey, findCall, { key });
}

/** Stores the webhooks' calls, each once, and no more of them than the gateway can work off. */
export class WebhookIntake {
  /** They have been let in, and may not be in a store yet. */
  #arriving = 0;

  constructor(private readonly gateway: Gateway) {}

  /** Resolves once the call is stored. A retry is not planned again, since its target or model may have gone. */
  async take({ endpoint, payload, plan, warn }: Request): Promise<Taken> {
    const { stores, transmitter, host, setups } = this.gateway;
    const { idempotencyKey, waitForCompletion: _wait, ...asked } = payload;
    const key = idempotencyKey === undefined ? undefined : digestOf(endpoint, idempotencyKey);
    const digest = key && digestOf(asked);
    let taken = key === undefined ? undefined : await firstCall(this.gateway, key, payload.sessionKey);
    if (!taken) {
      const ports = { stores, transmitter, reader: host.reader };
      const { sessionKey, call } = await plan({ ports, setup: setups.current, key, warn });
      const trigger = call.trigger && { ...call.trigger, digest };
      taken = await this.#store(sessionKey, { ...call, message: { ...call.message, id: key }, trigger });
    }
    if (taken.outcome === "repeated" && taken.digest !== digest) throw new KeyReusedError();
    return taken;
  }

  async #store(sessionKey: string, call: Call): Promise<Taken> {
    if (!call.isNote && !this.#hasRoom()) return { outcome: "full", where: "gateway" };
    this.#arriving++;
    try {
      return await this.gateway.host.writer.request(sessionKey, takeCall, call);
    } finally {
      this.#arriving--;
    }
  }

  /** A cluster's gateway counts the sessions that it holds, since its copy of any other may be old. */
  #hasRoom(): boolean {
    const { stores, host, config } = this.gateway;
    const open = stores.agents().flatMap(({ webhookCalls }) => unlessDamaged(() => webhookCalls.openSessions()) ?? []);
    return this.#arriving + open.filter((key) => host.holds(key)).length < slotsFor(config) + MOST_WAITING;
  }
}
