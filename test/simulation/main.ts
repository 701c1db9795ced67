import { randomInt } from "node:crypto";
import { parseArgs } from "node:util";
import { simulateGuests } from "./guests.ts";
import { simulateLoad } from "./load.ts";
import { addCounts, describeViolation, simulate, simulateEverything, simulateJobs, simulateStaff } from "./simulate.ts";

const string = { type: "string" } as const;
const { values } = parseArgs({ options: { seed: string, from: string, events: string } });
const first = Number(values.seed ?? values.from ?? randomInt(2 ** 30));
const wanted = values.seed === undefined ? Number(values.events ?? 1_000_000) : 1;
if (!Number.isInteger(first) || !(wanted > 0)) throw new Error("--seed, --from and --events take whole numbers");

const [total, fates, tasks, scheduled, revised, faults] = [{ seeds: 0, steps: 0, events: 0 }, {}, {}, {}, {}, {}];
const covered = { inAllRuns: {}, inOneTraffic: {} };
for (let seed = first; total.events < wanted; seed++) {
  for (const run of [simulate, simulateLoad, simulateStaff, simulateGuests, simulateJobs, simulateEverything]) {
    const result = await run(seed);
    if (result.violation) {
      console.error(describeViolation(result));
      process.exit(1);
    }
    addCounts(total, { steps: result.steps, events: result.events, politeAnswers: result.answered ?? 0 });
    addCounts(fates, result.fates);
    addCounts(tasks, result.outcomes ?? {});
    addCounts(scheduled, result.scheduled ?? {});
    addCounts(revised, result.revised ?? {});
    addCounts(faults, result.faults);
    const counts = { events: result.events, kills: result.kills, ...result.covered };
    addCounts(covered.inAllRuns, counts);
    if (run === simulateEverything) addCounts(covered.inOneTraffic, counts);
  }
  total.seeds++;
  if (total.seeds % 100 === 0) console.log(`${total.events} session events so far`);
}
console.log({ firstSeed: first, ...total, fates, tasks, scheduled, revised, faults });
console.table(covered);
console.log("Every rule held.");
