import { expect, it } from "vitest";
import { texts, useBrowser } from "../support/browser.ts";
import { serveConsole } from "../support/served-console.ts";
import { SECRET } from "../support/server.ts";

const openConsole = useBrowser();
const loginOf = (page) => page.getByLabel("token or password");
const stored = (page) => page.evaluate(() => JSON.stringify(Object.entries(sessionStorage)));

it("logs out every tab, also with the gateway down, and leaves nothing in them", async () => {
  const h = await serveConsole();
  await h.dm("a private word");
  const { page, box, button, transcript } = await openConsole(h.link);
  const [second, asleep] = [await page.context().newPage(), await page.context().newPage()];
  for (const tab of [second, asleep]) {
    await tab.goto(h.link);
    await tab.getByRole("textbox", { name: "Message" }).fill("a private draft");
  }
  await asleep.goto(`${h.network.url}/healthz`);
  await texts(transcript).toHaveLength(2);

  h.network.set("down");
  await button("Log out").click();
  for (const tab of [page, second]) {
    await loginOf(tab).waitFor();
    expect(await tab.content()).not.toContain("private");
    expect(await stored(tab)).not.toMatch(/private|secret/);
  }
  h.network.set("up");
  await asleep.goBack();
  await loginOf(asleep).waitFor();
  expect(await stored(asleep)).not.toMatch(/private|secret/);

  await loginOf(page).fill(SECRET);
  await loginOf(page).press("Enter");
  await texts(transcript).toHaveLength(2);
  await page.reload();
  await box.waitFor();
  expect(await loginOf(second).isVisible()).toBe(true);
});

it("takes the conversation out of the page when a login is rejected, and stops watching", async () => {
  const h = await serveConsole();
  await h.dm("a private word");
  const { page, transcript } = await openConsole(h.link);
  await texts(transcript).toHaveLength(2);
  await page.evaluate(() => location.assign("#token=stale"));
  await texts(page.getByRole("alert")).toEqual(["That was not accepted."]);
  expect(await page.content()).not.toContain("private");
  await expect.poll(() => h.gateway.feed.isWatched).toBe(false);
  await page.reload();
  await loginOf(page).waitFor();
});

it("keeps the chosen agent, follows the config's agents, and lets one be chosen during an outage", async () => {
  const entries = { home: { default: true }, work: {} };
  const h = await serveConsole({ agents: { entries } });
  const { page, say, goTo, transcript } = await openConsole(h.link);
  const agent = page.getByLabel("Agent");
  await agent.selectOption("work");
  await page.getByText("agent:work:main").waitFor();
  await goTo("Sessions");
  await goTo("Chat");
  await page.getByText("agent:work:main").waitFor();
  await h.reload({ agents: { entries: { ...entries, added: {} } } });
  await texts(agent.locator("option")).toEqual(["home", "work", "added"]);

  h.network.set("down");
  await page.getByText("Reconnecting").waitFor();
  await agent.selectOption("added");
  await page.getByText("What was said here is shown once").waitFor();
  await say("meanwhile");
  await page.getByText("Sending…").waitFor();
  h.network.set("up");
  await texts(transcript).toEqual(["meanwhile", "re: meanwhile"]);
  expect(h.transcript("agent:added:main")).toHaveLength(2);
});

it("notices a network that has gone silent, and sends what was written once it is back", async () => {
  const h = await serveConsole();
  const { page, say, transcript } = await openConsole(h.link);
  await page.getByText("Say something").waitFor();
  h.network.set("silent");
  await say("anyone there?");
  await texts(page.getByRole("alert")).toEqual([expect.stringContaining("Reconnecting")]);
  h.network.set("up");
  await texts(transcript).toEqual(["anyone there?", "re: anyone there?"]);
  await texts(page.getByRole("alert")).toEqual([]);
});
