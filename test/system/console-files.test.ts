import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import sharp from "sharp";
import { expect, it } from "vitest";
import { texts, useBrowser } from "../support/browser.ts";
import { serveConsole } from "../support/served-console.ts";
import { calling, createTool, sending } from "../support/tools.ts";

const openConsole = useBrowser();
const png = (width) =>
  sharp({ create: { width, height: 120, channels: 3, background: "teal" } })
    .png()
    .toBuffer();
const SVG = '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>';
const HTML = "<script>alert(2)</script>";

it("shows the images that people, tools and the agent send, and only downloads any other file", async () => {
  const media = [
    { kind: "image", mimeType: "image/png", fileName: "chart.png", data: (await png(200)).toString("base64") },
    { kind: "image", mimeType: "image/svg+xml", fileName: "logo.svg", data: btoa(SVG) },
    { kind: "image", mimeType: "image/png", fileName: "<b>posing</b>.png", data: btoa(HTML) },
  ];
  const h = await serveConsole({}, { tools: [createTool("draw", { output: { media } })] });
  const workspace = join(h.stateDir, "work");
  mkdirSync(workspace);
  writeFileSync(join(workspace, "sent.png"), await png(300));
  await h.reload({ agents: { defaults: { workspace } } });
  const { page, button, complaints } = await openConsole(h.link);
  await page.getByText("Say something").waitFor();

  h.channel.files.set("photo", await png(100)).set("page", Buffer.from(HTML));
  h.model.queue(calling("draw"), sending("Look", { media: "sent.png" }), "Done.");
  const attachments = [
    { kind: "image", ref: "photo", mimeType: "image/png" },
    { kind: "document", ref: "page", mimeType: "text/html", fileName: "page.html" },
  ];
  await h.dm("", { attachments });
  const images = () =>
    page
      .getByRole("log")
      .locator("img")
      .evaluateAll((all) => all.map((image) => [image.alt, image.naturalWidth]));
  const shown = [
    ["image.png", 100],
    ["chart.png", 200],
    ["sent.png", 300],
  ];
  await expect.poll(images).toEqual(shown);

  // The photo is the gateway's by now, so the platform need not have it any more.
  h.channel.files.delete("photo");
  await page.reload();
  await expect.poll(images).toEqual(shown);
  for (const [name, content] of [
    ["page.html", HTML],
    ["logo.svg", SVG],
    ["<b>posing</b>.png", HTML],
  ]) {
    const [download] = await Promise.all([page.waitForEvent("download"), button(`Download ${name}`).click()]);
    expect(readFileSync(await download.path(), "utf8")).toBe(content);
  }
  expect([complaints, page.context().pages().length]).toEqual([[], 1]);

  h.channel.files.delete("page");
  await button("Download page.html").click();
  await texts(page.getByRole("alert")).toEqual([expect.stringContaining("cannot be had from test")]);
});
