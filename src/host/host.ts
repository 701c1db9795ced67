import type { Environment } from "../../channels/contract.ts";
import { faultInWords } from "../../storage/faults.ts";
import type { SessionPorts } from "../agent/ports.ts";
import type { Account } from "../config/accounts.ts";
import type { Connections } from "../connections/connections.ts";
import type { Committed, Reader, Writer } from "../decisions/decision.ts";
import type { Deliveries } from "../outbound/deliveries.ts";
import type { DeliveryPorts } from "../outbound/delivery.ts";
import type { OutboxPorts } from "../outbound/outbox.ts";
import type { RouterSnapshot } from "./router.ts";

/** How long a stop waits for runs to finish, and then for sends. Whatever is left goes on after the next start. */
export const RUN_GRACE_MS = 3000;
export const SEND_GRACE_MS = 2000;

/** All that any decision is given beside its scope and its input. None of it changes what is stored. */
export type DecisionPorts = SessionPorts & OutboxPorts;

/** Which scopes this process holds, and where their decisions are stored: in SQLite, or on a cluster. */
export interface Host {
  readonly writer: Writer<DecisionPorts>;
  readonly reader: Reader;
  readonly deliveries: Deliveries;
  readonly router: RouterSnapshot;
  /** Nothing can be stored just now. */
  readonly isFailing: boolean;
  /** Rows that are written straight into the stores, as an import does, count as stored. */
  readonly takesImports: boolean;
  holds(key: string): boolean;
  /** When this process took a scope up. */
  heldSince(key: string): number;
  /** The shard of usage and of jobs that is stored together with a session. */
  shardOf(sessionKey: string): number;
  /** As `deliveries.outcome`, also for a scope that another process holds. */
  outcomeOf: Deliveries["outcome"];
  /** Picks up what is unfinished. */
  start(): Promise<void>;
  /** Called after `start` and after each reload, with the accounts of the config. */
  connect(accounts: readonly Account[], env: Environment): void;
  /** Starts no more runs, and gives those under way and their sends a moment to finish. */
  drain(): Promise<void>;
  close(): void;
}

export interface HostPorts extends Omit<DeliveryPorts, "writer" | "holds"> {
  decisions: DecisionPorts;
  connections: Connections;
  /** Sets off what a scope's committed decision asks for. */
  perform(this: void, key: string, decision: Committed): void;
  /** This process has taken up the scopes that `where` picks. */
  tookUp(this: void, where: (key: string) => boolean): void;
}

/** Each fault is logged once, however much work it fails. */
export function logStorageFaults({ stores, log }: Pick<HostPorts, "stores" | "log">): void {
  stores.health.onFault((fault) => log.error({ file: fault.file }, faultInWords(fault)));
}

export type HostFactory = (ports: HostPorts) => Host;
