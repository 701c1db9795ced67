import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { texts, useBrowser } from "../support/browser.ts";
import { createHold, newText } from "../support/fake-model.ts";
import { user } from "../support/fake-telegram.ts";
import { createTelegramInstall, until } from "../support/process.ts";
import { changeTelegram } from "./change-config.ts";

const openConsole = useBrowser();
const echo = (body) => `re: ${newText(body)}`;

async function openInbox(config) {
  const install = await createTelegramInstall(config, echo);
  const gateway = await install.gateway();
  const { page, goTo, panel } = await openConsole(gateway.link);
  await goTo("Inbox");
  const card = (text) => panel("Unanswered messages").getByRole("article").filter({ hasText: text });
  const advice = (text) => texts(card(text).locator(".advice"));
  const answers = (id, text) => until(() => install.texts(id).some((sent) => sent.includes(text)));
  return { ...install, gateway, page, panel, advice, answers };
}

it("gives advice on a full queue that works, whichever setting is the cause", async () => {
  const { telegram, model, gateway, advice, answers, ...install } = await openInbox({
    messages: { queue: { mode: "collect", cap: 1, drop: "new" } },
  });
  /** Two messages come during a run. */
  async function crowd(name) {
    const [hold, asked] = [createHold(), model.requests.length];
    model.script = () => hold.promise;
    telegram.dm(user(7), "go");
    await until(() => model.requests.length > asked);
    for (const word of ["first", "second"]) telegram.dm(user(7), `${name} ${word}`);
    await until(() => telegram.unconfirmed() === 0);
    model.script = echo;
    hold.release("done");
    await answers(7, `${name} first`);
  }
  async function say(command) {
    const told = install.texts(7).length;
    telegram.dm(user(7), command);
    await until(() => install.texts(7).length > told);
  }

  await crowd("a");
  await advice("a second").toEqual(["Raise messages.queue.cap."]);
  const config = JSON.parse(readFileSync(install.configFile, "utf8"));
  install.writeConfig({ ...config, messages: { queue: { ...config.messages.queue, cap: 5 } } });
  await until(() => gateway.stderr.includes("the new config is in force"));
  await crowd("b");
  await answers(7, "b second");

  await say("/queue cap:1");
  await crowd("c");
  await advice("c second").toEqual([expect.stringMatching(/^Say \/queue reset in that chat/)]);
  await say("/queue reset");
  await crowd("d");
  await answers(7, "d second");
});

it("gives advice on strangers that works, with direct messages disabled and with three requests waiting", async () => {
  const { telegram, gateway, panel, advice, answers, ...install } = await openInbox({
    telegram: { dmPolicy: "disabled" },
  });
  const request = (name) => panel("Pairing requests").getByRole("article", { name });
  telegram.dm(user(7), "while disabled");
  await advice("while disabled").toEqual([
    expect.stringContaining('to "allowlist" and add "7" to channels.telegram.allowFrom'),
  ]);
  await changeTelegram(install, gateway, { dmPolicy: "allowlist", allowFrom: ["7"] });
  telegram.dm(user(7), "and now");
  await answers(7, "and now");

  await changeTelegram(install, gateway, { dmPolicy: "pairing" });
  for (const id of [1, 2, 3]) telegram.dm(user(id), "hi");
  await answers(3, "Pairing code");
  telegram.dm(user(4), "the fourth");
  await advice("the fourth").toEqual([
    expect.stringMatching(/^They have no code yet. Approve or reject one.*write again/),
  ]);
  await request("User1").getByRole("button", { name: "Reject" }).click();
  await texts(request("User1").getByRole("status")).toEqual([expect.stringContaining("Rejected")]);
  telegram.dm(user(4), "again");
  await request("User4").getByRole("button", { name: "Approve" }).click();
  await texts(request("User4").getByRole("status")).toEqual([expect.stringContaining("Approved")]);
  telegram.dm(user(4), "at last");
  await answers(4, "at last");
});
