import { expect, it } from "vitest";
import { SenderRates } from "../../../src/inbound/limits.ts";
import { dm } from "../../support/messages.ts";

const ONE_A_MINUTE = { messages: { inbound: { maxPerMinute: 1 } } };

function createRates() {
  const rates = new SenderRates();
  let strangers = 0;
  const isRefused = (from, now = 0, fields = {}) =>
    rates.excess(ONE_A_MINUTE, dm(from, "a", fields), now, () => true) !== undefined;
  const crowd = (size) => Array.from({ length: size }, () => isRefused(`stranger ${++strangers}`));
  return { isRefused, crowd };
}

it("goes on counting a sender who floods in a crowd of any size", () => {
  const { isRefused, crowd } = createRates();
  const refused = Array.from({ length: 5 }, () => (crowd(1999), isRefused("flooder")));
  expect(refused).toEqual([false, true, true, true, true]);
});

it("remembers only the 2,000 senders who wrote last, however fast others come", () => {
  const { isRefused, crowd } = createRates();
  isRefused("early");
  crowd(2000);
  expect(isRefused("early")).toBe(false);
});

it("ends a minute by the gateway's time when the platform's stands still", () => {
  const { isRefused } = createRates();
  expect([0, 59_999, 60_000].map((now) => isRefused("1", now, { sentAt: 0 }))).toEqual([false, true, false]);
});
