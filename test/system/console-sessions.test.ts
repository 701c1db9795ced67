import { expect, it } from "vitest";
import { texts, useBrowser } from "../support/browser.ts";
import { newText } from "../support/fake-model.ts";
import { user } from "../support/fake-telegram.ts";
import { createTelegramInstall, until } from "../support/process.ts";

const openConsole = useBrowser();

it("pages and searches the sessions, and finds the list as it was left", async () => {
  const { telegram, ...install } = await createTelegramInstall({}, newText);
  const { page, complaints, goTo, button, transcript } = await openConsole((await install.gateway()).link);
  await goTo("Sessions");
  for (let id = 1; id <= 55; id++) telegram.dm(user(id, id === 3 ? "Zoë" : undefined), `from ${id}`);
  await until(() => telegram.sent.length === 55);

  const rows = page.locator("tbody tr");
  await texts(rows).toHaveLength(50);
  const list = page.locator("main .scroll");
  await rows.nth(40).scrollIntoViewIfNeeded();
  const top = await list.evaluate((node) => node.scrollTop);
  expect(top).toBeGreaterThan(0);
  await rows.nth(40).getByRole("link").click();
  await texts(transcript).toHaveLength(2);
  await page.goBack();
  await expect.poll(() => list.evaluate((node) => node.scrollTop)).toBe(top);

  await button("Older").click();
  await texts(rows).toHaveLength(5);
  await page.getByRole("searchbox").fill("nobody");
  await page.getByText("No session matches").waitFor();
  await page.getByRole("searchbox").fill("zoe");
  await texts(rows).toEqual([expect.stringMatching(/Zoë[^]*idle[^]*telegram/)]);
  await rows.getByRole("link").press("Enter");
  await texts(transcript).toEqual(["from 3", "from 3"]);
  await page.goBack();
  await texts(rows).toHaveLength(1);
  await page.reload();
  await texts(rows).toHaveLength(1);
  expect(await page.getByRole("searchbox").inputValue()).toBe("zoe");

  await page.evaluate(() => location.assign("#/sessions?key=agent:main:nobody"));
  await page.getByText("This session cannot be opened").waitFor();
  expect(complaints).toEqual([]);
});

it("finds people by name and username, names first, and counts chatter as a room's last message", async () => {
  const { telegram, ...install } = await createTelegramInstall();
  const { page, complaints, goTo } = await openConsole((await install.gateway()).link);
  telegram.group(-100, user(4, "Priya"), "@rig_bot hello");
  telegram.group(-100, user(5, "Tom"), "@rig_bot hello");
  await until(() => telegram.sent.length > 0);
  const people = [user(1, "Mai"), user(2, "Ram"), { ...user(3, "Łukasz"), username: "wookash_99" }];
  for (const person of people) {
    telegram.dm(person, "hello");
    await until(() => telegram.sentTo(person.id).length > 0);
  }
  await goTo("Sessions");
  const names = page.locator("tbody a > bdi");
  const search = (words) => page.getByRole("searchbox").fill(words);

  await texts(names).toEqual(["Łukasz", "Ram", "Mai", "Room 100"]);
  telegram.group(-100, user(5, "Tom"), "just chatting");
  await texts(names).toEqual(["Room 100", "Łukasz", "Ram", "Mai"]);
  for (const [words, found] of [
    ["lukasz", ["Łukasz"]],
    ["Ram", ["Ram"]],
    ["@wookash", ["Łukasz"]],
    ["Mai", ["Mai", "Room 100", "Łukasz", "Ram"]],
    ["priya", ["Room 100"]],
  ]) {
    await search(words);
    await texts(names).toEqual(found);
  }
  await texts(page.locator("tbody small")).toEqual(["With Priya @priya"]);
  expect(complaints).toEqual([]);
});
