import { expect, it } from "vitest";
import { OPEN, startGateway } from "../../support/harness.ts";

const LATE_MS = 21 * 60_000;
const SENT_AT = Date.UTC(2026, 0, 1, 11);

it.each([
  [SENT_AT, SENT_AT, "duplicate"],
  [SENT_AT, SENT_AT + 1, "answered"],
  [SENT_AT, undefined, "answered"],
  [undefined, undefined, "answered"],
  [0, 0, "answered"],
  [NaN, NaN, "answered"],
])("an ID with the timestamp %s, and 21 minutes later with %s, is %s", async (first, second, fate) => {
  const h = await startGateway();
  await h.dm("once", { id: "same", sentAt: first });
  await h.restart();
  await h.advance(LATE_MS);
  await h.dm("once", { id: "same", sentAt: second });
  expect(h.fates()).toEqual(["answered", fate]);
});

it("a late redelivery of a stranger's message draws no second code, also after the first has expired", async () => {
  const h = await startGateway({ channels: { test: {} } });
  const message = await h.dm("hello", { sentAt: SENT_AT });
  for (const wait of [LATE_MS, 3 * LATE_MS]) {
    await h.advance(wait);
    await h.receive(message);
  }
  expect([h.fates(), h.channel.sent.length]).toEqual([["refused", "duplicate", "duplicate"], 1]);
});

it("a late redelivery is found in the thread that its answer opened, though that setting has changed", async () => {
  const h = await startGateway({ channels: { slack: { ...OPEN, replyToMode: "all" } } });
  const message = await h.inRoom("hello", { mention: true, sentAt: SENT_AT });
  await h.reload({ channels: { slack: OPEN } });
  await h.advance(LATE_MS);
  await h.receive(message);
  expect(h.fates()).toEqual(["answered", "duplicate"]);
});
