import type { Balance, Counts } from "../../machines/usage.ts";

// The chat, the CLI and the console say these alike.

const MINUTE_MS = 60_000;

export const counted = (count: number, unit: string): string => `${count} ${unit}${count === 1 ? "" : "s"}`;

export const tokensInWords = (count: number): string => String(count).replace(/\B(?=(?:\d{3})+$)/g, ",");
export const dollarsInWords = (cost: number): string => `$${cost.toFixed(cost > 0 && cost < 1 ? 4 : 2)}`;

export const costInWords = ({ cost, unpriced }: Counts): string =>
  unpriced > 0 && cost === 0 ? "unknown" : dollarsInWords(cost);

/** Rounded up, so that nobody comes back too early. A time of day would be in a zone that may not be the reader's. */
export function waitInWords(ms: number): string {
  const minutes = Math.max(1, Math.ceil(ms / MINUTE_MS));
  if (minutes < 60) return counted(minutes, "minute");
  if (minutes > 48 * 60) return counted(Math.ceil(minutes / (24 * 60)), "day");
  const hours = counted(Math.floor(minutes / 60), "hour");
  return minutes % 60 === 0 ? hours : `${hours} and ${counted(minutes % 60, "minute")}`;
}

export function balanceInWords({ unit, used, limit }: Balance): string {
  if (unit === "cost") return `${dollarsInWords(used)} of ${dollarsInWords(limit)}`;
  return `${tokensInWords(used)} of ${tokensInWords(limit)} tokens`;
}

export const percentOf = ({ used, limit }: Balance): string => `${Math.floor((100 * used) / limit)}%`;

/** What the figures leave out or only estimate. */
export function caveatsOf({ estimated, unpriced }: Counts): string[] {
  return [
    ...(estimated > 0
      ? [`The tokens of ${counted(estimated, "call")} are estimates, since the provider did not report them.`]
      : []),
    ...(unpriced > 0 ? [`The cost leaves out ${counted(unpriced, "call")} to a model whose price is not known.`] : []),
  ];
}
