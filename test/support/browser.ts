import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";

function findChromium() {
  const found = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
  if (!found) throw new Error("These tests need chromium on the PATH");
  return found;
}

/** Polls until the elements that `locator` finds hold these texts. */
export const texts = (locator) => expect.poll(() => locator.allInnerTexts(), { timeout: 30_000, interval: 50 });

export const PHONE = { viewport: { width: 390, height: 760 }, hasTouch: true, isMobile: true };

/** One Chromium for a test file. Returns a function that opens the console in a fresh profile. */
export function useBrowser() {
  let browser;
  beforeAll(async () => void (browser = await chromium.launch({ executablePath: findChromium() })), 60_000);
  afterAll(() => browser?.close());

  return async function openConsole(url, options) {
    const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options });
    onTestFinished(() => context.close());
    const page = await context.newPage();
    /** Console errors, which include each violation of the page's policy, exceptions, dialogs and other hosts. */
    const complaints = [];
    page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
    page.on("pageerror", (error) => complaints.push(error.stack));
    page.on("dialog", (dialog) => (complaints.push(`dialog: ${dialog.message()}`), dialog.dismiss()));
    page.on("request", (request) => request.url().startsWith(new URL(url).origin) || complaints.push(request.url()));
    await page.goto(url);

    const box = page.getByRole("textbox", { name: "Message" });
    return {
      page,
      complaints,
      box,
      state: page.getByLabel("Session state"),
      /** The bubbles and answers of the transcript. */
      transcript: page.getByRole("log").locator(".said > p, .answer"),
      panel: (name) => page.getByRole("region", { name }),
      button: (name) => page.getByRole("button", { name, exact: true }),
      goTo: (name) => page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name }).click(),
      /** Polls the paths of the states that the chart has lit. */
      lit: () =>
        expect.poll(
          () => page.locator("[data-state].active").evaluateAll((all) => all.map((node) => node.dataset.state)),
          { interval: 50 },
        ),
      async say(text) {
        await box.fill(text);
        await box.press("Enter");
      },
    };
  };
}
