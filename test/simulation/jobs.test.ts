import { afterEach, expect, it, vi } from "vitest";
import { Router } from "../../src/host/router.ts";
import { Jobs } from "../../storage/agent/jobs.ts";
import { EVERY_JOB_RUNS, NOT_DISPLACED, ONE_RUN, ONE_TURN, STAYS_APART, STOPS_NOBODY } from "./job-checks.ts";
import { plant } from "./plant.ts";
import { describeViolation, simulateJobs } from "./simulate.ts";

afterEach(() => vi.restoreAllMocks());

it("keeps every rule while jobs and heartbeats fall due", { timeout: 120_000 }, async () => {
  const kinds = new Set();
  // It goes on until there has been a turn of each kind.
  for (let seed = 1; seed <= 10 && (seed <= 2 || kinds.size < 5); seed++) {
    const result = await simulateJobs(seed);
    expect(describeViolation(result)).toBeUndefined();
    for (const kind of Object.keys(result.scheduled)) kinds.add(kind);
  }
  expect(kinds).toEqual(
    new Set([
      "heartbeat",
      "once in a fresh session",
      "once in a person's session",
      "repeating in a fresh session",
      "repeating in a person's session",
    ]),
  );
});

const changeInputs = (change) =>
  plant(Router.prototype, "send", (real, scope, signal, payload) =>
    real(scope, signal.input ? { ...signal, input: { ...signal.input, ...change(signal.input) } } : signal, payload),
  );
const inMode = (mode, { queue }) => ({ queue: { ...queue, mode } });

it.each([
  [
    "not moving a job on when its turn is stored",
    ONE_TURN,
    1,
    () =>
      plant(Jobs.prototype, "save", (real, job) =>
        real(job.running ? { ...job, nextAt: job.lastDueAt, running: undefined } : job),
      ),
  ],
  [
    "forgetting that a job runs",
    ONE_RUN,
    1,
    () => plant(Jobs.prototype, "save", (real, job) => real({ ...job, running: undefined })),
  ],
  [
    "passing over what fell due during downtime",
    EVERY_JOB_RUNS,
    2,
    () => plant(Jobs.prototype, "dueSessions", (real, after, by) => real(Math.max(after, by - 500), by)),
  ],
  [
    "letting a scheduled turn steer",
    STAYS_APART,
    3,
    () =>
      changeInputs((input) => ({
        source: "one",
        permissions: "",
        sender: "1",
        origin: undefined,
        ...inMode("steer", input),
      })),
  ],
  [
    "letting a scheduled turn interrupt",
    STOPS_NOBODY,
    6,
    () => changeInputs((input) => input.origin && inMode("interrupt", input)),
  ],
  ["taking a scheduled turn for a person's", NOT_DISPLACED, 1, () => changeInputs(() => ({ origin: undefined }))],
])("catches %s: %s", { timeout: 120_000 }, async (_, rule, first, plantIt) => {
  plantIt();
  let violation;
  for (let seed = first; seed < first + 40 && violation?.rule !== rule; seed++)
    ({ violation } = await simulateJobs(seed));
  expect(violation?.rule).toBe(rule);
});
