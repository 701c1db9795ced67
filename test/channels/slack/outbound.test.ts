import { describe, expect, it } from "vitest";
import { slack } from "../../../channels/slack/definition.ts";
import { toMrkdwn } from "../../../channels/slack/mrkdwn.ts";
import { parseMarkdown } from "../../../src/outbound/text/markdown.ts";
import { ANA, GENERAL } from "../../support/peers/slack.ts";
import { failureOf, plain, setUp, signal } from "./harness.ts";

const to = `channel:${GENERAL}`;
const letter = (fields) => ({ to, content: plain("hi"), idempotencyKey: "key", signal, ...fields });

describe("sending to Slack", () => {
  it("lets neither a message nor an edit notify anyone", async () => {
    const { api, adapter } = await setUp();
    const content = plain("<!channel> <@U1> @here");
    const { messageId } = await adapter.send(letter({ content }));
    await adapter.edit({ to, messageId, content, signal });
    const quiet = { text: "&lt;!channel&gt; &lt;@U1&gt; @here", parse: "none", link_names: "false" };
    expect(api.sent).toMatchObject([{ ...quiet, edit: quiet }]);
  });

  it("has markers read only in a text with styles", async () => {
    const { api, adapter } = await setUp();
    for (const content of [plain("*.ts and *.js"), parseMarkdown("**b**")]) await adapter.send(letter({ content }));
    expect(api.sent.map(({ mrkdwn }) => mrkdwn)).toEqual(["false", "true"]);
  });

  it.each([
    [{}, undefined],
    [{ replyTo: "2.2" }, "2.2"],
    [{ threadId: "1.1", replyTo: "2.2" }, "1.1"],
    [{ replyTo: "the last one" }, undefined],
  ])("puts %j in the thread %s", async (fields, thread) => {
    const { api, adapter } = await setUp();
    await adapter.send(letter(fields));
    expect(api.sent.map((entry) => entry.thread_ts)).toEqual([thread]);
  });

  it("opens a direct chat once, and deletes there, also what is gone already", async () => {
    const { api, adapter } = await setUp();
    const request = letter({ to: `user:${ANA}` });
    const sent = await adapter.send(request);
    await adapter.delete({ ...request, ...sent });
    await adapter.delete({ ...request, ...sent });
    expect(api.sent).toMatchObject([{ channel: "D0ANA", deleted: true }]);
    expect(api.callsOf("conversations.open")).toHaveLength(1);
  });

  it("uploads a file into a thread", async () => {
    const { api, adapter } = await setUp();
    await adapter.send(
      letter({ threadId: "1.1", media: { kind: "image", mimeType: "image/png", data: btoa("pixels") } }),
    );
    expect(api.sent).toMatchObject([
      { channel: GENERAL, thread_ts: "1.1", text: "hi", name: "image.png", file: Buffer.from("pixels") },
    ]);
  });

  it.each([
    [{ answer: { error: "not_in_channel" } }, "permanent", "Invite the app"],
    [{ answer: { error: "missing_scope", needed: "chat:write" } }, "permanent", "Add the scope chat:write"],
    [{ answer: { error: "token_revoked" } }, "auth", "Check botToken"],
    [{ answer: { error: "internal_error" } }, "transient", "internal_error"],
    [{ status: 503 }, "transient", "503"],
    [{ status: 429 }, "transient", "chat.postMessage"],
  ])("explains %j after one request", async (fault, failure, words) => {
    const { api, adapter } = await setUp();
    api.fail("chat.postMessage", fault);
    expect(await failureOf(adapter.send(letter()))).toMatchObject({ failure, message: expect.stringContaining(words) });
    expect(api.callsOf("chat.postMessage")).toHaveLength(1);
  });

  it("gives a request up when its signal aborts", async () => {
    const { api, adapter } = await setUp();
    const controller = new AbortController();
    api.fail("chat.postMessage", { until: new Promise(() => {}) });
    const failing = failureOf(adapter.send(letter({ signal: controller.signal })));
    await expect.poll(() => api.callsOf("chat.postMessage")).toHaveLength(1);
    controller.abort();
    expect((await failing).failure).toBe("transient");
  });
});

describe("Slack's mrkdwn", () => {
  it.each([
    ["**a *b*** ~~c~~ `d<e`", "*a _b_* ~c~ `d&lt;e`"],
    ["# Title **x**\n\n- one", "*Title x*\n\n• one"],
    ["> a & b\n> c", "> a &amp; b\n> c"],
    ["[a > b](https://example.org/?x=1&y=2)", "<https://example.org/?x=1&amp;y=2|a &gt; b>"],
    ["<https://example.org>", "<https://example.org>"],
    ["[x](!everyone)", "[x](!everyone)"],
    ["```js\n<!here>\n```", "```\n&lt;!here&gt;\n```"],
    ["````\n```\n````", "```\n`\u200b`\u200b`\n```"],
  ])("for %j is %j", (markdown, written) => {
    const chunk = parseMarkdown(markdown);
    expect([toMrkdwn(chunk), slack.measure(chunk)]).toEqual([written, written.length]);
  });
});

describe("a Slack target", () => {
  it.each([
    ["C012AB", "channel:C012AB"],
    ["channel:cabc", "channel:CABC"],
    ["<#C1|ops>", "channel:C1"],
    ["user:u1", "user:U1"],
    ["<@W1>", "user:W1"],
  ])("%s is %s", (typed, target) => expect(slack.parseTarget(typed)).toEqual({ to: target }));

  it.each(["#general", "general", "user:ana"])("%s is refused with advice", (typed) => {
    expect(() => slack.parseTarget(typed)).toThrow("and not a name");
  });
});
