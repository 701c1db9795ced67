import { expect, it } from "vitest";
import { ModelError } from "../../src/agent/models/model.ts";
import { texts, useBrowser } from "../support/browser.ts";
import { serveConsole } from "../support/served-console.ts";

const openConsole = useBrowser();
const LAPTOP = { viewport: { width: 1280, height: 800 } };

it("steps forward through events that came while it was in the past, and goes live on sending", async () => {
  const h = await serveConsole({ messages: { queue: { mode: "followup", debounceMs: 0 } } });
  const turns = async (count) => {
    for (let n = 0; n < count; n++) {
      const sent = h.channel.sent.length;
      await h.dm("hello");
      await expect.poll(() => h.channel.sent.length, { interval: 1 }).toBe(sent + 1);
    }
  };
  await turns(1);
  const { page, say, button, panel } = await openConsole(h.link);
  const event = page.locator(".journal .step code");
  const fates = panel("Message fates").locator("summary");
  await button("Step back").click();
  await texts(event).toEqual(["slot.granted"]);

  // More events than one page of the journal holds.
  await turns(70);
  await button("Older").waitFor();
  await button("Step forward").click();
  await texts(event).toEqual(["model.answered"]);
  await button("Step forward").click();
  await texts(event).toEqual(["message"]);
  const slider = page.getByRole("slider", { name: "Journal" });
  expect(await slider.inputValue()).toBe("3");

  await say("from the past");
  await button("Live").waitFor();
  await texts(fates.first()).toEqual([expect.stringMatching(/from the past[^]*answered/)]);

  await button("Step back").click();
  await texts(event).toEqual(["slot.granted"]);
  await h.dm("the last");
  await page.getByText("re: the last").waitFor();
  for (const next of ["model.answered", "message", "slot.granted"]) {
    await slider.press("ArrowRight");
    await texts(event).toEqual([next]);
  }
  expect(await button("Go live").isVisible()).toBe(true);
});

it("widens the chat and hides the chart, and remembers both", async () => {
  const { page, button, panel, complaints } = await openConsole((await serveConsole()).link, LAPTOP);
  const width = async () => Math.round((await panel("Chat").boundingBox()).width);
  const divider = page.getByRole("separator", { name: "Width of the chat" });
  const first = await width();
  await divider.hover();
  await page.mouse.down();
  await page.mouse.move(560, 400);
  await page.mouse.up();
  await expect.poll(width).toBeGreaterThan(first + 100);
  const dragged = await width();
  await page.reload();
  expect(await width()).toBe(dragged);
  await divider.press("ArrowLeft");
  await expect.poll(width).toBeLessThan(dragged);

  await button("Hide chart").click();
  await page.reload();
  expect(await width()).toBeGreaterThan(900);
  expect(await panel("Statechart").isVisible()).toBe(false);
  await button("Show chart").click();
  await divider.dblclick();
  await expect.poll(width).toBe(first);
  expect(complaints).toEqual([]);
});

it("has room for three timers on a laptop, beside each sheet", async () => {
  const h = await serveConsole({ messages: { inbound: { debounceMs: 60_000 }, queue: { debounceMs: 60_000 } } });
  h.model.script = () => Promise.reject(new ModelError("rate_limit", "Slow down", 20_000));
  const { button, panel } = await openConsole(h.link, LAPTOP);
  await h.dm("a file is not debounced", { attachments: [{ kind: "document", ref: "none" }] });
  await h.dm("this is");
  const timers = panel("Timers");
  await expect.poll(() => timers.getByRole("listitem").count()).toBeGreaterThanOrEqual(3);
  for (const sheet of ["Session", "Steps of a run"]) {
    await button(sheet).click();
    const [last, all] = [await timers.getByRole("listitem").last().boundingBox(), await timers.boundingBox()];
    expect(last.y + last.height, sheet).toBeLessThanOrEqual(Math.min(all.y + all.height, 800));
  }
});
