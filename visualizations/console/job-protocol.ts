import type { FinalFate, Reason } from "../../machines/fate.ts";
import type { Address } from "../../machines/message.ts";
import type { ThinkingLevel } from "../../machines/settings.ts";

/** A turn that starts by the clock. Times are in epoch milliseconds. */
export interface JobView {
  id: string;
  name: string;
  /** An operator makes a `job`, a sender a `reminder`, and the config a `heartbeat`. */
  kind: "job" | "reminder" | "heartbeat";
  agentId: string;
  sessionKey: string;
  /** Each run begins with an empty context. */
  isIsolated: boolean;
  /** What the model is asked. */
  message: string;
  /** A list has only the start of a long message. */
  isCut?: true;
  /** Such as `every 1h` or `cron 0 9 * * * (Europe/Paris)`. */
  schedule: string;
  /** `last` is the last route at the time of each run. A heartbeat's is in the `config`. */
  delivery: Address | "last" | "none" | "config";
  /** Who set a reminder. */
  maker?: { channel: string; id: string; name?: string };
  /** Where a heartbeat is set. */
  configKey?: string;
  model?: string;
  thinking?: ThinkingLevel;
  timeoutSeconds?: number;
  /** The most that it may use, if it came from OpenClaw with such a list. */
  tools?: string[];
  keepAfterRun: boolean;
  createdAt: number;
  /** Null while it is disabled, and once it has no occurrence left. */
  nextAt: number | null;
  /** `turn` is the ID that `why` takes. */
  running?: { since: number; turn: string };
  /** An occurrence that was `skipped` has no turn. */
  last?: Reason & { at: number; fate: FinalFate | "skipped"; turn?: string };
  /** Scheduled runs that have failed in a row. */
  failures: number;
  /** Why it is disabled, if it is. */
  disabled?: string;
}

export interface JobQuery {
  agentId?: string;
  /** Only those that are failing, or that the gateway has disabled. */
  failing?: boolean;
  offset?: number;
  /** By default 50. */
  limit?: number;
}

export interface JobPage {
  /** The next to run first, and last those that will not. */
  jobs: JobView[];
  total: number;
  /** The `offset` of the next page, if there is one. */
  next?: number;
  warnings: string[];
}

/** A job after a change, and what the operator may not expect of it. */
export interface ChangedJob extends JobView {
  warnings: string[];
}

export interface StartedJob {
  /** The ID that `why` takes. */
  turn: string;
  job: JobView;
  /** Why the turn ended before it could run. */
  problem?: string;
}

export interface JobMethods {
  "console.runJob": { params: { id: string }; result: StartedJob };
  "console.enableJob": { params: { id: string }; result: ChangedJob };
  "console.disableJob": { params: { id: string }; result: ChangedJob };
  "console.removeJob": { params: { id: string }; result: ChangedJob };
}
