import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { QUEUE_MODES } from "../../../machines/settings.ts";
import { startGateway } from "../../support/harness.ts";

const page = readFileSync(new URL("../../../docs/queue.md", import.meta.url), "utf8");

it.each(QUEUE_MODES)("the manual has the fates of %s mode", async (mode) => {
  const h = await startGateway({ messages: { queue: { mode } } });
  const hold = h.model.hold();
  for (const text of "abc") await h.dm(text);
  await h.advance(500);
  hold.release("done");
  await h.advance(500);
  const row = page.split("\n").find((line) => line.startsWith(`| \`${mode}\``));
  expect(h.fates()).toEqual(row.split("|").at(-2).match(/\w+/g));
});
