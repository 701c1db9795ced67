import { expect, test } from "vitest";
import { DemoModel } from "../../../../src/agent/models/demo.ts";
import { createVirtualClock } from "../../../support/virtual-clock.ts";
import { image, requestOf, user } from "./support.ts";

async function runToEnd(clock, call) {
  while (clock.pending() > 0) await clock.advance(100);
  return call;
}

test("says that it is no AI, echoes word by word over several seconds, and points to a real model", async () => {
  const clock = createVirtualClock();
  const start = clock.now();
  const request = requestOf({ messages: [user("ahoy\nthere", image)] });
  const { content } = await runToEnd(clock, new DemoModel(clock).call(request));
  expect(content[0].text).toMatch(
    /no AI.*“ahoy there”, then an image.*ANTHROPIC_API_KEY.*OPENAI_API_KEY.*docs\/models/s,
  );
  expect(request.deltas.map(({ text = "" }) => text).join("")).toBe(content[0].text);
  expect(request.deltas).toHaveLength(content[0].text.split(/\s+/).length + 1);
  expect(clock.now() - start).toBeGreaterThan(4000);
});

test.each([
  [0, "same", "While I was writing, you added “two”, then “three”."],
  [5000, "same", "I heard “two”, then “three”."],
  [0, "other", "I heard “two”, then “three”."],
])("%i ms after an answer, the %s session is told: %s", async (gap, cacheKey, expected) => {
  const clock = createVirtualClock();
  const model = new DemoModel(clock);
  const first = await runToEnd(clock, model.call(requestOf({ cacheKey: "same" })));
  await clock.advance(gap);
  const messages = [user("hello"), first, user("two"), user("three")];
  const second = await runToEnd(clock, model.call(requestOf({ messages, cacheKey })));
  expect(second.content[0].text).toContain(expected);
});

test("stops at an abort", async () => {
  const clock = createVirtualClock();
  const controller = new AbortController();
  const call = new DemoModel(clock).call(requestOf({ signal: controller.signal }));
  await clock.advance(500);
  controller.abort("stopped");
  await expect(call).rejects.toBe("stopped");
  expect(clock.pending()).toBe(0);
});
