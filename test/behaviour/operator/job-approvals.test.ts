import { expect, it } from "vitest";
import { calling, createTool } from "../../support/tools.ts";
import { MINUTE, startWithReminders } from "../reminders/support.ts";

it("tells an approver that a call comes from a job or a reminder", async () => {
  const more = { tools: { ask: ["pay"] }, guests: { cron: true, tools: { allow: ["pay"] } } };
  const h = await startWithReminders(more, { tools: [createTool("pay")] });
  await h.add({ at: "20m" });
  await h.addJob("rent", { at: "10m" });
  h.model.script = () => calling("pay");
  await h.advance(20 * MINUTE);
  const askers = h.channel.texts("boss").flatMap((text) => /asked by (.*):\n/.exec(text)?.[1] ?? []);
  expect(askers).toEqual(['the job "rent"', "a reminder set by test:1"]);
});
