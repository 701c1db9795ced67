import type { StateValue } from "xstate";
import type { RouterContext, SessionNeeds, SessionPhase } from "../../machines/router.ts";
import type { SessionContext } from "../../machines/session/context.ts";
import type { WorkEffect } from "../../machines/session/events.ts";
import type { RowChange } from "../../storage/replica/tables.ts";
import { StorageUnavailableError } from "../decisions/decision.ts";
import { UserError } from "../errors.ts";
import type { Job } from "./jobs.ts";

// What gateways say to each other through Restate, and keep in it.

/** Raised with any change to what Restate stores, which includes the tables' columns and the snapshots. */
export const FORMAT = 1;

/** Restate takes 32 MiB in one message, and a job's text can end up in two rows. */
export const MAX_JOB_BYTES = 12 * 1024 * 1024;
export const MAX_COMMIT_BYTES = 28 * 1024 * 1024;
/** A list stops growing once it is this long. */
export const PAGE_BYTES = 2 * 1024 * 1024;

/** A larger commit is only named in the hub's log, which keeps that log and a page of it small. */
export const MAX_LOGGED_BYTES = 32 * 1024;

/** A session's hold on a run slot. */
export interface RunClaim {
  /** The version at which the slot was granted. */
  granted: number;
  /** The same, or the version at which another gateway took the run over. Only its holder may work. */
  claim: number;
  /** What the statechart asked for last. */
  work?: WorkEffect;
}

/** What one invocation changed. */
export interface Commit {
  scope: string;
  version: number;
  rows: RowChange[];
  run?: RunClaim;
}

export type LoggedCommit = Commit | Pick<Commit, "scope" | "version">;

/** The small part of a scope's state, which each invocation reads. */
export interface Head {
  version: number;
  /** The oldest commit that is still kept. */
  oldest: number;
  /** The highest row ID. */
  lastId: number;
  phase: SessionPhase;
  isSuspect?: true;
  deadlines: SessionContext["deadlines"];
  /** When the delayed sends that are on their way are due. */
  alarms: number[];
  run?: RunClaim;
}

/** A cluster's own jobs, beside those of the pipeline. `adopt` takes rows over from a gateway's own database. */
export type ClusterJob = (Job | { name: "adopt"; input: RowChange[] }) & {
  /** Set if its sender gives up and has it repeated. After this time it is not run. */
  until?: number;
};

export const TOO_LATE = "It reached the cluster too late. Do the gateways' clocks agree?";

export type JobOutcome = { result?: unknown } | { problem: string; isUsers: boolean };

export function errorOf({ problem, isUsers }: { problem: string; isUsers: boolean }): Error {
  if (problem === TOO_LATE) return new StorageUnavailableError(problem);
  return isUsers ? new UserError(problem) : new Error(problem);
}

/** There may be fewer outcomes than jobs. The rest were not run. */
export interface Applied {
  outcomes: JobOutcome[];
  version: number;
  commit?: Commit;
}

/** The commits after a version, or none if they are no longer kept. */
export interface Changes {
  version: number;
  commits?: Commit[];
}

export interface RouterData {
  value: StateValue;
  context: RouterContext;
}

/** Tells the hub of a commit, and of what the session now needs from the router. */
export interface Report {
  commit: LoggedCommit;
  change?: SessionNeeds & { slots: number; at: number };
}

/** The commits after a position in the hub's log, or none if they are no longer kept. */
export interface LogPage {
  /** Where the log ends. */
  end: number;
  commits?: LoggedCommit[];
  router: RouterData;
}

export interface Welcome {
  clusterId: string;
  format: number;
  /** New at each start. It keeps the row IDs that this gateway makes apart from the others'. */
  gateway: number;
  /** How many commits the cluster has had. */
  logEnd: number;
}

/** The virtual objects' names. Several installations can share one Restate cluster under different prefixes. */
export function objectNames(prefix: string): Record<"session" | "run" | "reader" | "hub", string> {
  return { session: `${prefix}Session`, run: `${prefix}Run`, reader: `${prefix}Reader`, hub: `${prefix}Hub` };
}

export type ObjectNames = ReturnType<typeof objectNames>;

export const HUB_KEY = "hub";

export const sizeOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

const PAST_LIMIT = Symbol("past the limit");

/** Gives up as soon as the strings alone are too long, so that it never reads many more files than would fit. */
export function isLargerThan(limit: number, value: object): boolean {
  let length = 0;
  const counted = (_key: string, inner: unknown): unknown => {
    if (typeof inner === "string" && (length += inner.length) > limit) throw PAST_LIMIT;
    return inner;
  };
  try {
    return Buffer.byteLength(JSON.stringify(value, counted)) > limit;
  } catch (error) {
    if (error === PAST_LIMIT) return true;
    throw error;
  }
}

/** The first item, and as many more as fit in a page. */
export function firstPage<Item>(items: readonly Item[]): Item[] {
  let bytes = 0;
  const end = items.findIndex((item) => (bytes += sizeOf(item)) > PAGE_BYTES);
  return items.slice(0, end === -1 ? items.length : Math.max(end, 1));
}
