import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { ModelError } from "../../src/agent/models/model.ts";
import { texts, useBrowser } from "../support/browser.ts";
import { OPEN } from "../support/harness.ts";
import { createHold } from "../support/scripted-model.ts";
import { serveConsole } from "../support/served-console.ts";

const openConsole = useBrowser();
const hasFocus = (locator) => locator.evaluate((node) => node === document.activeElement);
const bubble = (page, text) => page.locator(".said").filter({ has: page.getByText(text, { exact: true }) });

it("marks what Cancel, Stop and /new take out of the queue, also after a reload", async () => {
  const h = await serveConsole({ messages: { queue: { mode: "followup" } } });
  h.model.script = ({ signal }) => once(signal, "abort").then(() => signal.throwIfAborted());
  const { page, say, box, button, state } = await openConsole(h.link);
  const queue = async (text) => (await say(text), button("Cancel").waitFor());

  await say("first");
  await queue("by Cancel");
  await button("Cancel").press("Enter");
  await button("Cancel").waitFor({ state: "detached" });
  expect(await hasFocus(box)).toBe(true);
  await queue("by Stop");
  await button("Stop").click();
  await button("Cancel").waitFor({ state: "detached" });
  await say("second");
  await texts(state).toEqual(["running"]);
  await queue("by /new");
  await say("/new");

  const cancelled = ["by Cancel", "by Stop", "by /new"].map((text) => `${text}\n\nCancelled: the model never got it`);
  await texts(page.locator('[data-cancelled="true"]')).toEqual(cancelled);
  await page.reload();
  await texts(page.locator('[data-cancelled="true"]')).toEqual(cancelled);
  await texts(page.locator(".said > p")).toEqual(["first", "by Cancel", "by Stop", "second", "by /new", "/new"]);
});

it("shows commands, labels, the queue and long dropped messages behind 50 newer ones", async () => {
  const h = await serveConsole({
    channels: { test: { ...OPEN, dmPolicy: "allowlist", allowFrom: ["1"] } },
    messages: { queue: { mode: "followup", cap: 1, drop: "summarize", debounceMs: 0 } },
  });
  const long = `${"long ".repeat(200)}end`;
  const { page, say, panel, button, complaints } = await openConsole(h.link);
  await say("please explain what /status shows");
  await texts(page.locator(".answer")).toEqual(["re: please explain what shows"]);
  await say("/help");
  await bubble(page, "/help").waitFor();
  const first = h.model.hold();
  for (const text of ["running", long, "queued"]) await h.dm(text);
  await bubble(page, long).waitFor();
  const flood = Array.from({ length: 60 }, (_, n) => `refused ${n}`);
  for (const text of flood) await h.dm(text, { from: text });

  const expectAll = async (...last) => {
    await texts(page.getByRole("log").locator(".said > p")).toEqual([
      "please explain what /status shows",
      "/help",
      "running",
      long,
      ...flood,
      ...last,
    ]);
    await texts(bubble(page, long).locator("[data-fate]")).toEqual([expect.stringMatching(/^Dropped/)]);
    await texts(page.locator('[data-fate="refused"]')).toHaveLength(60);
  };
  await expectAll();
  await page.reload();
  await expectAll();
  await texts(panel("Queue").locator("li bdi")).toEqual(["running", "queued"]);

  // The fate of a message that is no longer among the newest still arrives.
  h.model.queue("NO_REPLY");
  first.release("done");
  await texts(bubble(page, "queued").locator("[data-fate]")).toEqual([expect.stringMatching(/^No reply/)]);
  await expectAll("queued");
  await button("Older").press("Enter");
  await texts(panel("Message fates").locator("summary bdi").last()).toEqual(["please explain what /status shows"]);
  expect(await hasFocus(button("Older"))).toBe(true);
  expect(complaints).toEqual([]);
});

it("holds back all but the newest 500 messages of a flood, until it is asked for more", async () => {
  const h = await serveConsole();
  await h.inRoom("before the flood", { mention: true });
  await expect.poll(() => h.channel.texts()).toHaveLength(1);
  const chatter = (count) => Promise.all(Array.from({ length: count }, (_, n) => h.inRoom(`chatter ${n}`)));
  await chatter(31);
  // The transcript is cut by time.
  await sleep(2);
  await chatter(500);
  const { page, button, transcript } = await openConsole(h.link);
  await page.evaluate(() => location.assign("#/sessions?key=agent:main:test:group:room"));
  await button("Show earlier messages").waitFor();
  await texts(transcript).toHaveLength(500);
  await button("Show earlier messages").click();
  await texts(transcript).toHaveLength(533);
  expect(await transcript.first().innerText()).toBe("before the flood");
  expect(await page.getByText("Show earlier messages").count()).toBe(0);
});

it("shows a model's error and the next try, and then the failure once", async () => {
  const h = await serveConsole();
  const lastTry = createHold();
  h.model.queue(() => Promise.reject(new ModelError("overloaded", "Too <b>busy</b>")), lastTry.promise);
  const { page, say, panel } = await openConsole(h.link);
  const retrying = page.locator(".retrying p");
  await say("hello");
  await texts(retrying).toEqual(["The model call failed: Too <b>busy</b>", "Trying again…"]);
  lastTry.fail(new ModelError("rate_limit", "Slow down", 50_000));
  await texts(retrying).toEqual(["The model call failed: Slow down", expect.stringMatching(/^Next try in \d+ s\.$/)]);
  await page.reload();
  await texts(retrying).toEqual([expect.stringContaining("rate limit"), expect.stringMatching(/^Next try/)]);
  expect(await page.getByText("Working…").count()).toBe(0);

  h.model.script = () => Promise.reject(new ModelError("billing", "No credit"));
  await say("/new");
  await texts(retrying).toEqual([]);
  await say("again");
  const items = page.getByRole("log").locator("> *:visible");
  await texts(items.last()).toEqual([expect.stringMatching(/^Failed: .*No credit.*\n+What the sender was told$/)]);
  expect((await items.allInnerTexts()).at(-2)).toBe("again");
  await panel("Chat").getByText("What the sender was told").click();
  await texts(page.locator(".failure .markdown")).toEqual([expect.stringContaining("out of credit")]);
});

it("draws reference links and task lists, and copies code", async () => {
  const h = await serveConsole();
  h.model.queue(`See [the docs][1].

- [x] done *well*
- [ ] open
- \\[ ] escaped

\`\`\`sh
echo "<b>"
\`\`\`

[1]: https://example.invalid/docs
[spare]: https://example.invalid/spare

[status]: done

[bad]: javascript:alert(1)`);
  const { page, say, button, complaints } = await openConsole(h.link, {
    permissions: ["clipboard-read", "clipboard-write"],
  });
  await say("hello");
  const answer = page.getByRole("log").locator(".answer");
  await texts(answer.locator("p")).toEqual([
    "See the docs.",
    "[spare]: https://example.invalid/spare",
    "[status]: done",
    "[bad]: javascript:alert(1)",
  ]);
  expect(await answer.getByRole("link", { name: "the docs" }).getAttribute("href")).toBe(
    "https://example.invalid/docs",
  );
  await texts(answer.getByRole("listitem")).toEqual(["done well", "open", "[ ] escaped"]);
  expect(await answer.getByRole("checkbox").evaluateAll((all) => all.map(({ checked }) => checked))).toEqual([
    true,
    false,
  ]);

  const clipboard = () => page.evaluate(() => navigator.clipboard.readText());
  await button("Copy").click();
  await button("Copied").waitFor();
  expect(await clipboard()).toBe('echo "<b>"');
  // As on a page that is served over plain HTTP.
  await page.evaluate(async () => {
    await navigator.clipboard.writeText("");
    navigator.clipboard.writeText = undefined;
  });
  await answer.getByRole("button").click();
  await expect.poll(clipboard).toContain('echo "<b>"');
  expect(complaints).toEqual([]);
});
