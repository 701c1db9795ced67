const JITTER = 0.1;

/** Doubles from `baseMs` with each failure, up to `maxMs`. `chance` is in [0, 1) and spreads it by a tenth. */
export function backoffMs(failures: number, baseMs: number, maxMs: number, chance: number): number {
  const spread = 1 + JITTER * (2 * chance - 1);
  return Math.round(Math.min(baseMs * 2 ** (failures - 1) * spread, maxMs));
}
