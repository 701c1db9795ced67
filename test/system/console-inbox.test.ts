import { expect, it } from "vitest";
import { texts, useBrowser } from "../support/browser.ts";
import { newText } from "../support/fake-model.ts";
import { user } from "../support/fake-telegram.ts";
import { createTelegramInstall, until } from "../support/process.ts";
import { changeTelegram } from "./change-config.ts";

const openConsole = useBrowser();

const MARKUP = `<img src=x onerror=alert(1)>`;
const CLOSED = { dmPolicy: "allowlist", allowFrom: ["1"], groupPolicy: "open", groups: { "-5": {} } };

it("shows refused messages that have no session, and retries them once the config admits them", async () => {
  const { telegram, ...install } = await createTelegramInstall({ telegram: CLOSED }, (body) => `re: ${newText(body)}`);
  const gateway = await install.gateway();
  const { page, complaints, goTo, panel } = await openConsole(gateway.link);
  const card = (name) => panel("Unanswered messages").getByRole("article", { name });
  telegram.dm({ ...user(7), first_name: MARKUP }, MARKUP);
  telegram.group(-100, user(8, "Raj"), "@rig_bot are you there?");
  telegram.dm(user(9, "Wordy"), "word ".repeat(200));

  await goTo("Channels");
  await page.getByRole("link", { name: "3 refused" }).click();
  await texts(page.getByRole("navigation", { name: "Fates" }).locator("[aria-current]")).toEqual(["refused"]);
  await texts(card(MARKUP).locator(".body > *")).toEqual([
    MARKUP,
    "The sender is not on the allowlist channels.telegram.allowFrom",
    'Add "7" to channels.telegram.allowFrom.',
  ]);
  await texts(card("Raj")).toEqual([expect.stringMatching(/@raj, 8 in Room 100[^]*entry for "-100"/)]);
  await texts(card("Wordy").locator(".warning")).toEqual([expect.stringContaining("lacks the end of its text")]);
  expect(await page.title()).toBe("Inbox · Chartroom");

  await card("Raj").getByRole("button", { name: "Retry" }).click();
  await texts(card("Raj").getByRole("alert")).toEqual([
    "It was refused again: the room is not listed (channels.telegram.groups).",
  ]);

  await changeTelegram(install, gateway, { groups: { "-100": {} } });
  await card("Raj").getByRole("button", { name: "Retry" }).click();
  await texts(card("Raj").getByRole("status")).toEqual(["Tried again, and answered: the reply was delivered."]);
  expect(install.texts(-100)).toEqual([expect.stringContaining("are you there?")]);
  expect(await page.locator("body img").count()).toBe(0);
  expect(complaints).toEqual([]);
});

it("counts failures on every page but no flood of strangers, and retries, dismisses and pages on a phone", async () => {
  const { telegram, model, ...install } = await createTelegramInstall({
    telegram: { ...CLOSED, allowFrom: ["1", "2", "3"] },
  });
  const phone = { viewport: { width: 390, height: 780 } };
  const { page, complaints, goTo, panel } = await openConsole((await install.gateway()).link, phone);
  const cards = panel("Unanswered messages").getByRole("article");
  const card = (name) => page.getByRole("article", { name, exact: true });
  const title = () => expect.poll(() => page.title());

  telegram.fail("sendMessage", { status: 403, description: "Forbidden: bot was blocked by the user" });
  telegram.dm(user(1, "Ana"), "ping");
  await title().toBe("(1) Chat · Chartroom");
  model.script = () => ({ status: 401 });
  for (const id of [2, 3]) telegram.dm(user(id), "and me");
  for (let id = 100; id < 130; id++) telegram.dm(user(id), "buy coins");
  await until(() => telegram.sent.length === 2 && telegram.unconfirmed() === 0);
  model.script = () => "at last";
  await goTo("Inbox");
  await title().toBe("(3) Inbox · Chartroom");
  await texts(page.getByRole("navigation", { name: "Pages" }).locator(".badge")).toEqual(["3"]);

  await texts(cards).toHaveLength(25);
  await page.getByRole("link", { name: "Older" }).click();
  await texts(cards).toHaveLength(8);
  expect(await page.locator("main").evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(0);
  await page.getByRole("link", { name: "waiting" }).click();
  await texts(cards.getByRole("heading")).toEqual(["User3", "User2", "Ana"]);

  await card("User3").getByRole("button", { name: "Retry" }).dblclick();
  await texts(card("User3").getByRole("status")).toEqual([expect.stringContaining("answered")]);
  await card("User2").getByRole("button", { name: "Dismiss" }).click();
  await title().toBe("(1) Inbox · Chartroom");
  await texts(card("Ana").locator("blockquote")).toEqual(["ping", "pong"]);
  await card("Ana").getByRole("button", { name: "Send again" }).click();
  await texts(card("Ana").getByRole("status")).toEqual([expect.stringContaining("answered")]);
  await title().toBe("Inbox · Chartroom");
  await texts(cards.getByRole("heading")).toEqual(["User3", "User2", "Ana"]);
  expect([1, 2, 3].map((id) => install.texts(id).filter((text) => /pong|at last/.test(text)))).toEqual([
    ["pong"],
    [],
    ["at last"],
  ]);
  expect(complaints).toEqual([]);
});
