import { z } from "zod";
import { platformId } from "../../../channels/fields.ts";
import { countJobs, hasJobsTable, jobAt, jobPlaces } from "../../../storage/agent/job-lists.ts";
import type { Job } from "../../../storage/agent/jobs.ts";
import type { AgentStore } from "../../../storage/agent/store.ts";
import { unlessDamaged } from "../../../storage/damage.ts";
import type { JobPage, JobQuery, JobView } from "../../../visualizations/console/job-protocol.ts";
import { typedCode } from "../../agent/tasks/tasks.ts";
import { agentIdFor } from "../../config/agents.ts";
import type { Config } from "../../config/schema.ts";
import { isAnswer } from "../../decisions/fates.ts";
import { UserError } from "../../errors.ts";
import { wordsOf } from "../../outbound/reply-chunks.ts";
import { shortened } from "../../outbound/text/shortened.ts";
import { heartbeatsOf } from "../../rules/heartbeat.ts";
import { runsJobs } from "../../rules/schedule.ts";
import { chosenAgent } from "../sessions.ts";
import { inField } from "./fields.ts";
import { jobView } from "./view.ts";

const LONGEST_TEXT = 500;
const MOST_NAMED = 5;

export const jobQuery = z.strictObject({
  agentId: platformId.optional(),
  failing: z.boolean().default(false),
  offset: z.int().min(0).default(0),
  limit: z.int().min(1).max(1_000_000).default(50),
} satisfies Record<keyof JobQuery, z.ZodType>);

export interface JobDetails extends JobView {
  /** What its last run answered, for as long as that is kept. */
  answer?: string;
}

export const switchedOff = (config: Config): string[] =>
  runsJobs(config) ? [] : ["No job runs by itself while cron.enabled is false."];

function listed(config: Config, job: Job): JobView {
  const view = jobView(config, job);
  const message = shortened(view.message, LONGEST_TEXT);
  return message === view.message ? view : { ...view, message, isCut: true };
}

/** A heartbeat gets its row from the first gateway that runs with it. */
function heartbeatsToCome(stores: readonly AgentStore[], config: Config): string[] {
  const stored = stores.flatMap(
    ({ db, jobs }) => unlessDamaged(() => (hasJobsTable(db) ? jobs.heartbeats() : [])) ?? [],
  );
  return heartbeatsOf(config)
    .filter(({ sessionKey }) => !stored.some((job) => job.sessionKey === sessionKey))
    .map(({ agentId, key }) => `The heartbeat of the agent ${agentId} (${key}) begins when the gateway starts.`);
}

/** An agent that has left the config may still have jobs. */
function storesOf(stores: readonly AgentStore[], config: Config, typed: string | undefined): readonly AgentStore[] {
  if (typed === undefined) return stores;
  const own = stores.filter(({ agentId }) => agentId === agentIdFor(config, typed));
  if (own.length === 0) inField("agentId", () => chosenAgent(config, typed));
  return own;
}

/** One page of all the agents' jobs. Only the rows on it are parsed. */
export function jobPage(all: readonly AgentStore[], config: Config, query: z.output<typeof jobQuery>): JobPage {
  const { failing, offset, limit } = query;
  const counts = storesOf(all, config, query.agentId).map(({ agentId, db }) => ({
    agentId,
    db,
    count: unlessDamaged(() => countJobs(db, failing)),
  }));
  const total = counts.reduce((sum, { count = 0 }) => sum + count, 0);
  let skipped = 0;
  const places = counts.flatMap(({ db, count = 0 }) => {
    // These are on earlier pages even if every job of the other agents is too.
    const skip = Math.min(count, Math.max(0, offset - (total - count)));
    skipped += skip;
    return skip === count ? [] : jobPlaces(db, failing, skip, offset + limit - skip).map((place) => ({ db, place }));
  });
  const jobs = places
    .sort((a, b) => (a.place.nextAt ?? Number.MAX_VALUE) - (b.place.nextAt ?? Number.MAX_VALUE))
    .slice(offset - skipped, offset - skipped + limit)
    .flatMap(({ db, place }) => unlessDamaged(() => jobAt(db, place)) ?? [])
    .map((job) => listed(config, job));
  const damaged = counts
    .filter(({ count }) => count === undefined)
    .map(({ agentId }) => `The jobs of the agent ${agentId} are left out, since its database is damaged.`);
  const warnings = [...switchedOff(config), ...heartbeatsToCome(all, config), ...damaged];
  return { jobs, total, ...(offset + limit < total && { next: offset + limit }), warnings };
}

/** By its ID, or else by a name that no other job has. */
export function jobNamed(all: readonly AgentStore[], typed: string): Job {
  const stores = all.filter(({ db }) => unlessDamaged(() => hasJobsTable(db)));
  const [byId] = stores.flatMap(({ jobs }) => unlessDamaged(() => jobs.find(typedCode(typed))) ?? []);
  if (byId) return byId;
  const named = stores.flatMap(({ jobs }) => jobs.list({ name: typed.trim(), limit: MOST_NAMED + 1 }));
  const [job, another] = named;
  if (!job)
    throw new UserError(`No job has the ID or name ${JSON.stringify(typed)}. \`chartroom cron list\` shows them.`);
  if (!another) return job;
  const ids = [...named.slice(0, MOST_NAMED).map(({ id }) => id), ...(named.length > MOST_NAMED ? ["…"] : [])];
  throw new UserError(`Several jobs have the name ${JSON.stringify(typed)}. Give one's ID: ${ids.join(", ")}`);
}

export function jobDetails(stores: readonly AgentStore[], config: Config, job: Job): JobDetails {
  const view = jobView(config, job);
  const { outbox } = stores.find(({ agentId }) => agentId === view.agentId) ?? {};
  if (!outbox || job.last?.messageId === undefined) return view;
  const sends = outbox.ofTurn(job.last.messageId).filter((send) => isAnswer(send) && send.kind !== "notice");
  return { ...view, answer: sends.map(({ id }) => wordsOf(outbox.get(id).chunk)).join("\n\n") || undefined };
}
