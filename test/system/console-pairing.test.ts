import { expect, it } from "vitest";
import { texts, useBrowser } from "../support/browser.ts";
import { user } from "../support/fake-telegram.ts";
import { createTelegramInstall, until } from "../support/process.ts";
import { changeTelegram } from "./change-config.ts";

const openConsole = useBrowser();

const NAMES = ["Ana", "Raj", "Kim"];
const saying = (pattern) => [expect.stringMatching(pattern)];

/** A gateway at which three strangers wait. */
async function startWithRequests() {
  const install = await createTelegramInstall({ telegram: { dmPolicy: "pairing" } });
  const gateway = await install.gateway();
  for (const [index, name] of NAMES.entries()) {
    install.telegram.dm(user(index + 1, name), "let me in");
    await until(() => install.texts(index + 1).length > 0);
  }
  const codeOf = (id) => /\b[A-Z2-9]{8}\b/.exec(install.texts(id).at(-1))[0];
  const lists = async () => {
    const headers = { authorization: `Bearer ${gateway.token}` };
    const found = await (await fetch(`${gateway.url}/api/pairing`, { headers })).json();
    return ["waiting", "approved", "rejected"].map((list) => found[list].map(({ senderName }) => senderName));
  };
  return { install, gateway, codeOf, lists };
}

async function openInbox(gateway) {
  const opened = await openConsole(gateway.link);
  await opened.goTo("Inbox");
  const card = (name, region = "Pairing requests") => opened.panel(region).getByRole("article", { name });
  const press = (name, label, region) => card(name, region).getByRole("button", { name: label, exact: true }).click();
  return { ...opened, card, press };
}

it("approves one person for a double click, and undoes, rejects and revokes", async () => {
  const { install, gateway, lists } = await startWithRequests();
  const { page, complaints, goTo, panel, card, press } = await openInbox(gateway);
  await expect.poll(() => page.title()).toBe("(3) Inbox · Chartroom");

  // A double click, and a third click on the same spot once the request has left the list.
  const { x, y } = await card("Ana").getByRole("button", { name: "Approve" }).boundingBox();
  await page.mouse.dblclick(x + 10, y + 10);
  await texts(card("Ana").getByRole("status")).toEqual(saying(/Approved .Ana. \(1\).*now one\. They have been told/));
  await expect.poll(() => page.title()).toBe("(2) Inbox · Chartroom");
  await page.mouse.click(x + 10, y + 10);
  await press("Raj", "Reject");
  await texts(card("Raj").getByRole("status")).toEqual(saying(/Rejected .Raj. \(2\)/));
  expect(await lists()).toEqual([["Kim"], ["Ana"], ["Raj"]]);

  await press("Ana", "Undo");
  await texts(card("Ana").getByRole("status")).toEqual(saying(/no longer approved.*no longer an owner/));
  await press("Kim", "Approve");
  await texts(card("Kim").getByRole("status")).toEqual(saying(/now one/));
  await texts(panel("Pairing requests").getByRole("heading", { level: 3 })).toEqual(NAMES);

  await goTo("Channels");
  await texts(panel("Paired people").locator(".name, .pill")).toEqual(["Raj", "rejected", "Kim", "owner"]);
  await press("Kim", "Revoke", "Paired people");
  await texts(card("Kim", "Paired people").getByRole("status")).toEqual(saying(/next person that you approve/));
  install.telegram.dm(user(3, "Kim"), "still there?");
  await expect.poll(lists).toEqual([["Kim"], [], ["Raj"]]);
  expect(complaints).toEqual([]);
});

it("says in the console when an approval's notice is refused, when it lets nobody in, and when it fails", async () => {
  const { install, gateway, codeOf } = await startWithRequests();
  const { card, press } = await openInbox(gateway);
  install.telegram.fail("sendMessage", { status: 403, description: "Forbidden: bot was blocked by the user" });
  await press("Ana", "Approve");
  await texts(card("Ana").locator(".warning")).toEqual(saying(/could not be told: .*bot was blocked/));

  await changeTelegram(install, gateway, { dmPolicy: "disabled" });
  await press("Raj", "Approve");
  await texts(card("Raj").locator(".warning")).toEqual(saying(/still refused: direct messages are disabled.*dmPolicy/));
  expect(install.texts(2)).toHaveLength(1);

  const { code, stdout } = await install.run(["pairing", "approve", "telegram", codeOf(3)]);
  expect([code, stdout]).toEqual([0, ...saying(/^Approved Kim \(3\).*still refused.*channels.telegram.dmPolicy/)]);
  await install.run(["pairing", "revoke", "telegram", "2"]);
  await press("Raj", "Undo");
  await texts(card("Raj").getByRole("alert")).toEqual(saying(/"2" is not approved/));
});

it("rejects, revokes and lists from the command line, also with no gateway", async () => {
  const { install, gateway, codeOf } = await startWithRequests();
  const [ana, raj] = [codeOf(1), codeOf(2)];
  const pairing = async (verb, ...args) => (await install.run(["pairing", verb, "telegram", ...args])).stdout;
  install.telegram.fail("sendMessage", { status: 403, description: "Forbidden: bot was blocked by the user" });
  expect(await pairing("approve", ana, "--notify")).toMatch(/could not be told: .*bot was blocked/);
  await gateway.kill("SIGTERM");

  expect(await pairing("reject", raj)).toMatch(/^Rejected Raj \(2\)/);
  const [waiting, approved, rejected] = await Promise.all(
    [["--json"], ["--approved"], ["--rejected"]].map((flags) => pairing("list", ...flags)),
  );
  expect(JSON.parse(waiting)).toEqual([
    { code: codeOf(3), senderId: "3", senderName: "Kim", accountId: "default", expiresAt: expect.any(Number) },
  ]);
  expect([approved, rejected]).toEqual([...saying(/\n1 +Ana +default .* yes\n$/), ...saying(`\n${raj} +2 +Raj`)]);
  expect(await pairing("revoke", "1")).toMatch(/no longer approved.*no longer an owner/);
});
