import type { ChangedJob, JobPage, JobQuery, StartedJob } from "../../visualizations/console/job-protocol.ts";
import type { AddedJob } from "../operator/jobs/add.ts";
import type { JobDetails } from "../operator/jobs/reading.ts";
import type { JobOptions } from "../operator/jobs/request.ts";
import { operate, type Running } from "./arguments.ts";

interface Named {
  /** Its ID, or a name that no other job has. */
  id: string;
}

/** Jobs, reminders and heartbeats. A heartbeat can be run, and only the config changes it. */
export interface Cron {
  add(options: JobOptions): Promise<AddedJob>;
  list(options?: JobQuery): Promise<JobPage>;
  /** With its whole message, and its last answer. */
  show(options: Named): Promise<JobDetails>;
  /** Resolves once the turn is stored. The schedule stays as it is. */
  run(options: Named): Promise<StartedJob>;
  enable(options: Named): Promise<ChangedJob>;
  disable(options: Named): Promise<ChangedJob>;
  remove(options: Named): Promise<ChangedJob>;
}

export const cronOf = (running: Running): Cron => ({
  add: operate(running, "cron.add", "cron/add"),
  list: operate(running, "cron.list", "cron/list"),
  show: operate(running, "cron.show", "cron/show"),
  run: operate(running, "cron.run", "cron/run"),
  enable: operate(running, "cron.enable", "cron/enable"),
  disable: operate(running, "cron.disable", "cron/disable"),
  remove: operate(running, "cron.remove", "cron/remove"),
});
