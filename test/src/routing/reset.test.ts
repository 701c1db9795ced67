import { afterEach, expect, test, vi } from "vitest";
import { resetDue } from "../../../src/routing/reset.ts";
import { configOf } from "../../support/config.ts";
import { from } from "./subjects.ts";

const MINUTE = 60_000;
const due = (session, then, now, subject = from("telegram", "direct:55")) =>
  resetDue(configOf({ session }), subject, { startedAt: then, lastInteractionAt: then }, now);

afterEach(() => vi.unstubAllEnvs());

test.each([undefined, { mode: "none" }, { idleMinutes: 1 }, { mode: "idle" }])("%j never resets", (reset) => {
  expect(due({ reset }, 0, 1_000_000 * MINUTE)).toBeUndefined();
});

test("an idle reset counts from the last message, not from the start", () => {
  const config = configOf({ session: { reset: { mode: "idle", idleMinutes: 30 } } });
  const at = (now) => resetDue(config, from("irc", "direct:a"), { startedAt: 0, lastInteractionAt: 60 * MINUTE }, now);
  expect(at(90 * MINUTE - 1)).toBeUndefined();
  expect(at(90 * MINUTE)).toEqual({ reason: "the session was idle for 30 min", key: "session.reset.idleMinutes" });
});

test.each([
  ["the hour strikes", undefined, "2026-06-01T03:59+02:00", "2026-06-01T04:00+02:00", true],
  ["it has not struck yet", undefined, "2026-05-31T04:00+02:00", "2026-06-01T03:59+02:00", false],
  ["it struck yesterday", undefined, "2026-05-31T03:59+02:00", "2026-06-01T01:00+02:00", true],
  ["midnight passes", 0, "2026-12-31T23:59+01:00", "2027-01-01T00:00+01:00", true],
  ["a short day ends", 4, "2026-03-28T04:00+01:00", "2026-03-29T04:00+02:00", true],
  ["it struck before a short day", 4, "2026-03-28T03:30+01:00", "2026-03-29T03:30+02:00", true],
  ["a long day has not ended", 4, "2026-10-24T04:30+02:00", "2026-10-25T03:59+01:00", false],
  ["the hour is skipped", 2, "2026-03-29T01:59+01:00", "2026-03-29T03:00+02:00", true],
  ["the hour comes a second time", 2, "2026-10-25T02:10+02:00", "2026-10-25T02:10+01:00", false],
])("a daily reset in local time, when %s", (_, atHour, then, now, resets) => {
  vi.stubEnv("TZ", "Europe/Berlin");
  expect(due({ reset: { mode: "daily", atHour } }, Date.parse(then), Date.parse(now)) !== undefined).toBe(resets);
});

test.each([
  [from("telegram", "direct:55"), "session.reset"],
  [from("telegram", "direct:55", { threadId: "1" }), "session.reset"],
  [from("discord", "channel:7"), "session.resetByType.group"],
  [from("telegram", "group:-5", { threadId: "3" }), "session.resetByType.thread"],
  [from("googlechat", "group:spaces/a", { threadId: "t" }), "session.resetByType.group"],
  [from("slack", "channel:C1", { threadId: "1" }), "session.resetByChannel.slack"],
])("%j is reset by %s", (subject, path) => {
  const session = {
    reset: { mode: "idle", idleMinutes: 1 },
    resetByType: { group: { idleMinutes: 2 }, thread: { idleMinutes: 3 } },
    resetByChannel: { slack: { idleMinutes: 4 } },
  };
  expect(due(session, 0, 10 * MINUTE, subject).key).toBe(`${path}.idleMinutes`);
});

test("a channel can opt out", () => {
  const session = { reset: { mode: "daily" }, resetByChannel: { telegram: { mode: "none" } } };
  expect(due(session, 0, 10_000 * MINUTE)).toBeUndefined();
});
