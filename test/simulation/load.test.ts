import { expect, it } from "vitest";
import { simulateLoad, TROUBLES } from "./load.ts";
import { addCounts, describeViolation } from "./simulate.ts";

it("answers polite people in time while others flood, providers fail and the process dies", async () => {
  const faults = {};
  for (let seed = 1; seed <= 20 && TROUBLES.some((name) => !faults[name]); seed++) {
    const result = await simulateLoad(seed);
    expect([describeViolation(result), result.answered > 0]).toEqual([undefined, true]);
    addCounts(faults, result.faults);
  }
  expect(Object.keys(faults)).toEqual(expect.arrayContaining([...TROUBLES, "clock step"]));
}, 120_000);

it("does exactly the same under load for the same seed", async () => {
  expect(await simulateLoad(3)).toEqual(await simulateLoad(3));
});
