import { setTimeout as sleep } from "node:timers/promises";

export const now = () => performance.now();
export const range = (count) => Array.from({ length: count }, (_, index) => index);
export const sum = (values) => values.reduce((total, value) => total + value, 0);

export async function waitFor(what, check, timeoutMs = 600_000, everyMs = 5) {
  for (const deadline = now() + timeoutMs; now() < deadline; await sleep(everyMs)) {
    const value = await check();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${what}`);
}

/** By nearest rank. */
export const percentile = (values, rank) =>
  values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil((rank / 100) * values.length) - 1)];

/** Measures each subject in turn, again and again, so that a drifting load hits all alike. Gives the medians. */
export async function medians(subjects, repeats, measure) {
  const runs = new Map(subjects.map((subject) => [subject, []]));
  for (const _ of range(repeats)) for (const subject of subjects) runs.get(subject).push(await measure(subject));
  const median = (all, name) =>
    percentile(
      all.map((run) => run[name]),
      50,
    );
  return [...runs.values()].map((all) =>
    Object.fromEntries(Object.keys(all[0]).map((name) => [name, median(all, name)])),
  );
}

const rounded = (value) => (Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3)));

/** A column for each subject. With `ratio`, one more: the first over the second. */
export function print(title, columns, { ratio = false } = {}) {
  const [first, second] = Object.values(columns);
  const rowOf = (name) => ({
    ...Object.fromEntries(Object.entries(columns).map(([subject, figures]) => [subject, rounded(figures[name])])),
    ...(ratio && { ratio: rounded(first[name] / second[name]) }),
  });
  console.log(`\n${title}`);
  console.table(Object.fromEntries(Object.keys(first).map((name) => [name, rowOf(name)])));
}
