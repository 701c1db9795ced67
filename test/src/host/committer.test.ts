import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { Committer } from "../../../src/host/committer.ts";
import { silentLog } from "../../../src/log.ts";
import { Database } from "../../../storage/database.ts";
import { scratchDir } from "../../support/scratch.ts";
import { createVirtualClock } from "../../support/virtual-clock.ts";

async function turns(count) {
  for (let turn = 0; turn < count; turn++) await new Promise(setImmediate);
}

/** How many jobs each transaction took, when every job costs `jobMs`. */
async function batches(jobs, jobMs, startAll = (requests) => requests.map((request) => request())) {
  const db = new Database(join(scratchDir(), "test.sqlite"), { applicationId: 1, migrations: [] }, "write");
  onTestFinished(() => db.close());
  let now = 0;
  const clock = { ...createVirtualClock(), now: () => now };
  const committer = new Committer(db, { atomically: (_, work) => work() }, { clock, log: silentLog });
  const sizes = new Map();
  const work = (tx, resolve) => {
    tx.afterCommit.push(resolve);
    now += jobMs;
    sizes.set(tx, (sizes.get(tx) ?? 0) + 1);
  };
  const request = () => new Promise((resolve, reject) => committer.add({ run: (tx) => work(tx, resolve), reject }));
  await Promise.all(await startAll(Array(jobs).fill(request)));
  return [...sizes.values()];
}

describe("work that arrives together", () => {
  it.each([
    ["shares a transaction, 32 jobs at most", 70, 0, [32, 32, 6]],
    ["lets the event loop in after 15 ms", 7, 5, [3, 3, 1]],
    ["goes on when one job takes longer than that", 2, 100, [1, 1]],
  ])("%s", async (_, jobs, jobMs, expected) => {
    expect(await batches(jobs, jobMs)).toEqual(expected);
  });

  it.each([
    ["shares one if it comes in each turn of the event loop", 1, [32, 8]],
    ["is not waited for once a turn of the event loop has brought none", 3, Array(40).fill(1)],
  ])("%s", async (_, turnsApart, expected) => {
    const oneByOne = async (requests) => {
      const started = [];
      for (const request of requests) {
        const next = turns(turnsApart);
        started.push(request());
        await next;
      }
      return started;
    };
    expect(await batches(40, 0, oneByOne)).toEqual(expected);
  });
});
