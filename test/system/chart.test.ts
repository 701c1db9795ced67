import { readdir, readFile } from "node:fs/promises";
import { describe, expect, it } from "vitest";
import { useBrowser } from "../support/browser.ts";
import { startGateway } from "../support/harness.ts";
import { ASSETS_DIR } from "../support/process.ts";
import { SECRET, servePort } from "../support/server.ts";

const open = useBrowser();

async function openChart(options) {
  const h = await startGateway();
  const { url } = await servePort(h.gateway, undefined, { assetsDir: ASSETS_DIR });
  const tab = await open(`${url}/#token=${SECRET}`, options);
  await tab.page.locator('[data-state="idle"].active').waitFor();
  const viewport = tab.page.getByRole("group", { name: "Statechart" });
  const place = () => viewport.locator('[data-state="active"] > rect').boundingBox();
  const words = (selector) => viewport.locator(selector).allTextContents();
  return Object.assign(h, tab, { viewport, place, words });
}

describe("the live chart", () => {
  it("lights the active states and the arrows taken, on both sheets", async () => {
    const { page, model, dm, advance, words, complaints } = await openChart();
    model.hold();
    await dm("one");
    await dm("two");
    await advance(200);
    await expect.poll(() => words(".active > .name")).toEqual(["active", "input", "steering", "step", "callingModel"]);
    expect(await words(".taken > .trigger")).toEqual(["message", "[hasArrival]", "[hasSteers]"]);
    await page.getByRole("button", { name: "Steps of a run" }).click();
    expect([await words(".active > .name"), complaints]).toEqual([["callingModel"], []]);
  });

  it("pans and zooms by keyboard and by mouse", async () => {
    const { page, viewport, place } = await openChart();
    const fitted = await place();
    async function change(action) {
      const before = await place();
      await action();
      await expect.poll(place).not.toEqual(before);
      await page.evaluate(() => new Promise(requestAnimationFrame));
      const after = await place();
      return { growth: after.width / before.width, x: Math.round(after.x - before.x) };
    }
    expect((await change(() => viewport.press("+"))).growth).toBeGreaterThan(1.2);
    expect((await change(() => viewport.press("ArrowRight"))).x).toBe(-48);

    await viewport.hover();
    expect((await change(() => page.mouse.wheel(0, -100))).growth).toBeGreaterThan(1);
    const { x, y, width, height } = await viewport.boundingBox();
    await page.mouse.down();
    expect((await change(() => page.mouse.move(x + width / 2 + 30, y + height / 2))).x).toBeCloseTo(30, -0.5);
    await page.mouse.up();

    await viewport.press("0");
    await expect.poll(place).toMatchObject({ x: expect.closeTo(fitted.x), width: expect.closeTo(fitted.width) });
  });

  it("zooms with two fingers", async () => {
    const { page, viewport, place } = await openChart({ hasTouch: true });
    const fitted = await place();
    const { x, y } = await viewport.boundingBox();
    const screen = await page.context().newCDPSession(page);
    const fingers = (gap) => [-gap, gap].map((offset, id) => ({ id, x: x + 200 + offset, y: y + 200 }));
    await screen.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: fingers(20) });
    for (const gap of [50, 80, 110])
      await screen.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: fingers(gap) });
    await expect.poll(async () => (await place()).width).toBeGreaterThan(1.3 * fitted.width);
  });
});

/** Runs in the page: each text that leaves its box, or whose contrast with it is under the 4.5 that WCAG asks for. */
function illegibleTexts() {
  const luminance = (element) => {
    const channels =
      getComputedStyle(element).fill.match(/\d+/g) ??
      getComputedStyle(document.querySelector(".paper")).fill.match(/\d+/g);
    const [r, g, b] = channels.map((channel) => ((channel / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const texts = [...document.querySelectorAll("text")];
  const illegible = texts.filter((text) => {
    const rect = text.parentElement.querySelector("rect");
    const [inner, outer] = [text.getBBox(), rect.getBBox()];
    const contrast = Math.max(luminance(text) / luminance(rect), luminance(rect) / luminance(text));
    return inner.x < outer.x || inner.x + inner.width > outer.x + outer.width || contrast < 4.5;
  });
  return { checked: texts.length, illegible: illegible.map((text) => text.textContent) };
}

it.each(["light", "dark"])("each diagram is legible on its own in a %s browser", async (colorScheme) => {
  const { page } = await open("about:blank", { colorScheme });
  for (const name of (await readdir("visualizations/diagrams")).filter((file) => file.endsWith(".svg"))) {
    await page.goto(`data:image/svg+xml;base64,${await readFile(`visualizations/diagrams/${name}`, "base64")}`);
    const { checked, illegible } = await page.evaluate(illegibleTexts);
    expect([checked > 10, illegible], name).toEqual([true, []]);
  }
});
