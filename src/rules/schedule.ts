import { Cron, CronDate } from "croner";
import { z } from "zod";
import type { Schedule } from "../../storage/agent/jobs.ts";
import type { Config } from "../config/schema.ts";
import { DURATION_EXPECTED, formatDuration, isTimeZone, parseDuration, ZONE_EXPECTED } from "../config/times.ts";
import { messageOf, UserError } from "../errors.ts";
import { runTimeoutMs } from "./queue.ts";

const SHORTEST_INTERVAL_MS = 1000;
const FURTHEST_MS = 100 * 365 * 86_400_000;
const LONGEST_RUN_MS = 3_600_000;

/** A schedule as a person or a model writes it. Exactly one of the first three is set. */
export interface ScheduleRequest {
  at?: string;
  every?: string;
  cron?: string;
  tz?: string;
}

/** Its message begins with the name of the field that is wrong. */
export class FieldError extends UserError {
  constructor(
    readonly field: string,
    readonly problem: string,
  ) {
    super(`${field}: ${problem}`);
  }
}

// With this rule a list of fixed times, such as `30 1,13 * * *`, also runs once when the clocks change.
const cronOf = (expression: string, timezone: string): Cron =>
  new Cron(expression, { timezone, fixedTimeRule: "no-wildcard", sloppyRanges: true });

/** The first occurrence after a time, if there is one. */
export function occurrenceAfter(schedule: Schedule, time: number): number | null {
  if (schedule.kind === "at") return schedule.at > time ? schedule.at : null;
  if (schedule.kind === "cron")
    return cronOf(schedule.expression, schedule.timeZone).nextRun(new Date(time))?.getTime() ?? null;
  const { anchor, everyMs } = schedule;
  return anchor + (Math.floor((time - anchor) / everyMs) + 1) * everyMs;
}

const withOffset = z.iso.datetime({ offset: true });
const withoutOffset = z.iso.datetime({ local: true });

function readTime(written: string, timeZone: string, now: number): number {
  const wait = parseDuration(written.trim().replace(/^\+/, ""));
  if (wait !== undefined) return now + wait;
  const text = written
    .trim()
    .toUpperCase()
    .replace(/^([\d-]{10})$/, "$1T00:00")
    .replace(/^([\d-]{10})[T ](\d\d:\d\d)(:\d\d)?/, (_, day, time, seconds = ":00") => `${day}T${time}${seconds}`);
  if (withOffset.safeParse(text).success) return Date.parse(text);
  if (withoutOffset.safeParse(text).success) return new CronDate(text, timeZone).getTime();
  throw new FieldError("at", `expected a time such as "2030-01-31T09:00", or a wait such as "20m", not "${written}"`);
}

function readAt(written: string, timeZone: string, now: number): Schedule {
  const at = readTime(written, timeZone, now);
  if (at - now > FURTHEST_MS) throw new FieldError("at", "is more than 100 years away");
  if (at < now)
    throw new FieldError("at", `${new Date(at).toISOString()} has passed. It is ${new Date(now).toISOString()}`);
  return { kind: "at", at };
}

function readEvery(written: string, now: number): Schedule {
  const everyMs = parseDuration(written);
  if (everyMs === undefined) throw new FieldError("every", `${DURATION_EXPECTED}, not "${written}"`);
  if (everyMs < SHORTEST_INTERVAL_MS || everyMs > FURTHEST_MS)
    throw new FieldError("every", "expected an interval from 1 second to 100 years");
  return { kind: "every", everyMs, anchor: now };
}

function readCron(written: string, timeZone: string, now: number): Schedule {
  const schedule = { kind: "cron", expression: written.trim().split(/\s+/).join(" "), timeZone } as const;
  let first: number | null;
  try {
    // The library would take it for a date.
    if (written.includes(":")) throw new Error('expected five or six fields, such as "0 9 * * 1-5"');
    first = occurrenceAfter(schedule, now);
  } catch (error) {
    throw new FieldError("cron", messageOf(error).replace(/^Cron\w*: /, ""));
  }
  if (first === null) throw new FieldError("cron", `"${schedule.expression}" never falls due`);
  return schedule;
}

export const machineZone = (): string => new Intl.DateTimeFormat().resolvedOptions().timeZone;

/** Without `tz` or a `defaultZone`, a time is in UTC and an expression in the machine's zone, as in OpenClaw. */
export function readSchedule(request: ScheduleRequest, now: number, defaultZone?: string): Schedule {
  const { at, every, cron } = request;
  const tz = request.tz?.trim();
  const given = (["at", "every", "cron"] as const).filter((field) => request[field] !== undefined);
  if (given.length !== 1) throw new FieldError(given[1] ?? "at", "give exactly one of at, every and cron");
  if (tz !== undefined && !isTimeZone(tz)) throw new FieldError("tz", `${ZONE_EXPECTED}, not "${tz}"`);
  if (at !== undefined) return readAt(at, tz ?? defaultZone ?? "UTC", now);
  if (cron !== undefined) return readCron(cron, tz ?? defaultZone ?? machineZone(), now);
  if (tz !== undefined) throw new FieldError("tz", "an interval has no time zone. Use cron for a time of day");
  return readEvery(every ?? "", now);
}

export const firstOccurrence = (schedule: Schedule, now: number): number | null =>
  schedule.kind === "at" ? schedule.at : occurrenceAfter(schedule, now);

export function scheduleInWords(schedule: Schedule): string {
  if (schedule.kind === "at") return `at ${new Date(schedule.at).toISOString().replace(".000", "")}`;
  if (schedule.kind === "every") return `every ${formatDuration(schedule.everyMs)}`;
  return `cron ${schedule.expression} (${schedule.timeZone})`;
}

export const runsJobs = (config: Config): boolean => config.cron?.enabled !== false;

/** Nobody is there to stop such a run, and it keeps other jobs waiting. */
export const unattendedTimeoutMs = (config: Config): number =>
  Math.min(runTimeoutMs(config).value || Infinity, LONGEST_RUN_MS);
