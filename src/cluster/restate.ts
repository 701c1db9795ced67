import { randomUUID } from "node:crypto";
import { EventEmitter, once, setMaxListeners } from "node:events";
import { leanFetch } from "../../channels/shared/lean-fetch.ts";
import { backoffMs } from "../../machines/backoff.ts";
import { type Clock, sleep } from "../clock.ts";
import type { Config } from "../config/schema.ts";
import { StorageUnavailableError } from "../decisions/decision.ts";
import { messageOf, UserError } from "../errors.ts";
import type { Log } from "../log.ts";
import type { Welcome } from "./protocol.ts";

/** A request that was on its way when a leader changed may never be answered, and its repeat will. */
const ATTEMPT_MS = 2000;
const BYTES_PER_MS = 1000;
const LONGEST_ATTEMPT_MS = 60_000;
const RETRY_MS = { first: 25, longest: 500 };
/** A node may not have heard of a deployment yet, and may be in the middle of an election. */
const PASSING_STATUSES = new Set([404, 408, 429]);

/** A handler that `lingers` waits for something, so silence is no fault. It runs once, and any other may be repeated. */
type Options = { lingers?: boolean; signal?: AbortSignal };
type Deployment = { id: string; uri?: string; services: { name: string }[] };
type Block = NonNullable<Config["cluster"]>;

/** For Restate's SQL. */
export const quoted = (text: string): string => `'${text.replaceAll("'", "''")}'`;

/** Calls Restate, on whichever node answers, for as long as it takes. */
export class Restate {
  readonly settings: Block & Required<Pick<Block, "host" | "port" | "name">>;
  /** Set once a call has had to go round all the nodes, until one is answered. */
  problem: string | undefined;
  readonly #events = new EventEmitter().setMaxListeners(0);
  /** The one that answered last. */
  #node = 0;

  constructor(
    { cluster }: Config,
    readonly ports: { clock: Clock; log: Log; signal: AbortSignal },
  ) {
    if (!cluster) throw new UserError("The config has no `cluster` block. docs/cluster.md shows one.");
    setMaxListeners(0, ports.signal);
    this.settings = { host: "127.0.0.1", port: 9080, name: "Chartroom", ...cluster };
  }

  /** Several installations can share one Restate under different names. */
  nameOf(object: "Partition" | "Gateway" | "Hub"): string {
    return this.settings.name + object;
  }

  /** For someone who would rather hear that Restate is down than wait for it. */
  async unlessDown<T>(work: Promise<T>): Promise<T> {
    const done = new AbortController();
    const down = (this.problem ? Promise.resolve() : once(this.#events, "down", done)).then(() => {
      throw new StorageUnavailableError(`Restate is not available: ${this.problem}`);
    });
    return Promise.race([work, down]).finally(() => done.abort());
  }

  /** Says where the gateways are. With `force`, an upgraded gateway's handlers replace the old ones. */
  async register(): Promise<void> {
    const uri = new URL(this.settings.advertise).href;
    const { deployments } = await this.admin<{ deployments: Deployment[] }>("GET", "deployments");
    const ours = deployments.findLast(({ services }) => services.some(({ name }) => name === this.nameOf("Hub")));
    // An invocation stays with the deployment that it began on, so a new address must not make a new one.
    if (ours && ours.uri !== uri) await this.admin("PATCH", `deployments/${ours.id}`, { uri, overwrite: true });
    await this.admin("POST", "deployments", { uri, force: true });
  }

  /** The first caller founds the cluster. */
  async join(): Promise<Welcome> {
    await this.register();
    return this.hub("join", { partitions: this.settings.partitions });
  }

  admin<Result>(method: string, path: string, input?: object): Promise<Result> {
    return this.#ask("admin", method, path, input, {});
  }

  async query<Row>(query: string): Promise<Row[]> {
    return (await this.admin<{ rows: Row[] }>("POST", "query", { query })).rows;
  }

  hub<Result>(handler: string, input: object): Promise<Result> {
    return this.call(`${this.nameOf("Hub")}/hub/${handler}`, input);
  }

  partition<Result>(name: string, handler: string, input: object, options?: Options): Promise<Result> {
    return this.call(`${this.nameOf("Partition")}/${encodeURIComponent(name)}/${handler}`, input, options);
  }

  call<Result>(path: string, input?: object, options: Options = {}): Promise<Result> {
    return this.#ask("ingress", input ? "POST" : "GET", path, input, options);
  }

  async #ask<T>(api: "admin" | "ingress", method: string, path: string, input: unknown, options: Options): Promise<T> {
    const { clock, log, signal, lingers } = { ...this.ports, ...options, signal: options.signal ?? this.ports.signal };
    const { token, [api]: nodes } = this.settings;
    const headers = {
      "content-type": "application/json",
      accept: "application/json",
      ...(lingers && { "idempotency-key": randomUUID() }),
      ...(token && { authorization: `Bearer ${token}` }),
    };
    const body = input === undefined ? undefined : JSON.stringify(input);
    let patienceMs = path === "query" ? LONGEST_ATTEMPT_MS : ATTEMPT_MS + (body?.length ?? 0) / BYTES_PER_MS;
    for (let failures = 0, turn = this.#node; ;) {
      signal.throwIfAborted();
      const origin = (nodes[turn % nodes.length] ?? "").replace(/\/$/, "");
      const attempt = new AbortController();
      const abort = (): void => attempt.abort();
      const cancel = clock.at(clock.now() + patienceMs, abort);
      signal.addEventListener("abort", abort);
      try {
        const response = await leanFetch(`${origin}/${path}`, { method, headers, body, signal: attempt.signal });
        const [{ status, ok }, text] = [response, await response.text()];
        if (status >= 500 || (api === "ingress" && PASSING_STATUSES.has(status))) throw new Error(`${status} ${text}`);
        if (!ok) throw new UserError(`Restate refused ${origin}/${path}: ${status} ${text}`);
        if (this.problem) log.info("Restate is answering again");
        [this.problem, this.#node] = [undefined, turn];
        return JSON.parse(text || "null") as T;
      } catch (error) {
        if (error instanceof UserError) throw error;
        const isWaiting = attempt.signal.aborted && lingers;
        turn = isWaiting ? this.#node : turn + 1;
        if (isWaiting || signal.aborted) continue;
        // It may just be slow.
        if (attempt.signal.aborted) patienceMs = Math.min(patienceMs * 1.5, LONGEST_ATTEMPT_MS);
        if (++failures > nodes.length + 1 && !this.problem) {
          this.problem = attempt.signal.aborted ? "it does not answer" : messageOf(error);
          log.warn(`waiting for Restate at ${origin}: ${this.problem}`);
          this.#events.emit("down");
          // A gateway of another version registers its own handlers before it finds that it may not start.
          if (this.problem.startsWith("404")) void this.register().catch(() => {});
        }
        await sleep(clock, backoffMs(failures, RETRY_MS.first, RETRY_MS.longest, clock.random()), signal);
      } finally {
        cancel();
        signal.removeEventListener("abort", abort);
      }
    }
  }
}
