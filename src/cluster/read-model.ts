import type { Copy } from "../../storage/replica/copy.ts";
import { readMembership, updateMembership } from "../../storage/replica/membership.ts";
import { type Cancel, sleep } from "../clock.ts";
import type { Reader } from "../decisions/decision.ts";
import {
  agentOfScope,
  jobsOfAgent,
  jobsOfScope,
  jobsScope,
  usageOfScope,
  usageScope,
} from "../decisions/scope-keys.ts";
import { messageOf } from "../errors.ts";
import type { HostPorts } from "../host/host.ts";
import { announce } from "./announcer.ts";
import { FOLLOW_MS } from "./holding.ts";
import type { Mail } from "./mail.ts";
import { HEAD_PREFIX } from "./protocol.ts";
import type { Replica } from "./replica.ts";
import { quoted } from "./restate.ts";

const PAUSE_MS = 1000;
/** A scan reads all that Restate holds, so following a large cluster leaves this many times as long in between. */
const REST_PER_SCAN = 10;

/** Copies the scopes of other gateways when someone asks about them. `met` resolves once the cluster is known. */
export class ReadModel implements Reader {
  readonly #followers = new Map<string, Set<() => void>>();
  /** The version that all of a partition's scopes have reached. It is not stored, as a database may be moved away. */
  readonly #versions = new Map<string, number>();
  #lastRead: Promise<unknown> = Promise.resolve();
  #lastScan: Promise<unknown> = Promise.resolve();

  constructor(private readonly ports: HostPorts & { replica: Replica; mail: Mail; met: Promise<void> }) {}

  async read<T>(scopes: readonly string[] | "own" | "all", read: () => T): Promise<Awaited<T>> {
    const { replica, met } = this.ports;
    if (typeof scopes === "string") {
      const scan = (): Promise<void> => met.then(() => this.#scan(scopes));
      await replica.restate.unlessDown((this.#lastScan = this.#lastScan.then(scan, scan)));
    } else {
      const pulled = met.then(() => (scopes.length > 0 ? replica.restate.unlessDown(this.#pull(scopes)) : undefined));
      await (this.#lastRead = Promise.allSettled([this.#lastRead, pulled]).then(() => pulled));
    }
    return await read();
  }

  follow(scope: string, changed?: () => void): Cancel {
    const listener = (): void => changed?.();
    const listeners = this.#followers.get(scope)?.add(listener) ?? new Set([listener]);
    if (this.#followers.has(scope)) this.read([scope], listener).catch(() => {});
    else void this.#keepUp(scope, listeners);
    return () => void listeners.delete(listener);
  }

  /** A day's usage stands for all its shards, and so do an agent's jobs. */
  #pull(scopes: readonly string[]): Promise<void> {
    const { replica } = this.ports;
    const shardsOf = (scope: string): string | string[] => {
      const named = usageOfScope(scope) ? usageScope : jobsOfScope(scope) && jobsScope;
      return named ? Array.from({ length: replica.partitions }, (_, shard) => named(scope, shard)) : scope;
    };
    return replica.pull(scopes.flatMap(shardsOf));
  }

  async #keepUp(scope: string, listeners: Set<() => void>): Promise<void> {
    const { replica, mail, met, clock, log } = this.ports;
    const { signal } = replica.restate.ports;
    this.#followers.set(scope, listeners);
    replica.on(scope, (replaced) => {
      try {
        announce(this.ports, scope, replaced);
      } catch (error) {
        log.error({ session: scope }, `could not show a change: ${messageOf(error)}`);
      }
    });
    for (await met; listeners.size > 0 && !signal.aborted;) {
      const began = clock.now();
      try {
        if (scope !== "all") {
          await this.#pull([scope]);
          for (const listener of listeners) listener();
          // These have a shard with every gateway, and change too often to be told of.
          if (usageOfScope(scope) ?? jobsOfScope(scope)) await sleep(clock, PAUSE_MS, signal);
          else await mail.call({ name: "follow", scope, input: replica.versionOf(scope) }, FOLLOW_MS);
        } else await this.read("all", () => sleep(clock, PAUSE_MS + (clock.now() - began) * REST_PER_SCAN, signal));
      } catch (error) {
        if (!signal.aborted) log.warn(`could not follow ${scope}: ${messageOf(error)}`);
        await sleep(clock, PAUSE_MS, signal).catch(() => {});
      }
    }
    this.#followers.delete(scope);
    replica.removeAllListeners(scope);
  }

  /** Copies what has changed in every partition, or does so for those that it holds and forgets the rest. */
  async #scan(extent: "own" | "all"): Promise<void> {
    const { replica, stores } = this.ports;
    const { keepsAll } = readMembership(stores.stateDir) ?? {};
    const isWhole = extent === "all" || keepsAll;
    const held = [...replica.epochs.keys()];
    const isWanted = (partition: string): boolean => isWhole || held.includes(partition);
    // A monthly budget reads the usage of earlier days, which nothing follows.
    const isUsage = (scope: string): boolean => usageOfScope(scope) !== undefined;
    const isFollowed = (scope: string): boolean =>
      this.#followers.has(jobsOfScope(scope) ? jobsOfAgent(agentOfScope(scope)) : scope);
    const isKept = (scope: string): boolean =>
      isWanted(replica.partitionOf(scope)) || isFollowed(scope) || isUsage(scope);
    const versions = this.#versions;
    for (const partition of versions.keys()) if (!isWanted(partition)) versions.delete(partition);
    for (const scope of isWhole ? [] : replica.copies().flatMap((copy) => copy.scopes("all")))
      if (!isKept(scope)) await replica.forget(scope).then(() => new Promise(setImmediate));

    const known = [...versions].map(([name, version]) => `WHEN ${quoted(name)} THEN ${version}`);
    const heads = await replica.restate.query<{ part: string; name: string; version: number }>(
      `SELECT * FROM (SELECT service_key AS part, substr(key, ${HEAD_PREFIX.length + 1}) AS name,
         TRY_CAST(substr(split_part(left(value_utf8, 30), ',', 1), length('{"version":') + 1) AS BIGINT) AS version
         FROM state WHERE service_name = ${quoted(replica.restate.nameOf("Partition"))} AND key LIKE '${HEAD_PREFIX}%'
         ${isWhole ? "" : `AND scope IS NULL AND service_key IN (${["", ...held].map(quoted).join()})`}
       ) WHERE version > CASE part WHEN '' THEN 0 ${known.join(" ")} ELSE 0 END`,
    );
    const behind = heads.flatMap(({ name, version }) => (replica.versionOf(name) < version ? name : []));
    const unsure = (copy: Copy): string[] => [
      ...copy.scopes("unconfirmed").filter(isKept),
      ...(isWhole ? [] : copy.scopes("all").filter(isUsage)),
    ];
    await replica.pull([...behind, ...replica.copies().flatMap(unsure)]);
    // The newest commit may have been seen only in part.
    for (const { part, version } of heads) versions.set(part, Math.max(versions.get(part) ?? 0, version - 1));
    if (isWhole && !keepsAll) updateMembership(stores.stateDir, { keepsAll: true });
  }
}
