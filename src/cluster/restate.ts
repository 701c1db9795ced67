import { randomUUID } from "node:crypto";
import { backoffMs } from "../../machines/backoff.ts";
import { type Clock, sleep } from "../clock.ts";
import type { Config } from "../config/schema.ts";
import { messageOf, UserError } from "../errors.ts";
import type { Log } from "../log.ts";
import { type ObjectNames, objectNames } from "./protocol.ts";

/** A node that has lost its peers may keep a request for ever, and another node can answer it. */
const ATTEMPT_MS = 8000;
const LONGEST_ATTEMPT_MS = 60_000;
const FIRST_RETRY_MS = 25;
const LONGEST_RETRY_MS = 1000;
/** A node may not have heard of a deployment yet, and may be in the middle of an election. */
const PASSING_STATUSES = new Set([404, 408, 429, 502, 503, 504]);

/** Restate understood the request and said no. */
export class RestateRefusal extends UserError {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

interface Deployment {
  id: string;
  uri?: string;
  services: { name: string }[];
}

interface Request {
  method?: "GET" | "PATCH";
  input?: object;
  idempotencyKey?: string;
}

class NoAnswer extends Error {}

/** Calls Restate, on whichever node answers, for as long as it takes. */
export class Restate {
  readonly names: ObjectNames;
  #node = 0;
  #problem: string | undefined;

  constructor(
    private readonly settings: ClusterSettings,
    private readonly ports: { clock: Clock; log: Log; signal: AbortSignal },
  ) {
    this.names = objectNames(settings.name);
  }

  /** Whether the last call has had to go round all the nodes. */
  get isFailing(): boolean {
    return this.#problem !== undefined;
  }

  /** Says where the gateways are. With `force`, an upgraded gateway's handlers replace the old ones. */
  async register(): Promise<void> {
    const { admin, advertise } = this.settings;
    const uri = new URL(advertise).href;
    const { deployments } = await this.#ask<{ deployments: Deployment[] }>(admin, "deployments", { method: "GET" });
    const ours = deployments.findLast(({ services }) => services.some(({ name }) => name === this.names.hub));
    // Runs and readers stay with the deployment that they began on, so a new address must not make a new one.
    if (ours && ours.uri !== uri)
      await this.#ask(admin, `deployments/${ours.id}`, { method: "PATCH", input: { uri, overwrite: true } });
    await this.#ask(admin, "deployments", { input: { uri, force: true } });
  }

  /** For a handler that changes nothing. */
  read<Result>(object: keyof ObjectNames, key: string, handler: string, input: object): Promise<Result> {
    return this.#ask(this.settings.ingress, this.#path(object, key, handler), { input });
  }

  /** The handler runs once, however often the request has to be repeated. */
  call<Result>(object: keyof ObjectNames, key: string, handler: string, input: object): Promise<Result> {
    return this.#ask(this.settings.ingress, this.#path(object, key, handler), { input, idempotencyKey: randomUUID() });
  }

  /** Starts a handler, unless it is running already. */
  async ensure(object: keyof ObjectNames, key: string, handler: string): Promise<void> {
    const request = { input: {}, idempotencyKey: "the-one" };
    await this.#ask(this.settings.ingress, `${this.#path(object, key, handler)}/send`, request);
  }

  #path(object: keyof ObjectNames, key: string, handler: string): string {
    return `${this.names[object]}/${encodeURIComponent(key)}/${handler}`;
  }

  async #ask<Result>(nodes: readonly string[], path: string, request: Request): Promise<Result> {
    const { method = "POST", input, idempotencyKey } = request;
    const { clock, log, signal } = this.ports;
    const { token } = this.settings;
    const headers = {
      "content-type": "application/json",
      ...(idempotencyKey && { "idempotency-key": idempotencyKey }),
      ...(token && { authorization: `Bearer ${token}` }),
    };
    const body = JSON.stringify(input);
    let patienceMs = ATTEMPT_MS;
    for (let failures = 1; ; failures++) {
      const turn = this.#node;
      const origin = nodes[turn % nodes.length] ?? "";
      try {
        const url = `${origin.replace(/\/$/, "")}/${path}`;
        const result = await this.#attempt<Result>(url, { method, headers, body }, patienceMs);
        if (this.#problem !== undefined) log.info("Restate is answering again");
        this.#problem = undefined;
        return result;
      } catch (error) {
        signal.throwIfAborted();
        if (error instanceof RestateRefusal) throw error;
        // It may just be large.
        if (error instanceof NoAnswer) patienceMs = Math.min(patienceMs * 1.5, LONGEST_ATTEMPT_MS);
        this.#node = turn + 1;
        if (failures > nodes.length && this.#problem === undefined) {
          this.#problem = messageOf(error);
          log.warn(`waiting for Restate at ${origin}: ${this.#problem}`);
        }
        await sleep(clock, backoffMs(failures, FIRST_RETRY_MS, LONGEST_RETRY_MS, clock.random()), signal);
      }
    }
  }

  async #attempt<Result>(url: string, request: RequestInit, patienceMs: number): Promise<Result> {
    const { clock, signal } = this.ports;
    signal.throwIfAborted();
    const controller = new AbortController();
    const abort = (): void => controller.abort(new NoAnswer("it does not answer"));
    const cancel = clock.at(clock.now() + patienceMs, abort);
    signal.addEventListener("abort", abort);
    try {
      const response = await fetch(url, { ...request, signal: controller.signal });
      if (response.ok) return (await response.json()) as Result;
      const problem = `${response.status} ${await response.text()}`;
      const mayPass = response.status >= 500 || PASSING_STATUSES.has(response.status);
      throw mayPass ? new Error(problem) : new RestateRefusal(response.status, `Restate refused ${url}: ${problem}`);
    } finally {
      cancel();
      signal.removeEventListener("abort", abort);
    }
  }
}

type Block = NonNullable<Config["cluster"]>;

export type ClusterSettings = Block & Required<Pick<Block, "host" | "port" | "name">>;

export function clusterSettings({ cluster: block }: Config): ClusterSettings {
  if (!block) throw new UserError("The config has no `cluster` block. docs/cluster.md shows one.");
  const { host = "127.0.0.1", port = 9080, name = "Chartroom" } = block;
  return { ...block, host, port, name };
}
