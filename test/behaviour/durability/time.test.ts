import { describe, expect, it } from "vitest";
import { startGateway } from "../../support/harness.ts";
import { failing } from "../../support/scripted-model.ts";
import { createVirtualClock } from "../../support/virtual-clock.ts";

const [MINUTE, HOUR] = [60_000, 3_600_000];

/** Its `setClock` moves the time of day, while timers that are running keep their length. */
async function startSettable(config) {
  const real = createVirtualClock();
  let errorMs = 0;
  const clock = {
    ...real,
    now: () => real.now() + errorMs,
    elapsed: real.now,
    at: (time, callback) => real.at(time - errorMs, callback),
  };
  const h = await startGateway(config, { clock });
  h.clock.settle = real.settle;
  return Object.assign(h, { advance: real.advance, setClock: (byMs) => void (errorMs += byMs) });
}

it("downtime does not count towards a run's deadline, and the time that it has had does", async () => {
  const h = await startGateway({ agents: { defaults: { timeoutSeconds: 600 } } });
  h.model.queue(
    failing("rate_limit", 100_000),
    () => new Promise(() => {}),
    () => new Promise(() => {}),
  );
  const message = await h.dm("hi");
  await h.advance(100_000);
  await h.restart({ meanwhile: () => h.advance(11 * MINUTE) });
  await h.advance(499_999);
  expect([h.fate(message), h.model.requests.length]).toEqual(["running", 3]);
  await h.advance(1);
  expect(h.verdict(message)).toMatchObject({ fate: "failed", key: "agents.defaults.timeoutSeconds" });
});

it("a debounce lasts no longer for a clock that is earlier at the restart", async () => {
  const h = await startSettable({ messages: { inbound: { debounceMs: 2000 } } });
  await h.dm("hi");
  await h.restart({ meanwhile: () => h.setClock(-HOUR) });
  await h.advance(1999);
  expect(h.channel.texts()).toEqual([]);
  await h.advance(1);
  expect(h.channel.texts()).toEqual(["re: hi"]);
});

describe.each([-HOUR, HOUR])("a clock that is set by %i ms under a running gateway", (byMs) => {
  it("moves neither of two debounces", async () => {
    const h = await startSettable({
      messages: { inbound: { debounceMs: 2000 }, queue: { debounceMsByChannel: { test: 0 } } },
    });
    await h.dm("first", { from: "a" });
    await h.advance(1000);
    await h.dm("second", { from: "b" });
    h.setClock(byMs);
    await h.advance(1999);
    expect(h.channel.texts()).toEqual(["re: first"]);
    await h.advance(1);
    expect(h.channel.texts()).toHaveLength(2);
  });

  it("moves neither a run's deadline nor its patience with a provider", async () => {
    const h = await startSettable({ agents: { defaults: { timeoutSeconds: 1200 } } });
    h.model.script = failing("transient");
    const message = await h.dm("hi");
    await h.advance(5 * MINUTE);
    h.setClock(byMs);
    await h.advance(10 * MINUTE - 1);
    expect(h.fate(message)).toBe("running");
    await h.advance(1);
    expect(h.verdict(message)).toMatchObject({ fate: "failed", key: "models.providers" });
  });
});
