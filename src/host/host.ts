import type { Environment } from "../../channels/contract.ts";
import type { Runs } from "../agent/runs.ts";
import type { Services } from "../agent/services.ts";
import type { Account } from "../config/accounts.ts";
import type { Relay } from "../inbound/relay.ts";
import type { Courier } from "../outbound/courier.ts";
import type { SessionHost } from "./session-host.ts";
import type { Writer } from "./writer.ts";

/** How long a stop waits for runs to finish, and then for sends. Whatever is left goes on after the next start. */
export const RUN_GRACE_MS = 3000;
export const SEND_GRACE_MS = 2000;

/** Where the machines run and their state is kept: in this process and SQLite, or on a cluster. */
export interface Host {
  writer: Writer;
  sessions: SessionHost;
  courier: Courier;
  /** Picks up what is unfinished. */
  start(): Promise<void>;
  /** Called after `start` and after each reload, with the accounts of the config. */
  connect(accounts: readonly Account[], env: Environment): void;
  /** Starts no more runs, and gives those under way and their sends a moment to finish. */
  drain(): Promise<void>;
  close(): void;
}

/** The stages that a host drives. `services` has the host's own parts only once it has been made. */
export interface Stages {
  services: Services;
  runs: Runs;
  relay: Relay;
}

export type HostFactory = (stages: Stages) => Host;
