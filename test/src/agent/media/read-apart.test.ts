import childProcess from "node:child_process";
import { syncBuiltinESMExports } from "node:module";
import { expect, it, onTestFinished, vi } from "vitest";
import { readApart } from "../../../../src/agent/media/read-apart.ts";
import { sample } from "../../../support/files.ts";
import { createVirtualClock } from "../../../support/virtual-clock.ts";

const job = { type: "pdf", bytes: sample("report.pdf"), bounds: { pages: 9, characters: 999, pictures: 0 } };

/** The readers that are started. None is given its job, so each hangs as on a file that never ends. */
function hangingReaders() {
  const readers = [];
  const { fork } = childProcess;
  const spy = vi.spyOn(childProcess, "fork").mockImplementation((...given) => {
    readers.push(Object.assign(fork(...given), { send() {} }));
    return readers.at(-1);
  });
  syncBuiltinESMExports();
  onTestFinished(() => {
    spy.mockRestore();
    syncBuiltinESMExports();
    for (const reader of readers) reader.kill("SIGKILL");
  });
  return readers;
}

it("three readers run at once, one for each session, and each is ended at its deadline", async () => {
  const readers = hangingReaders();
  const clock = createVirtualClock();
  const ended = [];
  for (const name of ["a1", "a2", "b1", "c1", "d1"])
    void readApart(job, { clock, session: name[0] }).then(({ stop }) => ended.push(`${name} ${stop}`));
  await expect.poll(() => readers.length).toBe(3);
  await clock.advance(30_000);
  expect(ended).toEqual(["a1 too_slow", "b1 too_slow", "c1 too_slow"]);
  await expect
    .poll(() => readers.map(({ signalCode }) => signalCode))
    .toEqual([...Array(3).fill("SIGKILL"), null, null]);
  await clock.advance(30_000);
  expect(ended.slice(3)).toEqual(["a2 too_slow", "d1 too_slow"]);
});

it("a stopped run ends its reader, and starts none for the files that wait", async () => {
  const readers = hangingReaders();
  const run = new AbortController();
  const options = { clock: createVirtualClock(), session: "a", signal: run.signal };
  const outcomes = Promise.allSettled([readApart(job, options), readApart(job, options)]);
  await expect.poll(() => readers.length).toBe(1);
  run.abort();
  expect((await outcomes).map(({ status }) => status)).toEqual(["rejected", "rejected"]);
  await expect.poll(() => readers.map(({ signalCode }) => signalCode)).toEqual(["SIGKILL"]);
});

it("a reader does not outlive the gateway", async () => {
  const readers = hangingReaders();
  const clock = createVirtualClock();
  void readApart(job, { clock }).catch(() => {});
  await expect.poll(() => readers.length).toBe(1);
  const [reader] = readers;
  reader.disconnect();
  await expect.poll(() => reader.exitCode ?? reader.signalCode).not.toBeNull();
  await clock.advance(30_000);
});

it("a reader that is killed from outside is reported", async () => {
  const readers = hangingReaders();
  const outcome = readApart(job, { clock: createVirtualClock() }).catch(String);
  await expect.poll(() => readers.length).toBe(1);
  readers[0].kill("SIGKILL");
  expect(await outcome).toContain("the file reader ended early (SIGKILL)");
});
