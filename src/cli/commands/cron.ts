import type { ChangedJob } from "../../../visualizations/console/job-protocol.ts";
import { counted } from "../../../visualizations/console/usage-words.ts";
import { UsageError, UserError } from "../../errors.ts";
import { loadInstallation } from "../../installation.ts";
import { jobDetails, jobNamed, jobPage, jobQuery } from "../../operator/jobs/reading.ts";
import { type JobOptions, jobOptions } from "../../operator/jobs/request.ts";
import type { ScheduleRequest } from "../../rules/schedule.ts";
import { addedInWords, detailsInWords, pageInWords, timeInWords, titleOf } from "../job-text.ts";
import { operate, operateAndTell } from "../operate.ts";
import { EXIT, printProgress, report, type ReportOptions } from "../output.ts";
import { readingAgents } from "../reading.ts";
import { sourceOf } from "../state.ts";
import { textOf } from "./send.ts";

const NO_GATEWAY = "No gateway is running, so nothing runs until you start one with `chartroom gateway`.";
const NO_JOBS =
  'There are no jobs. To add one: chartroom cron add --name brief --cron "0 9 * * *" --message "Plan my day."';

type AddOptions = ReportOptions &
  Partial<Omit<JobOptions, "agentId" | "accountId">> & { agent?: string; account?: string };
type ListOptions = ReportOptions & { agent?: string; failing?: boolean; limit: number; offset?: number };

const FIELDS = Object.keys(jobOptions.shape);

const flagOf = (field: string): string =>
  `--${field.replace(/^(agent|account)Id$/, "$1").replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

/** An operation's error begins with the field that is wrong, also when it has come over HTTP. */
function throwWithFlag(error: unknown): never {
  const [, field = "", problem = ""] = (error instanceof UserError && /^(\w+): (.*)$/s.exec(error.message)) || [];
  if (!FIELDS.includes(field)) throw error;
  throw new UsageError(`${flagOf(field)}: ${problem.replace("of at, every and cron", "of --at, --every and --cron")}`);
}

/** The warnings go to standard error, or into the JSON. */
function reportWithWarnings<T extends { warnings: string[] }>(
  options: ReportOptions,
  result: T,
  inWords: (result: T) => string,
): void {
  report(options, result, inWords);
  if (!options.json) for (const warning of result.warnings) printProgress(`Warning: ${warning}`);
}

function withGateway<T extends object>({
  result,
  isRunning,
}: {
  result: T;
  isRunning: boolean;
}): T & { warnings: string[] } {
  const { warnings = [] } = result as Partial<ChangedJob>;
  return { ...result, warnings: isRunning ? warnings : [NO_GATEWAY, ...warnings] };
}

/** The flag that a schedule without one stands for. */
function scheduleOf(when: string): ScheduleRequest {
  const [, every] = /^\s*every\s+(.*)/is.exec(when) ?? [];
  if (every !== undefined) return { every };
  return /[*@]/.test(when) || when.trim().split(/\s+/).length >= 5 ? { cron: when } : { at: when };
}

export async function add(when: string | undefined, text: string | undefined, options: AddOptions): Promise<void> {
  if (when !== undefined && (options.at ?? options.every ?? options.cron) !== undefined)
    throw new UsageError(
      `A flag gives the schedule, so ${JSON.stringify(when)} is left over. A text goes in --message.`,
    );
  if (text !== undefined && options.message !== undefined)
    throw new UsageError("--message: the text is given after the schedule too. Give it once.");
  const message = await textOf([text ?? options.message ?? ""]);
  const schedule = when === undefined ? {} : scheduleOf(when);
  const given = Object.entries({
    ...options,
    ...schedule,
    message,
    agentId: options.agent,
    accountId: options.account,
  });
  const { data, error } = jobOptions.safeParse(Object.fromEntries(given.filter(([field]) => FIELDS.includes(field))));
  if (error)
    throw new UsageError(error.issues.map((one) => `${flagOf(String(one.path[0]))}: ${one.message}`).join("\n"));
  const added = await operateAndTell(options, "cron/add", data).catch(throwWithFlag);
  reportWithWarnings(options, withGateway(added), addedInWords);
}

export async function list(options: ListOptions): Promise<void> {
  const { config } = await loadInstallation(sourceOf(options));
  const { agent: agentId, failing, limit, offset } = options;
  const query = jobQuery.parse({ agentId, failing, limit, offset });
  const page = await readingAgents(options, (stores) => jobPage(stores, config, query)).catch(throwWithFlag);
  reportWithWarnings(options, page, ({ jobs, total }) => {
    if (jobs.length > 0) return pageInWords(page, query.offset);
    if (total > 0) return `The list ends after ${counted(total, "job")}.`;
    return failing ? "No job is failing." : NO_JOBS;
  });
}

export async function show(id: string, options: ReportOptions): Promise<void> {
  const { config } = await loadInstallation(sourceOf(options));
  const job = await readingAgents(options, (stores) => jobDetails(stores, config, jobNamed(stores, id)));
  report(options, job, detailsInWords);
}

export async function run(id: string, options: ReportOptions): Promise<void> {
  const started = withGateway(await operateAndTell(options, "cron/run", { id }));
  reportWithWarnings(options, started, ({ job, turn, problem }) =>
    problem === undefined
      ? `Queued a run of ${titleOf(job)}. \`chartroom why ${turn}\` says how it goes.`
      : `The run ${turn} of ${titleOf(job)} failed: ${problem}`,
  );
  if (started.problem !== undefined) process.exitCode = EXIT.failed;
}

export async function enable(id: string, options: ReportOptions): Promise<void> {
  const job = withGateway(await operateAndTell(options, "cron/enable", { id }));
  const next = job.nextAt === null ? "It has no run left." : `It next runs at ${timeInWords(job.nextAt)}.`;
  reportWithWarnings(options, job, () => `Enabled ${titleOf(job)}. ${next}`);
}

export async function disable(id: string, options: ReportOptions): Promise<void> {
  reportWithWarnings(options, await operate(options, "cron/disable", { id }), (job) => `Disabled ${titleOf(job)}.`);
}

export async function remove(id: string, options: ReportOptions): Promise<void> {
  reportWithWarnings(options, await operate(options, "cron/remove", { id }), (job) => `Removed ${titleOf(job)}.`);
}
