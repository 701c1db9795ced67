import { z } from "zod";

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const PART = /(\d+(?:\.\d+)?)\s*(ms|s|m|h|d)\s*/g;
const WHOLE = new RegExp(`^(?:${PART.source})+$`);

export const DURATION_EXPECTED = 'expected a duration such as "45s", "30m", "1h30m" or "2d"';

/** In milliseconds. A bare number is a duration only if there is a `bareUnit`. */
export function parseDuration(written: string, bareUnit?: keyof typeof UNIT_MS): number | undefined {
  const given = written.trim().toLowerCase();
  const text = bareUnit && /^[\d.]+$/.test(given) ? given + bareUnit : given;
  if (!WHOLE.test(text)) return undefined;
  const parts = [...text.matchAll(PART)].map(([, count, unit]) => Number(count) * UNIT_MS[unit as "ms"]);
  return Math.round(parts.reduce((sum, part) => sum + part));
}

/** The way back: "1h30m". */
export function formatDuration(ms: number): string {
  let rest = ms;
  let text = "";
  for (const [unit, size] of Object.entries(UNIT_MS).toReversed()) {
    if (rest >= size) text += `${Math.floor(rest / size)}${unit}`;
    rest %= size;
  }
  return text || "0s";
}

export const duration = (bareUnit: keyof typeof UNIT_MS): z.ZodString =>
  z.string().refine((text) => parseDuration(text, bareUnit) !== undefined, DURATION_EXPECTED);

export function isTimeZone(zone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone: zone }));
  } catch {
    return false;
  }
}

export const ZONE_EXPECTED = 'expected a time zone such as "Europe/Paris"';
export const timeZone = z.string().refine(isTimeZone, { error: ZONE_EXPECTED });
