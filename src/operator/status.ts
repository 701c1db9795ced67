import manifest from "../../package.json" with { type: "json" };
import type { Fate } from "../../machines/fate.ts";
import { type JobCounts, jobCounts } from "../../storage/agent/job-lists.ts";
import type { AgentStore } from "../../storage/agent/store.ts";
import type { Task } from "../../storage/agent/tasks.ts";
import type { StorageFault } from "../../storage/faults.ts";
import { refOf } from "../agent/model-choices.ts";
import type { OutageStatus } from "../agent/outages.ts";
import type { Runtime } from "../agent/runtime.ts";
import { agentIds, defaultAgentId } from "../config/agents.ts";
import type { Config } from "../config/schema.ts";
import { formatDuration } from "../config/times.ts";
import type { ChannelHealth } from "../connections/connection.ts";
import { heartbeatsOf } from "../rules/heartbeat.ts";
import { runsJobs } from "../rules/schedule.ts";
import { isWorking, type LiveState } from "./live-view.ts";

export interface AgentStatus {
  id: string;
  isDefault: boolean;
  /** Its model, then the fallbacks. */
  models: string[];
}

/** What only the running gateway knows. */
export interface LiveStatus {
  version: string;
  pid: number;
  storageFailing: boolean;
  storageFaults: StorageFault[];
  channels: ChannelHealth[];
  agents: AgentStatus[];
  outages: OutageStatus[];
  /** How many messages have reached each fate since the process started. */
  fates: Partial<Record<Fate, number>>;
}

/** What the agents' stores hold that is not settled. */
export interface Backlog {
  /** How many sessions are in each state but `idle`. */
  busySessions: Record<string, number>;
  unsentReplies: number;
  failures: number;
  /** What waits for a person, or is with one. */
  tasks: Record<"approvals" | "drafts" | "takeovers", number>;
  /** Jobs, reminders and heartbeats. */
  jobs: JobCounts;
}

export interface HeartbeatStatus {
  agentId: string;
  /** Such as `30m`. */
  every: string;
  /** Where it is set. */
  key: string;
}

/** Those that are on. */
export function heartbeatStatuses(config: Config): HeartbeatStatus[] {
  if (!runsJobs(config)) return [];
  return heartbeatsOf(config).map(({ agentId, everyMs, key }) => ({ agentId, every: formatDuration(everyMs), key }));
}

export interface ScheduleStatus {
  heartbeats: HeartbeatStatus[];
  /** `cron.enabled`. */
  runsJobs: boolean;
}

export const scheduleStatus = (config: Config): ScheduleStatus => ({
  heartbeats: heartbeatStatuses(config),
  runsJobs: runsJobs(config),
});

export function agentStatuses(config: Config, runtime: Runtime): AgentStatus[] {
  return agentIds(config).map((id) => ({
    id,
    isDefault: id === defaultAgentId(config),
    models: runtime.candidates(id).map(refOf),
  }));
}

export type StorageStatus = Pick<LiveStatus, "storageFailing" | "storageFaults">;

/** Damage fails only what touches it, but nothing can be written to a file that is gone. */
export function storageStatus(areWritesFailing: boolean, storageFaults: StorageFault[]): StorageStatus {
  return { storageFailing: areWritesFailing || storageFaults.some(({ kind }) => kind !== "damaged"), storageFaults };
}

export function liveStatus(
  state: LiveState,
  runtime: Runtime,
  storage: StorageStatus,
  outages: OutageStatus[],
): LiveStatus {
  const channels = Object.values(state.channels);
  const agents = agentStatuses(state.config, runtime);
  return { version: manifest.version, pid: process.pid, ...storage, channels, agents, outages, fates: state.fates };
}

export function isHealthy(
  status: Pick<LiveStatus, "storageFailing" | "storageFaults" | "channels" | "outages">,
): boolean {
  const { storageFailing, storageFaults, channels, outages } = status;
  const areChannelsWell = channels.every((channel) => isWorking(channel) && !channel.warnings);
  return !storageFailing && storageFaults.length + outages.length === 0 && areChannelsWell;
}

/** `read` makes each count, and may leave out one that fails. */
export function backlogIn(
  stores: readonly AgentStore[],
  read: <T>(store: AgentStore, count: () => T) => T | undefined,
): Backlog {
  const backlog: Backlog = {
    busySessions: {},
    unsentReplies: 0,
    failures: 0,
    tasks: { approvals: 0, drafts: 0, takeovers: 0 },
    jobs: { total: 0, failing: 0, givenUp: 0 },
  };
  for (const store of stores) {
    const { sessions, messages, outbox, tasks } = store;
    for (const { state, count } of read(store, () => sessions.countBusy()) ?? []) {
      backlog.busySessions[state] = (backlog.busySessions[state] ?? 0) + count;
    }
    const countOf = (kind: Task["kind"]): number => read(store, () => (tasks.exist ? tasks.countOpen(kind) : 0)) ?? 0;
    backlog.tasks.approvals += countOf("approval");
    backlog.tasks.drafts += countOf("review");
    backlog.tasks.takeovers += countOf("takeover");
    const jobs = read(store, () => jobCounts(store.db));
    for (const name of ["total", "failing", "givenUp"] as const) backlog.jobs[name] += jobs?.[name] ?? 0;
    backlog.unsentReplies += read(store, () => outbox.unsentCount()) ?? 0;
    backlog.failures += read(store, () => messages.unansweredCount()) ?? 0;
    backlog.failures += read(store, () => outbox.undeliveredCount()) ?? 0;
  }
  return backlog;
}
