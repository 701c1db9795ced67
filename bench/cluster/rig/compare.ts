import { setTimeout as sleep } from "node:timers/promises";
import { medians, print } from "../../rig/figures.ts";
import { measure } from "./measure.ts";

const CPU = "CPU per turn, ms";
/** Lets the bookkeeping of one load end, so that it does not count towards the next. */
const GAP_MS = 3000;

/**
 * Sets up each subject afresh, plays `warmUp` and then each of `loads`, and prints a table for each load. The first
 * subject is the floor. A figure that is 0 there was not counted.
 */
export async function compare(subjects, { warmUp, loads, repeats }) {
  const names = new Set();
  const results = await medians(Object.values(subjects), repeats, (withSubject) =>
    withSubject(async (subject) => {
      for (const chats of warmUp) await subject.play(chats);
      const figures = {};
      for (const [title, rounds] of Object.entries(loads)) {
        if (Object.keys(figures).length > 0) await sleep(GAP_MS);
        for (const [name, value] of Object.entries(await measure(subject, rounds))) {
          names.add(name);
          figures[title + name] = value;
        }
      }
      return figures;
    }),
  );
  for (const title of Object.keys(loads)) {
    const counted = [...names].filter((name) => results[0][title + name] !== 0);
    const columnOf = (figures) => ({
      ...Object.fromEntries(counted.map((name) => [name, figures[title + name]])),
      "CPU over the floor's": figures[title + CPU] / results[0][title + CPU],
    });
    print(title, Object.fromEntries(Object.keys(subjects).map((name, index) => [name, columnOf(results[index])])));
  }
}
