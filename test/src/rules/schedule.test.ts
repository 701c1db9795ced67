import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { formatDuration, parseDuration } from "../../../src/config/times.ts";
import { occurrenceAfter, readSchedule, scheduleInWords } from "../../../src/rules/schedule.ts";

const NOW = Date.parse("2027-01-01T12:00Z");
const HOUR = 3_600_000;
const iso = (time) => new Date(time).toISOString().slice(0, 16);

function occurrences(schedule, from, until) {
  const times = [];
  for (let at = occurrenceAfter(schedule, from); at < until; at = occurrenceAfter(schedule, at)) times.push(at);
  return times;
}

describe("readSchedule", () => {
  it.each([
    [{ at: "20m" }, "2027-01-01T12:20"],
    [{ at: " +1h30m " }, "2027-01-01T13:30"],
    [{ at: "2027-07-01T09:00" }, "2027-07-01T09:00"],
    [{ at: "2027-07-01" }, "2027-07-01T00:00"],
    [{ at: "2027-07-01 09:00", tz: "Europe/Paris" }, "2027-07-01T07:00"],
    [{ at: "2027-07-01t09:00:00.5z", tz: "Europe/Paris" }, "2027-07-01T09:00"],
    [{ at: "2027-07-01T09:00-04:00" }, "2027-07-01T13:00"],
    [{ at: "2027-10-31T02:30", tz: "Europe/Paris" }, "2027-10-31T00:30"],
    [{ at: "2027-03-28T02:30", tz: "Europe/Paris" }, "2027-03-28T01:30"],
    [{ every: "90s" }, "2027-01-01T12:01"],
    [{ cron: " 0  9 * * mon ", tz: "Asia/Tokyo" }, "2027-01-04T00:00"],
    [{ cron: "0 9 15 * 1", tz: "UTC" }, "2027-01-04T09:00"],
    [{ cron: "0 9 15 * +1", tz: "UTC" }, "2027-02-15T09:00"],
    [{ cron: "0 30 9 * * *", tz: "UTC" }, "2027-01-02T09:30"],
    [{ cron: "5/15 * * * *", tz: "UTC" }, "2027-01-01T12:05"],
    [{ cron: "@daily", tz: "UTC" }, "2027-01-02T00:00"],
  ])("%j first falls due at %s", (request, first) => {
    expect(iso(occurrenceAfter(readSchedule(request, NOW), NOW))).toBe(first);
  });

  it.each([
    [{}, "at: give exactly one"],
    [{ at: "1m", cron: "* * * * *" }, "cron: give exactly one"],
    ...["", "nine", "20", "09:00", "2027-02-30T09:00", "2027-07-01T25:00", "7/1/2027", "-5m"].map((at) => [
      { at },
      "at: expected",
    ]),
    [{ at: "2026-12-31T09:00" }, "at: 2026-12-31T09:00:00.000Z has passed"],
    [{ at: "99999999999d" }, "at: is more than 100 years away"],
    ...["", "0s", "10", "5ms", "1w", "1e9d", `${"9".repeat(400)}d`].map((every) => [{ every }, "every: expected"]),
    [{ every: "1h", tz: "UTC" }, "tz: an interval has no time zone"],
    [{ cron: "* * * * *", tz: "Mars/Olympus" }, "tz: expected a time zone"],
    [{ cron: "* * * * *", tz: "" }, "tz: expected a time zone"],
    [{ cron: "61 * * * *" }, "cron: Invalid value for minute: 61"],
    [{ cron: "0 0 30 2 *" }, 'cron: "0 0 30 2 *" never falls due'],
    ...["", "* * *", "*/0 * * * *", "2028-01-01T09:00:00", "@reboot"].map((cron) => [{ cron }, "cron: "]),
  ])("refuses %j with %s", (request, error) => {
    expect(() => readSchedule(request, NOW)).toThrow(new RegExp(`^${error.replaceAll("*", "\\*")}`));
  });

  it("takes a default zone for a time and for an expression", () => {
    const inWords = (request) => scheduleInWords(readSchedule(request, NOW, "Asia/Tokyo"));
    expect([inWords({ at: "2027-02-01T09:00" }), inWords({ cron: "0 9 * * *" })]).toEqual([
      "at 2027-02-01T00:00:00Z",
      "cron 0 9 * * * (Asia/Tokyo)",
    ]);
  });
});

describe.each([
  ["America/New_York", "2027-03-14", "2027-11-07"],
  ["Europe/Berlin", "2027-03-28", "2027-10-31"],
  ["America/Santiago", "2027-09-05", "2027-04-04"],
  ["Australia/Lord_Howe", "2027-10-03", "2027-04-04"],
])("when the clocks change in %s", (tz, ...days) => {
  it("a daily job has one occurrence a day, from whichever moment the next is sought", () => {
    const cases = [
      fc.constantFrom(...days),
      fc.constantFrom(23, 0, 1, 2, 3),
      fc.constantFrom(0, 15, 30),
      fc.nat(48 * 6),
    ];
    const property = fc.property(...cases, (day, hour, minute, steps) => {
      const schedule = readSchedule({ cron: [minute, hour, "* * *"].join(" "), tz }, NOW);
      const times = occurrences(schedule, Date.parse(day) - 48 * HOUR, Date.parse(day) + 72 * HOUR);
      const gaps = times.slice(1).map((time, index) => (time - times[index]) / HOUR);
      expect(gaps.filter((gap) => gap < 23 || gap > 25)).toEqual([]);
      const moment = Date.parse(day) - 24 * HOUR + (steps * HOUR) / 6;
      expect(occurrenceAfter(schedule, moment)).toBe(times.find((time) => time > moment));
    });
    fc.assert(property, { seed: 20, numRuns: 40 });
  });

  it("a job for every half hour neither pauses nor doubles", () => {
    const schedule = readSchedule({ cron: "*/30 * * * *", tz }, NOW);
    const counts = days.map(
      (day) => occurrences(schedule, Date.parse(day) - 12 * HOUR - 1, Date.parse(day) + 12 * HOUR).length,
    );
    expect(counts).toEqual([48, 48]);
  });
});

it("a list of fixed times runs each once when an hour comes twice", () => {
  const schedule = readSchedule({ cron: "30 2,14 * * *", tz: "Europe/Berlin" }, NOW);
  const day = Date.parse("2027-10-31");
  expect(occurrences(schedule, day, day + 24 * HOUR).map(iso)).toEqual(["2027-10-31T00:30", "2027-10-31T13:30"]);
});

it("a duration reads back as it is written", () => {
  const property = fc.property(fc.nat(1e9), (ms) => {
    expect(parseDuration(formatDuration(ms))).toBe(ms);
  });
  fc.assert(property, { seed: 20 });
});
