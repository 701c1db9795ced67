import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { PHONE, texts, useBrowser } from "../support/browser.ts";
import { createHold, newText } from "../support/fake-model.ts";
import { createInstall, createTelegramInstall, until } from "../support/process.ts";

const openConsole = useBrowser();
const echo = (body) => `re: ${newText(body)}`;
/** What Chromium itself logs about a gateway that is down, or a secret that is refused. */
const isExpected = (complaint) => /ERR_CONNECTION_(REFUSED|RESET)|status of 401|^WebSocket connection/.test(complaint);

it("logs in, chats, steers a run, carries on after a restart and steps back through the journal", async () => {
  const { model, ...install } = await createTelegramInstall({}, echo);
  const gateway = await install.gateway();
  const { page, complaints, say, state, lit, transcript, panel, button } = await openConsole(gateway.url);

  const secret = page.getByLabel("token or password");
  await secret.fill("a guess");
  await secret.press("Enter");
  await texts(page.getByRole("alert")).toEqual(["That was not accepted."]);
  await secret.fill(gateway.token);
  await secret.press("Enter");
  await lit().toEqual(["idle"]);

  const hold = createHold();
  model.script = () => hold.promise;
  await say("one");
  await lit().toContain("active.input.running");
  await until(() => model.requests.length === 1);
  await say("two");
  await lit().toContain("active.input.steering");
  await texts(panel("Queue").getByRole("listitem")).toEqual(["one\nin the run", "two\nwaits to steer"]);
  await texts(panel("Message fates").locator("summary .key")).toEqual(["messages.queue.mode"]);
  await texts(panel("Timers").locator("code")).toEqual(["run"]);

  await gateway.kill();
  await page.getByText("Reconnecting").waitFor();
  await say("three");
  await page.getByText("Sending…").waitFor();
  model.script = echo;
  await install.gateway(new URL(gateway.url).port);
  await texts(transcript.last()).toEqual([expect.stringMatching(/^re: [^]*three$/)]);
  await lit().toEqual(["idle"]);
  await texts(page.locator(".said > p")).toEqual(["one", "two", "three"]);
  const shown = await transcript.allInnerTexts();
  await page.reload();
  await texts(transcript).toEqual(shown);

  await button("Step back").click();
  await lit().toContain("active.step.callingModel");
  const slider = page.getByRole("slider", { name: "Journal" });
  await slider.press("Home");
  await lit().toEqual(["awaitingSlot"]);
  await slider.press("ArrowRight");
  await texts(state).toEqual(["running"]);
  await slider.press("ArrowRight");
  await lit().toContain("active.input.steering");
  expect(await page.locator(".label.taken").allTextContents()).toContainEqual(expect.stringContaining("hasSteers"));
  await texts(panel("Message fates").locator("summary .pill")).toEqual(["queued", "running"]);
  await button("Go live").click();
  await lit().toEqual(["idle"]);
  expect(complaints.filter((complaint) => !isExpected(complaint))).toEqual([]);
});

it("lets a newcomer steer the demo from the printed link, and stop it", async () => {
  const gateway = await createInstall().gateway();
  const { page, complaints, say, state, button } = await openConsole(gateway.link);
  await page.getByText("it is not an AI").waitFor();
  expect(page.url()).not.toContain(gateway.token);

  await say("hello");
  await texts(page.locator(".draft")).toEqual([expect.stringContaining("This is the demo")]);
  await say("and another thing");
  await texts(state).toEqual(["steering"]);
  await button("Stop").click();
  await texts(page.locator("summary .pill")).toEqual(["stopped", "stopped"]);
  await texts(state).toEqual(["idle"]);
  await texts(page.locator(".said > p, .draft")).toEqual(["hello", "and another thing"]);
  expect(complaints).toEqual([]);
});

it("keeps each agent's conversation apart, and what was typed into it", async () => {
  const agents = { defaults: { model: "fake/echo" }, entries: { home: {}, work: { name: "Work" } } };
  const gateway = await (await createTelegramInstall({ agents }, echo)).gateway();
  const { page, say, box, transcript } = await openConsole(gateway.link);
  await say("at home");
  await texts(transcript).toEqual(["at home", "re: at home"]);
  await box.fill("half a thou");

  await page.getByLabel("Agent").selectOption("Work");
  await page.getByText("agent:work:main").waitFor();
  await say("at work");
  await texts(transcript).toEqual(["at work", "re: at work"]);
  await page.goBack();
  await texts(transcript).toEqual(["at home", "re: at home"]);
  expect(await box.inputValue()).toBe("half a thou");
});

it("asks again when the token has changed, and then sends what was waiting", async () => {
  const install = await createTelegramInstall({}, echo);
  const first = await install.gateway();
  const { page, say, lit, transcript } = await openConsole(first.link);
  await lit().toEqual(["idle"]);
  await first.kill();
  await say("still there?");
  rmSync(join(install.stateDir, "gateway.token"));
  const second = await install.gateway(new URL(first.url).port);

  await page.getByText("no longer accepts your login").waitFor();
  expect(await transcript.count()).toBe(0);
  await page.getByLabel("token or password").fill(second.token);
  await page.keyboard.press("Enter");
  await texts(transcript).toEqual(["still there?", "re: still there?"]);
});

it("goes back through a long transcript and journal without losing its place", async () => {
  const install = await createTelegramInstall({}, echo);
  const gateway = await install.gateway();
  const lines = Array.from({ length: 70 }, (_, n) => `line ${n}`);
  await install.run(["chat"], `${lines.join("\n")}\n`);
  const { page, transcript, button, panel, state } = await openConsole(gateway.link);
  await texts(transcript).toHaveLength(100);

  await button("Show earlier messages").scrollIntoViewIfNeeded();
  const top = async () => (await page.getByRole("log").getByText("line 20", { exact: true }).boundingBox()).y;
  const before = await top();
  await button("Show earlier messages").click();
  await texts(transcript).toEqual(lines.flatMap((line) => [line, `re: ${line}`]));
  expect(Math.abs((await top()) - before)).toBeLessThan(2);

  const slider = page.getByRole("slider", { name: "Journal" });
  await slider.press("Home");
  await button("Step back").click();
  await expect.poll(() => slider.getAttribute("max")).toBe("209");
  await slider.press("Home");
  await texts(state).toEqual(["awaitingSlot"]);
  await button("Older").click();
  await texts(panel("Queue").getByRole("listitem")).toEqual([expect.stringContaining("in the run")]);
  await texts(panel("Message fates").locator("summary bdi").last()).toEqual(["line 0"]);
});

it("stays where the reader has scrolled to, though the page is drawn again before the scroll event", async () => {
  const install = await createTelegramInstall({}, echo);
  const gateway = await install.gateway();
  await install.run(["chat"], `${Array.from({ length: 20 }, (_, n) => `line ${n}`).join("\n")}\n`);
  const { box, transcript } = await openConsole(gateway.link);
  await texts(transcript).toHaveLength(40);
  const [from, to] = await box.evaluate(async (field) => {
    const pane = document.querySelector('[role="log"]').closest(".scroll");
    const twoFrames = () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    await twoFrames();
    const end = pane.scrollTop;
    pane.scrollTop = 0;
    field.value = "x";
    field.dispatchEvent(new Event("input", { bubbles: true }));
    await twoFrames();
    return [end, pane.scrollTop];
  });
  expect([from > 500, to < 100]).toEqual([true, true]);
});

it("shows a reply that goes through the message tool", async () => {
  const send = { toolCalls: [{ name: "message", args: { action: "send", message: "*Sent*" } }] };
  const script = ({ messages }) => (messages.at(-1).role === "tool" ? "NO_REPLY" : send);
  const install = await createTelegramInstall({ messages: { visibleReplies: "message_tool" } }, script);
  const { page, say, transcript } = await openConsole((await install.gateway()).link);
  await say("hello");
  await texts(page.locator("summary .pill")).toEqual(["answered"]);
  expect(await transcript.allInnerTexts()).toEqual(["hello", "Sent"]);
});

it("fits a phone, one pane at a time", async () => {
  const gateway = await (await createTelegramInstall({}, echo)).gateway();
  const phone = { ...PHONE, viewport: { width: 360, height: 700 } };
  const { page, box, button, goTo, panel, transcript } = await openConsole(gateway.link, phone);
  await box.fill("w".repeat(200));
  await button("Send to model").tap();
  await texts(transcript).toHaveLength(2);
  await button("Chart").tap();
  expect([await panel("Statechart").isVisible(), await box.isVisible()]).toEqual([true, false]);

  for (const name of ["Sessions", "Channels", "Machines", "Chat"]) {
    await goTo(name);
    await expect.poll(() => page.title()).toContain(name);
    await texts(page.locator(".loading")).toEqual([]);
    const tooWide = (all) => all.filter((node) => node.scrollWidth > node.clientWidth).map((node) => node.className);
    expect(await page.locator("html, nav, main, .panel, .scroll").evaluateAll(tooWide), name).toEqual([]);
  }
});
