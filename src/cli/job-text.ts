import { reasonInWords } from "../../machines/fate.ts";
import type { JobPage, JobView } from "../../visualizations/console/job-protocol.ts";
import { addressInWords, deliveryInWords, makerInWords } from "../../visualizations/console/job-words.ts";
import { counted, waitInWords } from "../../visualizations/console/usage-words.ts";
import type { AddedJob } from "../operator/jobs/add.ts";
import type { JobDetails } from "../operator/jobs/reading.ts";
import { machineZone } from "../rules/schedule.ts";
import { excerpt, table, timestamp } from "./output.ts";

export const titleOf = ({ kind, id, name }: JobView): string => `the ${kind} ${id} (${excerpt(name, 40)})`;

/** Only a heading starts at the margin, so nobody's text can pass for one. */
const indented = (text: string): string => text.replace(/^/gm, "    ");

/** In `timeZone`, and by this machine's clock where that differs. */
export function timeInWords(at: number, timeZone = machineZone()): string {
  const there = new Date(at).toLocaleString("sv-SE", { timeZone });
  const here = there === timestamp(at) ? "" : `, which is ${timestamp(at)} here`;
  const ms = at - Date.now();
  const wait = ms < 60_000 ? counted(Math.ceil(ms / 1000), "second") : waitInWords(Math.round(ms / 60_000) * 60_000);
  return `${there} in the zone ${timeZone}${here} (${ms > 0 ? `in ${wait}` : "due now"})`;
}

export function addedInWords(job: AddedJob): string {
  const { id, nextAt, route, timeZone, sessionKey, isIsolated } = job;
  return [
    `Added ${titleOf(job)}: ${job.schedule}.`,
    nextAt === null
      ? `It is disabled until \`chartroom cron enable ${id}\`. Its zone is ${timeZone}.`
      : `It first runs at ${timeInWords(nextAt, timeZone)}.`,
    isIsolated ? `Each run has a fresh context, in ${sessionKey}.` : `It runs in the session ${sessionKey}.`,
    `Its answer goes to ${deliveryInWords(job)}${route ? `, which is now ${addressInWords(route)}` : ""}.`,
  ].join("\n");
}

const nextOf = ({ nextAt, disabled }: JobView): string =>
  disabled === undefined ? (nextAt === null ? "none" : timestamp(nextAt)) : "disabled";

function lastOf({ running, last }: JobView): string {
  if (running) return `${timestamp(running.since)} running (${running.turn})`;
  return last ? `${timestamp(last.at)} ${last.fate}${last.turn ? ` (${last.turn})` : ""}` : "never";
}

function notesOf({ agentId, maker, configKey, failures, disabled, last }: JobView, namesAgent: boolean): string {
  return [
    namesAgent && `agent ${agentId}`,
    maker && `a reminder set by ${makerInWords(maker)}`,
    configKey && `set by ${configKey}`,
    failures > 0 && `${counted(failures, "failure")} in a row`,
    disabled ?? (last?.fate === "skipped" && reasonInWords(last)),
  ]
    .filter(Boolean)
    .join("; ");
}

export function pageInWords({ jobs, total, next }: JobPage, offset: number): string {
  const namesAgent = jobs.some(({ agentId }) => agentId !== jobs[0]?.agentId);
  const rows = jobs.map((job) => [
    job.id,
    excerpt(job.name, 30),
    job.schedule,
    nextOf(job),
    lastOf(job),
    notesOf(job, namesAgent),
  ]);
  const range = `These are ${offset + 1} to ${offset + jobs.length} of ${total}.`;
  const more = next === undefined ? "" : ` --offset ${next} shows the next.`;
  const list = table([["ID", "NAME", "SCHEDULE", "NEXT RUN", "LAST RUN", "NOTES"], ...rows]);
  return `${list}\nTimes are in the zone ${machineZone()}.${jobs.length < total ? ` ${range}${more}` : ""}`;
}

export function detailsInWords(job: JobDetails): string {
  const { maker, nextAt, disabled, last, running, timeoutSeconds, failures, answer } = job;
  const facts = Object.entries({
    ID: job.id,
    Name: JSON.stringify(job.name),
    Kind: job.kind,
    "Set by": maker ? makerInWords(maker) : job.configKey,
    Added: timestamp(job.createdAt),
    Schedule: `${job.schedule}${job.keepAfterRun ? ", kept after its run" : ""}`,
    Session: `${job.sessionKey}${job.isIsolated ? ", with a fresh context for each run" : ""}`,
    "Answers to": deliveryInWords(job),
    Model: job.model,
    Thinking: job.thinking,
    "Only the tools": job.tools && (job.tools.join(", ") || "none"),
    Timeout: timeoutSeconds === 0 ? "none" : timeoutSeconds && counted(timeoutSeconds, "second"),
    Disabled: disabled,
    "Next run": nextAt === null ? "none" : timeInWords(nextAt),
    Running: running && `since ${timestamp(running.since)}: see \`chartroom why ${running.turn}\``,
    "Last run": last ? `${timestamp(last.at)} ${last.fate}: ${reasonInWords(last)}` : "never",
    Why: last?.turn && `\`chartroom why ${last.turn}\``,
    Failures: failures > 0 && `${failures} in a row`,
  }).flatMap(([label, value]) => (value ? [[label, String(value)]] : []));
  const texts = [`Message\n${indented(job.message)}`, ...(answer ? [`Last answer\n${indented(answer)}`] : [])];
  return [table(facts), ...texts].join("\n\n");
}
