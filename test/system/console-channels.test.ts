import { expect, it, onTestFinished } from "vitest";
import { texts, useBrowser } from "../support/browser.ts";
import { user } from "../support/fake-telegram.ts";
import { startIrc } from "../support/peers/irc.ts";
import { createTelegramInstall, until } from "../support/process.ts";
import { installWith } from "./channels/install.ts";

const openConsole = useBrowser();

const NAME = `<img src=x onerror=alert(1)>`;
const TEXT = `</p><script>alert(2)</script><b style="color:red">**not bold**</b>`;
const ANSWER = `<think>${NAME}</think>**Bold** ${TEXT.replaceAll("*", "")}

[run](javascript:alert(3)) [open](https://example.invalid/) ![pixel](https://example.invalid/p.png)

1. first

| a | b |
| - | -: |
| 1 | 2 |

\`\`\`html
${NAME}
\`\`\``;

it("approves a stranger, and shows what they and the model write as text", async () => {
  const script = ({ messages }) =>
    messages.at(-1).role === "tool" ? ANSWER : { toolCalls: [{ name: "lookup", args: { query: NAME } }] };
  const {
    telegram,
    texts: sentTo,
    ...install
  } = await createTelegramInstall({ telegram: { dmPolicy: "pairing" } }, script);
  const { page, complaints, goTo, panel, button } = await openConsole((await install.gateway()).link);
  const stranger = { ...user(7), first_name: NAME };

  await goTo("Channels");
  await texts(panel("Channel health").locator(".pill")).toEqual(["connected", "connected"]);
  await goTo("Inbox");
  telegram.dm(stranger, "let me in");
  await texts(panel("Pairing requests").locator(".name")).toEqual([NAME]);
  await button("Approve").click();
  await texts(panel("Pairing requests").getByRole("status")).toEqual([
    expect.stringMatching(
      /^Approved .<img src=x onerror=alert\(1\)>. \(7\) on telegram.*no owner, so they are now one/,
    ),
  ]);
  expect(await page.locator("body img").count()).toBe(0);
  await until(() => sentTo(7).some((text) => text.includes("approved")));

  await goTo("Sessions");
  await page.getByText("No sessions yet").waitFor();
  telegram.dm(stranger, TEXT);
  await page.getByRole("link", { name: NAME }).click();
  const log = page.getByRole("log");
  await texts(log.locator(".answer strong")).toEqual(["Bold"]);
  await texts(log.locator(".said > p")).toEqual(["let me in", TEXT]);
  await texts(log.locator(".said bdi")).toEqual([NAME, NAME]);
  await texts(log.locator(".answer")).toEqual([expect.stringMatching(/<script>alert\(2\)[^]*\[run\]\(javascript:/)]);
  await texts(log.locator(".answer pre")).toEqual([`${NAME}\n`]);
  expect(await log.getByRole("link").evaluateAll((all) => all.map(({ href }) => href))).toEqual([
    "https://example.invalid/",
    "https://example.invalid/p.png",
  ]);
  expect(await log.getByRole("cell", { name: "2" }).evaluate((cell) => cell.style.textAlign)).toBe("right");
  expect(await log.getByRole("list").evaluate((list) => list.start)).toBe(1);

  await texts(log.locator("details")).toEqual(["Called lookup", "lookup failed", "Reasoning"]);
  await log.getByText("Reasoning").click();
  await texts(log.locator("details[open] pre")).toEqual([NAME]);
  await texts(panel("Message fates").locator("summary .key")).toContain("channels.telegram.dmPolicy");
  expect(await page.locator("body").locator("img, script, b").count()).toBe(0);
  expect(complaints).toEqual([]);
});

it("shows the router, a delivery and a connection as they move", async () => {
  const { telegram, ...install } = await createTelegramInstall();
  const { page, complaints, goTo, lit } = await openConsole((await install.gateway()).link);
  await goTo("Machines");
  await lit().toContain("serving.open");

  await page.getByRole("link", { name: "Delivery" }).click();
  await page.getByText("Nothing is being sent").waitFor();
  telegram.fail("sendMessage", { hang: "before" });
  telegram.dm(user(7), "ping");
  await lit().toContain("outbox.sending");

  await page.getByRole("link", { name: "Connection" }).click();
  await page.getByRole("link", { name: "telegram/default" }).click();
  await lit().toContain("up.connected");
  telegram.fail("getUpdates", { status: 401 });
  telegram.expirePoll();
  await lit().toEqual(expect.arrayContaining([expect.stringMatching(/refused$/)]));
  await goTo("Channels");
  await texts(page.locator(".badge")).toEqual(["1"]);
  expect(complaints).toEqual([]);
});

it("shows a channel's warning as text, for as long as it holds", async () => {
  const irc = await startIrc();
  onTestFinished(irc.close);
  irc.closedRooms["#<b>team</b>"] = 473;
  const install = await installWith({ irc: { ...irc.settings, channels: ["#<b>team</b>"] } });
  const { goTo, panel } = await openConsole((await install.gateway()).link);
  await goTo("Channels");
  const warnings = panel("Channel health").locator(".warning");
  await texts(warnings).toEqual([expect.stringMatching(/^Warning: Could not join #<b>team<\/b> \(473/)]);
  irc.closedRooms = {};
  irc.write(":ana!u@h INVITE bot #<b>team</b>");
  await texts(warnings).toEqual([]);
});
