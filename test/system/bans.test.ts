import { expect, it } from "vitest";
import { texts, useBrowser } from "../support/browser.ts";
import { user } from "../support/fake-telegram.ts";
import { createTelegramInstall, until } from "../support/process.ts";
import { createHold } from "../support/scripted-model.ts";
import { changeTelegram } from "./change-config.ts";

const openConsole = useBrowser();

const MAL = ["--channel", "telegram", "--sender", "1"];
const saying = (pattern) => [expect.stringMatching(pattern)];

async function startWithChat() {
  const install = await createTelegramInstall({ telegram: { dmPolicy: "open", allowFrom: ["*"], denyFrom: ["tg:9"] } });
  const gateway = await install.gateway();
  install.telegram.dm(user(1, "Mal"), "hello");
  await until(() => install.texts(1).length > 0);
  const fateOf = async (text) => (await install.json(["why", text]))[0]?.fate;
  return { install, gateway, becomes: (text, fate) => expect.poll(() => fateOf(text), { timeout: 30_000 }).toBe(fate) };
}

it("blocks, lists and unblocks from the command line, with and without a gateway, and through a backup", async () => {
  const { install, gateway, becomes } = await startWithChat();
  const said = async (...args) => (await install.run(args)).stdout;
  install.model.script = () => createHold().promise;
  install.telegram.dm(user(1, "Mal"), "think");
  await until(() => install.model.requests.length === 2);
  expect(await said("block", ...MAL, "--reason", "spam")).toBe("Blocked Mal (1) on telegram. They are not told.\n");
  expect(await said("why", "think")).toMatch(
    /stopped.*blocked on telegram.*chartroom unblock --channel telegram --sender 1/s,
  );
  expect(await said("blocks")).toMatch(
    /\ntelegram +\(all\) +1 +Mal .* spam\ntelegram +\(all\) +tg:9 +channels.telegram.denyFrom\n$/,
  );

  install.telegram.dm(user(2), "ponder");
  await until(() => install.model.requests.length === 3);
  await install.run(["backup", "saved"]);
  await gateway.kill();
  expect(await said("unblock", ...MAL)).toBe("Unblocked Mal (1) on telegram.\n");
  await install.run(["restore", "saved", "--force"]);
  await install.run(["block", "--channel", "Telegram", "--sender", "tg:2"]);
  expect((await install.json(["blocks"])).blocks).toMatchObject([{ senderId: "2" }, { senderId: "1", reason: "spam" }]);
  for (const typed of [["@mal"], ["1", "--reason", "x".repeat(501)]]) {
    const { code, stderr } = await install.run(["block", "--channel", "telegram", "--sender", ...typed]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^chartroom: .*(?:such as "123456789"|500 characters)/)]);
  }
  const listed = await install.run(["unblock", "--channel", "telegram", "--sender", "9"]);
  expect([listed.code, listed.stderr]).toEqual([
    1,
    expect.stringContaining("still banned by `channels.telegram.denyFrom`"),
  ]);

  await install.gateway();
  install.telegram.dm(user(1, "Mal"), "again");
  await becomes("again", "refused");
  await becomes("ponder", "stopped");
  expect([install.model.requests.length, install.texts(1), install.texts(2)]).toEqual([3, ["pong"], []]);
});

it("blocks from a session's message and from the list in the console, and unblocks", async () => {
  const { install, gateway, becomes } = await startWithChat();
  const { page, complaints, goTo, panel, button } = await openConsole(gateway.link);
  await goTo("Sessions");
  await page.getByRole("link", { name: /Mal/ }).click();
  await panel("Message fates").getByText("hello").click();
  await button("Block sender").click();
  await texts(panel("Message fates").getByRole("status")).toEqual(saying(/^Blocked .Mal. \(1\) on telegram/));
  install.telegram.dm(user(1, "Mal"), "again");
  await becomes("again", "refused");

  await goTo("Channels");
  const list = panel("Blocked people");
  const form = list.getByRole("form");
  await form.getByLabel("Sender ID").fill("*");
  await button("Block").click();
  await texts(form.getByRole("alert")).toEqual(saying(/exact ID/));
  await form.getByLabel("Sender ID").fill("5");
  await form.getByLabel("Reason").fill("<b>ads</b>");
  await form.getByLabel("Reason").press("Enter");
  await texts(form.getByRole("status")).toEqual(saying(/^Blocked 5 on telegram.*no recent message/));
  await texts(list.locator(".name, blockquote")).toEqual(["5", "<b>ads</b>", "Mal", "tg:9"]);
  expect(await list.getByRole("button", { name: "Unblock" }).count()).toBe(2);

  await changeTelegram(install, gateway, { denyFrom: ["5"] });
  const unblock = async (name) => {
    const card = list.getByRole("article", { name }).first();
    await card.getByRole("button", { name: "Unblock" }).click();
    return card.getByRole("status");
  };
  await texts(await unblock("5")).toEqual(saying(/^Unblocked 5.*still banned by channels.telegram.denyFrom/));
  await texts(await unblock("Mal")).toEqual(saying(/^Unblocked .Mal/));
  install.telegram.dm(user(1, "Mal"), "back");
  await becomes("back", "answered");
  const api = await fetch(`${gateway.url}/api/blocks`, { headers: { authorization: `Bearer ${gateway.token}` } });
  expect(await api.json()).toMatchObject({ blocks: [], denyFrom: [{ senderId: "5", accountId: null }] });
  expect(complaints).toEqual([]);
});
