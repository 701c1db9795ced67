import { expect, it } from "vitest";
import { readApart } from "../../../../src/agent/media/read-apart.ts";
import { sample } from "../../../support/files.ts";
import { hangingReaders } from "../../../support/readers.ts";
import { createVirtualClock } from "../../../support/virtual-clock.ts";

const job = { type: "pdf", bytes: sample("report.pdf"), bounds: { pages: 9, characters: 999, pictures: 0 } };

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

it("a reader finishes its file when the whole service is asked to stop", async () => {
  const readers = hangingReaders();
  const reading = readApart(job, { clock: createVirtualClock() });
  await expect.poll(() => readers.length).toBe(1);
  const [reader] = readers;
  reader.once("message", () => reader.kill("SIGINT") && reader.kill("SIGTERM"));
  reader.realSend({ ...job, bytes: sample("520-pages.pdf"), bounds: { pages: 500, characters: 1e6, pictures: 0 } });
  expect((await reading).findings).toHaveLength(501);
});
