import { expect, it } from "vitest";
import { startWithPeople, writing } from "../people/support.ts";

it("a run that ends as it gets its slot back gives that up, and the next turn gets one", async () => {
  const h = await startWithPeople({
    tools: { ask: ["write"] },
    agents: { defaults: { maxSteps: 1, maxConcurrent: 1 } },
    messages: { queue: { mode: "followup" } },
  });
  h.model.queue(writing());
  const messages = [await h.dm("write"), await h.dm("next")];
  await h.advance(1000);
  await h.press("Deny");
  messages.push(await h.inRoom("elsewhere", { mention: true }));
  expect(messages.map((message) => h.fate(message))).toEqual(["failed", "answered", "answered"]);
});
