import { expect, it, onTestFinished, vi } from "vitest";
import { steadyTime, systemClock } from "../../../src/clock.ts";
import { OPEN, startGateway } from "../../support/harness.ts";

const STEPS = [-3_600_000, 3_600_000];

function step({ clock }, ms) {
  const { now, at } = clock;
  Object.assign(clock, { now: () => now() + ms, at: (time, callback) => at(time - ms, callback) });
}

it.each(STEPS)("a sender's minute ends though the clock steps by %i ms", async (ms) => {
  const h = await startGateway({ messages: { inbound: { maxPerMinute: 1 } } });
  for (const text of "ab") await h.dm(text, { sentAt: h.clock.now() });
  step(h, ms);
  await h.advance(60_000);
  await h.dm("c", { sentAt: h.clock.now() });
  expect(h.fates()).toEqual(["answered", "refused", "answered"]);
});

it.each(STEPS)("a bot's cooldown ends though the clock steps by %i ms", async (ms) => {
  const h = await startGateway({
    channels: { test: { ...OPEN, allowBots: true, botLoopProtection: { maxEventsPerWindow: 1 } } },
  });
  const beep = () => h.inRoom("beep", { sender: { id: "9", isBot: true } });
  await beep();
  await beep();
  step(h, ms);
  await h.advance(60_000);
  await beep();
  expect(h.fates()).toEqual(["history", "refused", "history"]);
});

it.each([...STEPS, -30_000])("on the system's clock, a step by %i ms changes no wait", (ms) => {
  vi.useFakeTimers({ toFake: ["Date", "performance"] });
  onTestFinished(() => vi.useRealTimers());
  const now = steadyTime(systemClock);
  const start = now();
  vi.setSystemTime(Date.now() + ms);
  vi.advanceTimersByTime(60_000);
  expect(Math.round(now() - start)).toBe(60_000);
});
