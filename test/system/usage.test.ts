import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { AgentStore } from "../../storage/agent/store.ts";
import { PHONE, texts, useBrowser } from "../support/browser.ts";
import { user } from "../support/fake-telegram.ts";
import { createTelegramInstall, until } from "../support/process.ts";

const openConsole = useBrowser();
const ODD = "irc:<img src=x onerror=alert(1)>";
const daysAgo = (count) => new Date(Date.now() - count * 86_400_000).toISOString().slice(0, 10);

it("refuses a cost budget until the model has a price, and then holds it through a kill", async () => {
  const install = await createTelegramInstall({ budgets: { sender: { costPerMonth: 1 } } });
  for (const command of ["gateway --port 0", "config validate", "doctor"]) {
    const { code, stdout, stderr } = await install.run(command.split(" "));
    expect([code > 0, stdout + stderr]).toEqual([true, expect.stringContaining("the price of fake/echo is not known")]);
  }

  const config = JSON.parse(readFileSync(install.configFile, "utf8"));
  config.models.providers.fake.models = [{ id: "echo", cost: { input: 1e6, output: 0 } }];
  install.writeConfig(config);
  const gateway = await install.gateway();
  install.telegram.dm(user(7), "one");
  await until(async () => (await install.json(["why", "one"]))[0]?.fate === "answered");
  await gateway.kill();
  await install.gateway();
  install.telegram.dm(user(7), "two");
  await until(() => install.texts(7).length === 2);

  expect(install.texts(7)[1]).toMatch(/^You have reached your limit for this month/);
  expect((await install.run(["why", "two"])).stdout).toContain("budgets.sender.costPerMonth");
  const { total, by } = await install.json(["usage"]);
  expect([total.calls, total.cost, by.sender[0].name]).toEqual([1, total.input, "telegram:7"]);
  const { stdout } = await install.run(["usage", "--sender", "telegram:7", "--by", "model"]);
  expect(stdout).toMatch(/^MODEL .*\nfake\/echo +1 +0 [^]*^budgets.sender.costPerMonth +telegram:7 +\d+%/m);
  expect(await install.run(["usage", "--by", "week"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--by"),
  });
});

it("plots a month in the console, narrows it to a sender, and fits a phone", async () => {
  const install = await createTelegramInstall({ budgets: { total: { tokensPerDay: 400_000 } } });
  const { db, usage } = new AgentStore(install.stateDir, "main");
  const counts = { calls: 10, failed: 1, estimated: 0, unpriced: 0, output: 20_000, cacheRead: 40_000, cacheWrite: 0 };
  usage.add({ ...counts, day: daysAgo(20), model: "fake/echo", sender: "telegram:7", input: 80_000, cost: 1 });
  usage.add({ ...counts, day: daysAgo(2), model: "fake/other", sender: ODD, input: 230_000, cost: 2.5 });
  db.close();
  const { link } = await install.gateway();
  const { page, complaints, goTo, panel } = await openConsole(link);
  const barHeights = () =>
    page
      .locator(".bars > li:not(.limit)")
      .evaluateAll((bars) =>
        bars
          .map((bar) =>
            Math.round((100 * [...bar.children].reduce((sum, part) => sum + part.offsetHeight, 0)) / bar.offsetHeight),
          )
          .filter(Boolean),
      );

  await goTo("Usage");
  await texts(panel("Usage").locator("dd")).toEqual(["$3.50", "350,000", "20", "2"]);
  expect(await barHeights()).toEqual([20, 50]);
  await texts(panel("Budgets").locator(".share")).toEqual(["0%"]);
  await page.getByRole("link", { name: "Tokens" }).click();
  await page.locator(".bars > .limit").waitFor();
  await page.getByRole("listitem", { name: /250,000 tokens/ }).hover();
  await texts(page.locator(".plot output")).toEqual([expect.stringContaining("10 calls, 250,000 tokens, $2.50")]);

  await panel("Senders").getByRole("link", { name: ODD }).click();
  await texts(panel("Models").getByRole("link")).toEqual(["fake/other"]);
  await page.getByRole("link", { name: "Show all" }).click();
  await page.getByRole("link", { name: "7 days" }).click();
  await texts(panel("Usage").locator("dd").first()).toEqual(["$2.50"]);

  const phone = await openConsole(link, { ...PHONE, viewport: { width: 320, height: 640 } });
  await phone.goTo("Usage");
  await phone.panel("Senders").waitFor();
  const overflow = (element) => element.scrollWidth - element.clientWidth;
  for (const part of ["main", ".top nav"]) expect(await phone.page.locator(part).evaluate(overflow)).toBe(0);
  expect([...complaints, ...phone.complaints]).toEqual([]);
});
