import { expect, it } from "vitest";
import { addCounts, describeViolation, simulate, simulateStaff } from "./simulate.ts";

it("keeps every rule through seeded traffic and faults", async () => {
  const [fates, faults] = [{}, {}];
  for (let seed = 1; seed <= 8; seed++) {
    const result = await simulate(seed);
    expect(describeViolation(result)).toBeUndefined();
    addCounts(fates, result.fates);
    addCounts(faults, result.faults);
  }
  // A simulation in which nothing happened would keep them too.
  expect(Object.keys(fates)).toEqual(
    expect.arrayContaining(["answered", "merged", "steered", "duplicate", "history", "dropped", "stopped", "withheld"]),
  );
  expect(Object.keys(faults)).toEqual(
    expect.arrayContaining(["crash before a commit", "crash after a commit", "full disk", "model hangs", "429"]),
  );
}, 120_000);

it("keeps every rule while people approve, review and take over", async () => {
  const outcomes = {};
  // It goes on until a task has ended in each of the nine ways.
  for (let seed = 5; seed <= 20 && Object.keys(outcomes).length < 9; seed++) {
    const result = await simulateStaff(seed);
    expect(describeViolation(result)).toBeUndefined();
    addCounts(outcomes, result.outcomes);
  }
  expect(Object.keys(outcomes).sort().join(" ")).toBe(
    "approved denied discarded edited expired lapsed released sent withdrawn",
  );
}, 120_000);

it("does exactly the same for the same seed", async () => {
  expect(await simulate(11)).toEqual(await simulate(11));
});
