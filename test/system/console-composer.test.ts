import { expect, it } from "vitest";
import { PHONE, texts, useBrowser } from "../support/browser.ts";
import { serveConsole } from "../support/served-console.ts";

const openConsole = useBrowser();

it("refuses a paste that no frame holds, sends the next message, and keeps a draft through a reload", async () => {
  const h = await serveConsole();
  const { page, say, box, transcript } = await openConsole(h.link);
  // It is the bytes that count: these are fewer than a million characters.
  const paste = `${"é".repeat(27)} `.repeat(20_000);
  await box.evaluate((node, text) => void (node.value = text), paste);
  await box.press("Enter");
  await texts(page.getByRole("alert")).toEqual([expect.stringContaining("too long")]);
  expect((await box.inputValue()).length).toBe(paste.length);
  await say("short");
  await texts(transcript).toEqual(["short", "re: short"]);
  await texts(page.locator(".unsettled, [role=alert]")).toEqual([]);

  await box.fill("half a\nthought");
  await page.reload();
  expect(await box.inputValue()).toBe("half a\nthought");
  await box.press("Enter");
  await texts(transcript).toHaveLength(4);
  await page.reload();
  expect(await box.inputValue()).toBe("");
});

it("says in a customer's session that the model is written to, and on a phone starts a line with Enter", async () => {
  const h = await serveConsole({ session: { dmScope: "per-channel-peer" } });
  await h.dm("where is my order?", { sender: { id: "1", name: "Zoë" } });
  const { page, box, button, goTo, transcript } = await openConsole(h.link, PHONE);
  await goTo("Sessions");
  await page.getByRole("link", { name: "Zoë" }).click();
  await texts(page.locator(".recipient")).toEqual([
    expect.stringMatching(/^Message to the model, not to Zoë.* on test\./),
  ]);
  expect(await box.getAttribute("placeholder")).toContain("to the model");

  await box.pressSequentially("one\ntwo");
  expect(await box.inputValue()).toBe("one\ntwo");
  await button("Send to model").tap();
  await texts(transcript).toHaveLength(4);
  await texts(page.locator(".said").last()).toEqual(["Operator, only to the model\n\none\ntwo"]);
  expect(await page.locator(".recipient").innerText()).toContain("not to Zoë");
  expect(h.channel.texts()).toHaveLength(1);
});
