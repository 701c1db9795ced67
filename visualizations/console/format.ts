const time = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
] as const;

/** Only the time, if it is today. */
export function moment(at: number): string {
  return (new Date(at).toDateString() === new Date().toDateString() ? time : dateAndTime).format(at);
}

export function duration(ms: number): string {
  const unit = UNITS.find(([, size]) => ms >= size);
  if (unit) return `${Math.round(ms / unit[1])} ${unit[0]}`;
  return ms < 1000 ? `${Math.max(0, Math.round(ms))} ms` : `${(ms / 1000).toFixed(ms < 10_000 ? 1 : 0)} s`;
}

export const ago = (ms: number): string => (ms < 60_000 ? "just now" : `${duration(ms)} ago`);

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;
