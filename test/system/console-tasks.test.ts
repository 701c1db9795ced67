import { expect, it } from "vitest";
import { texts, useBrowser } from "../support/browser.ts";
import { newText } from "../support/fake-model.ts";
import { user } from "../support/fake-telegram.ts";
import { createTelegramInstall, until } from "../support/process.ts";

const openConsole = useBrowser();

const MARKUP = "<img src=x onerror=alert(1)>";
const PHONE = { viewport: { width: 390, height: 780 }, hasTouch: true, isMobile: true };
const [ana, raj] = [user(7, "Ana"), user(8, "Raj")];
const OPEN = { dmPolicy: "open", allowFrom: ["*"] };
const press = (card, name) => card.getByRole("button", { name, exact: true }).click();

it("approves one call at a double click and denies another with a reason, through a restart", async () => {
  const call = (text) => ({ toolCalls: [{ name: "message", args: { action: "send", message: text } }] });
  const script = (body) => (body.messages.at(-1).role === "tool" ? `re: ${newText(body)}` : call(newText(body)));
  const { telegram, ...install } = await createTelegramInstall({ tools: { ask: ["message"] } }, script);
  const gateway = await install.gateway();
  const { page, complaints, goTo, panel } = await openConsole(gateway.link);
  telegram.dm(ana, MARKUP);
  await expect.poll(() => page.title()).toBe("(1) Chat · Chartroom");
  telegram.dm(raj, "two");
  await goTo("Inbox");
  const cards = panel("Approvals").getByRole("article");
  await texts(cards.getByLabel("Arguments")).toEqual(
    [MARKUP, "two"].map((message) => JSON.stringify({ action: "send", message }, null, 2)),
  );
  expect([await page.locator("body img").count(), complaints]).toEqual([0, []]);

  await cards.last().getByLabel("a reason, for the model").fill("not today");
  await gateway.kill();
  await install.gateway(new URL(gateway.url).port);
  await page.getByText("does not answer").waitFor({ state: "hidden" });
  await cards.first().getByRole("button", { name: "Approve" }).dblclick();
  await texts(cards.first().getByRole("status")).toEqual(["Approved message for Ana (telegram:7), this once."]);
  await expect.poll(() => page.title()).toBe("(1) Inbox · Chartroom");
  await press(cards.last(), "Deny");
  await until(() => install.texts(8).at(-1).includes("not today"));
  expect(install.texts(7)).toContain(MARKUP);
  expect(await install.json(["approvals", "list", "--all"])).toMatchObject([
    { status: "approved", answeredBy: "the operator (console)" },
    { status: "denied" },
  ]);
  await cards.last().getByTitle("Open its session").click();
  await texts(page.locator(".authorship")).toEqual(["Not sent"]);
});

it("edits a draft on a phone, and says so if somebody else was first", async () => {
  const { telegram, ...install } = await createTelegramInstall(
    { telegram: { ...OPEN, reviewReplies: true } },
    () => "A refund",
  );
  const { page, complaints, goTo, panel, transcript } = await openConsole((await install.gateway()).link, PHONE);
  await goTo("Inbox");
  await panel("Approvals, drafts and handoffs").waitFor();
  for (const person of [ana, raj]) telegram.dm(person, "my order?");
  const card = (name) => page.getByRole("article", { name });
  await card("Raj").getByLabel("Goes to Raj (telegram:8)").fill("Too late");
  await card("Ana").getByLabel("Goes to Ana (telegram:7)").fill("A voucher");
  const { id } = (await install.json(["drafts", "list"])).find(({ to }) => to.startsWith("Raj"));
  await install.run(["drafts", "discard", id]);
  await press(card("Raj"), "Send as edited");
  await texts(card("Raj").getByRole("alert")).toEqual([expect.stringContaining("already answered: discarded")]);
  expect(await page.locator("main").evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(0);

  await card("Ana").getByTitle("Open its session").click();
  await texts(page.locator(".authorship")).toEqual(["Not sent yet: it waits for review"]);
  await press(card("Ana"), "Send as edited");
  await texts(transcript).toEqual(["my order?", "A voucher"]);
  await texts(page.locator(".authorship")).toEqual(["Sent as edited by the operator (console)"]);
  await until(() => install.texts(7).length > 0);
  expect([install.texts(7), install.texts(8), complaints]).toEqual([["A voucher"], [], []]);
});

it("answers a handoff, hands it back and takes it over again, with a box for each reader", async () => {
  const handoff = { toolCalls: [{ name: "handoff", args: { reason: MARKUP } }] };
  const script = (body) => (newText(body) === "a human" ? handoff : "the model");
  const { telegram, model, ...install } = await createTelegramInstall({ tools: { alsoAllow: ["handoff"] } }, script);
  const { page, complaints, goTo, button, say, transcript } = await openConsole((await install.gateway()).link);
  const title = () => expect.poll(() => page.title());
  await goTo("Inbox");
  telegram.dm(ana, "a human");
  const card = page.getByRole("article", { name: "Ana (telegram:7)" }).last();
  const toAna = card.getByLabel("Goes to Ana (telegram:7), and not to the model");
  await card.getByText(`The model's reason: ${MARKUP}`).waitFor();
  await title().toBe("(1) Inbox · Chartroom");
  await toAna.fill("I am here");
  await press(card, "Send to them");
  await title().toBe("Inbox · Chartroom");
  telegram.dm(ana, "good");
  await title().toBe("(1) Inbox · Chartroom");
  await texts(card.getByRole("listitem").locator("p")).toEqual(["a human", "I am here", "good"]);
  await press(card, "Hand back");
  await title().toBe("Inbox · Chartroom");

  await card.getByTitle("Open its session").click();
  await button("Take over").click();
  await button("Take over").waitFor({ state: "hidden" });
  await toAna.fill("for Ana");
  await toAna.press("Control+Enter");
  await until(() => install.texts(7).includes("for Ana"));
  await say("for the model");
  await texts(transcript).toEqual(["a human", "I am here", "good", "for Ana", "for the model", "the model"]);
  expect(install.texts(7).slice(1)).toEqual(["I am here", "for Ana"]);
  expect([model.requests.length, complaints]).toEqual([2, []]);
});
