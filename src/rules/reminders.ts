import type { Schedule } from "../../storage/agent/jobs.ts";
import type { Config } from "../config/schema.ts";
import { formatDuration } from "../config/times.ts";
import { FieldError, occurrenceAfter } from "./schedule.ts";

// The limits on what a sender may schedule.

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
/** Of the days on which an expression falls due. That many cover every length of a month. */
const DAYS_COMPARED = 64;

export const mostReminders = ({ cron }: Config): number => cron?.maxPerSender ?? 20;

/**
 * The times between an expression's runs, as a clock on the wall shows them: a daily run is not too frequent on the day
 * that loses an hour. All its hours have the same minutes and all its days the same times, so only the first of each is
 * walked through.
 */
function* gapsOf(schedule: Extract<Schedule, { kind: "cron" }>, now: number): Generator<number> {
  const after = (time: number): number => occurrenceAfter({ ...schedule, timeZone: "UTC" }, time) ?? Infinity;
  const some = after(now - DAY_MS);
  if (some === Infinity) return;
  const midnight = some - (some % DAY_MS);
  const first = after(midnight - 1);
  let last = first;
  for (const periodMs of [HOUR_MS, DAY_MS]) {
    const [span, end] = [last - first, first - (first % periodMs) + periodMs];
    for (let next = after(last); next < end; next = after(last)) {
      yield next - last;
      last = next + span;
    }
  }
  const span = last - first;
  for (let day = 1; day < DAYS_COMPARED && last !== Infinity; day++) {
    const next = after(last);
    yield next - last;
    // No two days are closer than these.
    if (next - last + span === DAY_MS) return;
    last = next + span;
  }
}

/** Throws if two of its runs would be closer than a sender may have them. */
export function checkFrequency({ cron }: Config, schedule: Schedule, now: number): void {
  if (schedule.kind === "at") return;
  const shortestMs = (cron?.minIntervalSeconds ?? 300) * 1000;
  for (const gap of schedule.kind === "every" ? [schedule.everyMs] : gapsOf(schedule, now)) {
    if (gap >= shortestMs) continue;
    const problem = `runs must be at least ${formatDuration(shortestMs)} apart, and this has some ${formatDuration(gap)} apart`;
    throw new FieldError(schedule.kind, problem);
  }
}
