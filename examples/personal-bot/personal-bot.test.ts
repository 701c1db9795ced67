import { expect, it, vi } from "vitest";
import { startExample } from "../start.ts";

const ME = "1001";
const start = () => startExample(new URL("chartroom.json5", import.meta.url), { MY_TELEGRAM_ID: ME });

it("answers a burst once, after a pause", async () => {
  const { telegram, model, clock } = await start();
  model.queue("Saturday suits.");
  await telegram.write("about the trip", { from: ME });
  await telegram.write("which day?", { from: ME });
  await clock.advance(1499);
  expect(telegram.texts()).toEqual([]);
  await clock.advance(1);
  expect(telegram.texts()).toEqual(["Saturday suits."]);
});

it("reads back what it noted", async () => {
  const { telegram, model, clock } = await start();
  model.queue({ calls: [{ name: "write_note", args: { note: "buy oars" } }] }, { calls: [{ name: "read_notes" }] });
  await telegram.write("remember the oars", { from: ME });
  await clock.advance(1500);
  // The clock does not wait for the file system.
  await vi.waitUntil(() => telegram.texts().length > 0, 10_000);
  expect(telegram.texts()).toEqual(["re: buy oars"]);
});

it("turns anyone else away, and says which key decided", async () => {
  const { gateway, telegram } = await start();
  await telegram.write("hello?", { from: "2002" });
  expect(await gateway.why("hello?")).toMatchObject([{ fate: "refused", key: "channels.telegram.allowFrom" }]);
});
