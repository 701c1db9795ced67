import { expect, it } from "vitest";
import { todayIn } from "../../../src/rules/calendar.ts";

it.each([
  ["UTC", "2026-12-31T23:59:59Z", "2026-12-31", "2027-01-01T00:00Z", "2026-12-31", "2027-01-01T00:00Z"],
  ["UTC", "2028-02-01T00:00:00Z", "2028-02-01", "2028-02-02T00:00Z", "2028-02-29", "2028-03-01T00:00Z"],
  ["Pacific/Kiritimati", "2026-01-31T10:00Z", "2026-02-01", "2026-02-01T10:00Z", "2026-02-28", "2026-02-28T10:00Z"],
  ["Asia/Kathmandu", "2026-06-01T18:14Z", "2026-06-01", "2026-06-01T18:15Z", "2026-06-30", "2026-06-30T18:15Z"],
  // A day of 23 hours, one of 25, and one that has no midnight.
  ["Europe/Paris", "2026-03-28T23:00Z", "2026-03-29", "2026-03-29T22:00Z", "2026-03-31", "2026-03-31T22:00Z"],
  ["Europe/Paris", "2026-10-24T22:00Z", "2026-10-25", "2026-10-25T23:00Z", "2026-10-31", "2026-10-31T23:00Z"],
  ["America/Havana", "2026-03-07T12:00Z", "2026-03-07", "2026-03-08T05:00Z", "2026-03-31", "2026-04-01T04:00Z"],
])("in %s at %s it is %s", (zone, now, day, dayEnds, lastDay, monthEnds) => {
  expect(todayIn(zone, Date.parse(now))).toEqual({
    day: { from: day, to: day, until: Date.parse(dayEnds) },
    month: { from: `${day.slice(0, 8)}01`, to: lastDay, until: Date.parse(monthEnds) },
  });
});

it("goes back a day with a clock that is set back", () => {
  todayIn("UTC", Date.parse("2026-05-02T00:01Z"));
  expect(todayIn("UTC", Date.parse("2026-05-01T23:59Z")).day.from).toBe("2026-05-01");
});
