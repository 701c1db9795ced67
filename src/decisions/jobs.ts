import type { Job } from "../../storage/agent/jobs.ts";
import type { Scope } from "./scope.ts";

/** One of this session's jobs, as it was before the decision. */
export function jobIn(scope: Scope, id: string): Job | undefined {
  const job = scope.stored.jobs.find(id);
  return job?.sessionKey === scope.key ? job : undefined;
}

export function saveJob(scope: Scope, job: Job): Job {
  if (job.sessionKey !== scope.key) throw new Error(`The job ${job.id} does not belong to ${scope.key}`);
  scope.records.push({ type: "job", job });
  scope.effects.push({ type: "job", job });
  return job;
}

/** A run that it has begun goes on. Returns the job, if there was one. */
export function removeJob(scope: Scope, { id }: Pick<Job, "id">): Job | undefined {
  const job = jobIn(scope, id);
  if (!job) return undefined;
  scope.records.push({ type: "jobRemoved", id });
  scope.effects.push({ type: "job" });
  return job;
}
