// Remakes docs/console.png, with chromium on the PATH. Usage: npm run build && node scripts/screenshot.mjs
import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";
import { withGateway } from "./with-gateway.mjs";

const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });

await withGateway(async ({ url, token }) => {
  const page = await browser.newPage({ viewport: { width: 1440, height: 820 }, reducedMotion: "reduce" });
  await page.goto(`${url}/#token=${token}`);
  const box = page.getByRole("textbox", { name: "Message" });
  await box.fill("What is the weather in Lisbon?");
  await box.press("Enter");
  await page.locator(".draft").getByText("join this run").waitFor();
  await box.fill("In Celsius, please");
  await box.press("Enter");
  await page.locator('[data-state="active.input.steering"].active').waitFor();
  await page.screenshot({ path: "docs/console.png" });
}).finally(() => browser.close());
