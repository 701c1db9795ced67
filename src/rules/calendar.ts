import type { Config } from "../config/schema.ts";

const MINUTE_MS = 60_000;
const DAY_MINUTES = 24 * 60;
const DAY_MS = DAY_MINUTES * MINUTE_MS;

/** A day or a month, by its first and last day as `YYYY-MM-DD`, and the moment at which the next begins. */
export interface Period {
  from: string;
  to: string;
  until: number;
}

export interface Today {
  day: Period;
  month: Period;
}

/** Not the machine's zone, since a cluster's gateways have to agree on the day. */
export const usageZone = (config: Config): string => config.agents?.defaults?.userTimezone ?? "UTC";

export const addDays = (day: string, count: number): string =>
  new Date(Date.parse(day) + count * DAY_MS).toISOString().slice(0, 10);

export function daysBetween(from: string, to: string): string[] {
  return Array.from({ length: (Date.parse(to) - Date.parse(from)) / DAY_MS + 1 }, (_, index) => addDays(from, index));
}

function dayReader(timeZone: string): (at: number) => string {
  // The first use of `Intl` costs a gateway several megabytes.
  if (timeZone === "UTC") return (at) => new Date(at).toISOString().slice(0, 10);
  const format = new Intl.DateTimeFormat("en", { timeZone, year: "numeric", month: "2-digit", day: "2-digit" });
  return (at) => {
    const part = Object.fromEntries(format.formatToParts(at).map(({ type, value }) => [type, value]));
    return `${part.year}-${part.month}-${part.day}`;
  };
}

/** Found by halving, since a change of the clocks can make a day shorter or longer, or skip its midnight. */
function startOf(day: string, dayAt: (at: number) => string): number {
  const inUtc = Date.parse(day) / MINUTE_MS;
  let [before, within] = [inUtc - DAY_MINUTES, inUtc + DAY_MINUTES];
  while (within - before > 1) {
    const middle = Math.floor((before + within) / 2);
    if (dayAt(middle * MINUTE_MS) < day) before = middle;
    else within = middle;
  }
  return within * MINUTE_MS;
}

let latest: { timeZone: string; since: number; today: Today } | undefined;

export function todayIn(timeZone: string, now: number): Today {
  if (latest?.timeZone === timeZone && now >= latest.since && now < latest.today.day.until) return latest.today;
  const dayAt = dayReader(timeZone);
  const period = (from: string, next: string): Period => ({ from, to: addDays(next, -1), until: startOf(next, dayAt) });
  const firstOfMonth = (day: string): string => `${day.slice(0, 8)}01`;
  const day = dayAt(now);
  const month = firstOfMonth(day);
  const today = { day: period(day, addDays(day, 1)), month: period(month, firstOfMonth(addDays(month, 31))) };
  latest = { timeZone, since: startOf(day, dayAt), today };
  return today;
}
