import { z } from "zod";
import { reasonInWords } from "../../../machines/fate.ts";
import type { Job } from "../../../storage/agent/jobs.ts";
import { type AgentStore, storedAgentIds } from "../../../storage/agent/store.ts";
import type { ChangedJob, StartedJob } from "../../../visualizations/console/job-protocol.ts";
import { agentIds } from "../../config/agents.ts";
import { removeJob } from "../../decisions/jobs.ts";
import { agentOfScope, jobsOfAgent } from "../../decisions/scope-keys.ts";
import { UserError } from "../../errors.ts";
import { disableJob, enableJob } from "../../schedules/jobs.ts";
import { operation, type OperationPorts } from "../operation.ts";
import { messageRef } from "../sessions.ts";
import { addJobFrom } from "./add.ts";
import { type JobDetails, jobDetails, jobNamed, jobPage, jobQuery, switchedOff } from "./reading.ts";
import { jobOptions } from "./request.ts";
import { jobView } from "./view.ts";

/** Its ID, or a name that no other job has. */
const named = z.strictObject({ id: z.string() });

type Named = z.output<typeof named>;

/** Those of an agent that has left the config count too. */
export const jobScopes = (ports: Pick<OperationPorts, "stores" | "config">): string[] =>
  [...new Set([...agentIds(ports.config()), ...storedAgentIds(ports.stores.stateDir)])].map(jobsOfAgent);

export async function readingJobs<T>(ports: OperationPorts, read: (stores: AgentStore[]) => T): Promise<T> {
  return ports.reader.read(jobScopes(ports), () => read(ports.stores.openAll()));
}

const find = (ports: OperationPorts, { id }: Named): Promise<Job> =>
  readingJobs(ports, (stores) => jobNamed(stores, id));

async function show(ports: OperationPorts, given: Named): Promise<JobDetails> {
  const job = await find(ports, given);
  return ports.reader.read([job.sessionKey], () => jobDetails(ports.stores.agents(), ports.config(), job));
}

async function run(ports: OperationPorts, given: Named): Promise<StartedJob> {
  const job = await find(ports, given);
  const { sessionKey } = job;
  const messageId = await ports.jobs.runNow(job);
  const { jobs, messages } = ports.stores.ofSession(sessionKey);
  const agentId = agentOfScope(sessionKey);
  return ports.reader.read([sessionKey, jobsOfAgent(agentId)], () => {
    const [first] = messages.stateOf(messageId)?.timeline ?? [];
    const problem = first?.fate === "failed" || first?.fate === "refused" ? reasonInWords(first) : undefined;
    return { turn: messageRef(agentId, messageId), job: jobView(ports.config(), jobs.find(job.id) ?? job), problem };
  });
}

async function changeable(ports: OperationPorts, given: Named): Promise<Job> {
  const job = await find(ports, given);
  if (job.kind !== "heartbeat") return job;
  const key = `${jobView(ports.config(), job).configKey}.every`;
  throw new UserError(`A heartbeat belongs to the config. Set ${key} to an interval, or to "0m" to turn it off.`);
}

function stoppedView(ports: OperationPorts, job: Job): ChangedJob {
  const view = jobView(ports.config(), job);
  return { ...view, warnings: view.running ? [`The run that it has begun, ${view.running.turn}, goes on.`] : [] };
}

async function enable(ports: OperationPorts, given: Named): Promise<ChangedJob> {
  const { sessionKey, id } = await changeable(ports, given);
  const job = await ports.writer.request(sessionKey, enableJob, { id });
  return { ...jobView(ports.config(), job), warnings: switchedOff(ports.config()) };
}

async function disable(ports: OperationPorts, given: Named): Promise<ChangedJob> {
  const { sessionKey, id } = await changeable(ports, given);
  return stoppedView(ports, await ports.writer.request(sessionKey, disableJob, { id }));
}

async function remove(ports: OperationPorts, given: Named): Promise<ChangedJob> {
  const job = await changeable(ports, given);
  return stoppedView(ports, (await ports.writer.request(job.sessionKey, removeJob, { id: job.id })) ?? job);
}

export const JOB_OPERATIONS = {
  "cron/add": operation(jobOptions, addJobFrom),
  "cron/list": operation(jobQuery, (ports, query) =>
    readingJobs(ports, (stores) => jobPage(stores, ports.config(), query)),
  ),
  "cron/show": operation(named, show),
  "cron/run": operation(named, run),
  "cron/enable": operation(named, enable),
  "cron/disable": operation(named, disable),
  "cron/remove": operation(named, remove),
};
