import { crc32 } from "node:zlib";
import type { ChannelError } from "../../channels/contract.ts";
import {
  accountOfScope,
  agentOfScope,
  jobsOfAgent,
  jobsOfScope,
  jobsScope,
  ownerOfScope,
  usageOfScope,
} from "../decisions/scope-keys.ts";
import { restOfKey } from "../routing/parse-key.ts";

// What gateways say to each other through Restate, and keep in it.

/** Raised with any change to what Restate stores, which includes the tables' columns and the snapshots. */
export const FORMAT = 2;
export const DEFAULT_PARTITIONS = 8;

/** Restate takes 32 MiB in one message. */
export const MAX_VALUE_BYTES = 28 * 1024 * 1024;
/** A list in a request or an answer stops growing once it is this long. */
export const MESSAGE_BYTES = 2 * 1024 * 1024;

export const letterName = (number: number): string => `letter/${number}`;
/** Begins the name of a scope's head among its partition's values. */
export const HEAD_PREFIX = "0/";
export const pageName = (scope: string, page: number): string => `${page}/${scope}`;

/** A thread's first turn takes its room's history, so a gateway holds the two together. */
export const roomOf = (scope: string): string => scope.replace(/^(agent:[^:]+:.+):thread:[^:]*$/is, "$1");

/** An account's partition is named as its scope is. The others are numbered, and the agent does not count. */
export function partitionOf(scope: string, partitions: number): string {
  if (accountOfScope(scope) !== undefined) return scope;
  return String(((usageOfScope(scope) ?? jobsOfScope(scope))?.shard ?? crc32(restOfKey(roomOf(scope)))) % partitions);
}

/** The scope in which a session's jobs are stored. Both are in one partition, and so in one commit. */
export function jobsScopeOf(scope: string, partitions: number): string | undefined {
  if (ownerOfScope(scope) === null) return undefined;
  return jobsScope(jobsOfAgent(agentOfScope(scope)), Number(partitionOf(scope, partitions)));
}

export interface Identity {
  clusterId: string;
  format: number;
  partitions: number;
  /** The command that has begun to fill the cluster and has not finished. */
  unfinished?: "import" | "migrate";
}

export type Welcome = Identity & { epoch: number; gateways: number };

/** What a gateway's config asks for. The accounts are given by their scopes. */
export type Offer = { accounts: string[]; slots: number };

/** What the hub tells one gateway. */
export interface Share {
  /** No other gateway has it. It keeps their row IDs apart. */
  number: number;
  /** The partitions that it holds, each with the epoch in which it was given them. */
  epochs: Record<string, number>;
  /** How many numbered partitions it should hold. */
  quota: number;
  slots: number;
}

/** The one value of a partition that every commit reads and writes. */
export interface PartitionHead {
  /** Only the gateway that was given the partition in this epoch may commit. */
  epoch: number;
  version: number;
  /** The highest row ID. */
  lastId: number;
  /** The scopes that the next holder has to take up. */
  busy: string[];
  /** The last letter that the holder has taken, and those up to there that it has not answered. */
  taken: number;
  unanswered: number[];
  /** The holder has handed the partition over, and has left nothing half done. */
  isClosed: boolean;
  /** The holder before had not. */
  afterDeath?: boolean;
}

/** Something for a scope's holder to do. Restate stores the names: never change one. */
export type Job = { name: string; scope: string; input: unknown };
export type JobOutcome =
  | { result?: unknown }
  | { problem: string; kind?: "user" | "outage" | "unanswered" | ChannelError["failure"]; retryAfterMs?: number };

/** Decisions, which are stored together, or one call. `replyTo` is the awakeable that takes the outcomes. */
export type Letter = { number: number; replyTo: string; jobs: Job[]; until: number };
export type Answer = Pick<Letter, "number" | "replyTo"> & { outcomes: JobOutcome[] };

/** A value with its name. `null` deletes it. */
export type Named = [name: string, value: unknown];

export interface Commit {
  head: PartitionHead;
  /** How many lists of values were sent ahead, as they did not fit. */
  staged: number;
  values: Named[];
  answers: Answer[];
}
