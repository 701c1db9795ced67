import { expect, it } from "vitest";
import { PHONE, texts, useBrowser } from "../support/browser.ts";
import { failing } from "../support/scripted-model.ts";
import { serveConsole } from "../support/served-console.ts";

const openConsole = useBrowser();

const MARKUP = "<img src=x onerror=alert(1)>";

it("shows jobs live on a phone, and runs, disables and removes one by keyboard", async () => {
  const h = await serveConsole();
  const add = (name, every) => h.port.request("/api/cron/add", { body: { name, every, message: MARKUP } });
  const { page, complaints, goTo, panel, button } = await openConsole(h.link, PHONE);
  const card = page.getByRole("article", { name: MARKUP });
  const mark = card.locator("header .pill");
  await goTo("Schedules");
  await texts(panel("Schedules").locator(".empty")).toEqual([expect.stringContaining("chartroom cron add")]);

  await add(MARKUP, "1h");
  h.model.queue(failing("invalid"));
  await card.getByRole("button", { name: "Run now" }).press("Enter");
  await texts(card.locator(".runs .pill")).toEqual(["failed"]);
  await card.getByRole("link", { name: "main/1" }).press("Enter");
  await texts(page.getByRole("log").locator(".said > small")).toEqual([`Started by the job "${MARKUP}"`]);
  await goTo("Inbox");
  await page.getByRole("article", { name: "Started by the job" }).getByRole("button", { name: "Retry" }).click();
  await texts(card.getByRole("status")).toEqual([expect.stringContaining("Tried again, and answered")]);

  for (let index = 0; index < 25; index++) await add(`job ${index}`, "2h");
  await goTo("Schedules");
  await texts(page.locator("footer .muted")).toEqual(["Page 1 of 2, 26 jobs in all"]);
  const edges = await page
    .locator(".top nav a, .card")
    .evaluateAll((all) => all.map((one) => one.getBoundingClientRect().right));
  expect(Math.max(...edges)).toBeLessThanOrEqual(PHONE.viewport.width);
  // It now belongs on the last page, and its card stays under the keyboard.
  await card.getByRole("button", { name: "Disable" }).press("Enter");
  await texts(mark).toEqual(["disabled"]);
  await texts(page.getByRole("heading", { name: "job 24" })).toEqual(["job 24"]);
  await page.keyboard.press("Enter");
  await texts(mark).toEqual(["scheduled"]);
  await button("Next page").press("Enter");
  await texts(page.locator(".card h3")).toEqual(["job 24"]);
  await button("Remove").press("Enter");
  await texts(button("Confirm")).toHaveLength(1);
  expect(h.store().jobs.count()).toBe(26);
  await page.keyboard.press("Enter");
  await texts(page.locator(".card header .pill")).toEqual(["removed"]);
  expect([h.store().jobs.count(), await page.locator("body img").count(), complaints]).toEqual([25, 0, []]);
});
