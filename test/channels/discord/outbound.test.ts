import { Agent, getGlobalDispatcher, setGlobalDispatcher } from "undici";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { UnansweredError } from "../../../channels/contract.ts";
import { discord } from "../../../channels/discord/definition.ts";
import { toMarkdown } from "../../../channels/discord/markdown.ts";
import { parseMarkdown } from "../../../src/outbound/text/markdown.ts";
import { ANA, GENERAL, THREAD } from "../../support/peers/discord.ts";
import { failureOf, plain, setUp, signal } from "./harness.ts";

const SEND = /^POST .*\/messages$/;
const to = `channel:${GENERAL}`;
const letter = (fields) => ({
  to,
  content: plain("hi"),
  idempotencyKey: crypto.randomUUID(),
  signal: new AbortController().signal,
  ...fields,
});

describe("sending to Discord", () => {
  it("lets neither a message nor an edit ping anyone", async () => {
    const { api, adapter } = await setUp();
    const content = plain("@everyone <@&1>");
    const { messageId } = await adapter.send(letter({ content }));
    await adapter.edit({ to, messageId, content, signal });
    const quiet = { content: "@everyone <@&1>", allowed_mentions: { parse: [], replied_user: false } };
    expect(api.sent).toMatchObject([{ ...quiet, edit: quiet }]);
  });

  it("makes one message when the answer is lost and the send repeated", async () => {
    const { api, adapter } = await setUp();
    const request = letter();
    api.fail(SEND, { dropsAnswer: true });
    expect(await failureOf(adapter.send(request))).toBeInstanceOf(UnansweredError);
    expect(await adapter.send(request)).toEqual({ messageId: api.sent[0].message.id });
    await adapter.send(letter());
    expect(api.sent).toHaveLength(2);
  });

  it("reaches a thread, and opens a direct chat once", async () => {
    const { api, adapter } = await setUp();
    for (const place of [{ threadId: THREAD }, { to: `user:${ANA.id}` }, { to: `user:${ANA.id}` }])
      await adapter.send(letter(place));
    await adapter.typing({ to, threadId: THREAD, signal });
    const direct = `POST /channels/${api.directChat(ANA.id).id}/messages`;
    expect(api.calls.map(({ line }) => line)).toEqual([
      `POST /channels/${THREAD}/messages`,
      "POST /users/@me/channels",
      direct,
      direct,
      `POST /channels/${THREAD}/typing`,
    ]);
  });

  it("refers to the answered message, unless its ID cannot be one", async () => {
    const { api, adapter } = await setUp();
    for (const replyTo of ["77", "the last one"]) await adapter.send(letter({ replyTo }));
    expect(api.sent.map((entry) => entry.message_reference)).toEqual([
      { message_id: "77", fail_if_not_exists: false },
      undefined,
    ]);
  });

  it("puts nothing but an ID into a path", async () => {
    const { api, adapter } = await setUp();
    await expect(adapter.send(letter({ threadId: "1/../2" }))).rejects.toThrow("is not a Discord ID");
    expect(api.calls).toEqual([]);
  });

  it("uploads a file, named after its type if need be", async () => {
    const { api, adapter } = await setUp();
    await adapter.send(
      letter({ content: plain(""), media: { kind: "image", mimeType: "image/png", data: btoa("pixels") } }),
    );
    const [{ file }] = api.sent;
    expect([file.name, file.type, await file.text()]).toEqual(["image.png", "image/png", "pixels"]);
  });

  it("uploads a file when the newer undici was loaded first, as it is beside Slack", async () => {
    const before = getGlobalDispatcher();
    setGlobalDispatcher(new Agent());
    onTestFinished(() => setGlobalDispatcher(before));
    const { api, adapter } = await setUp();
    await adapter.send(letter({ media: { kind: "image", mimeType: "image/png", data: btoa("pixels") } }));
    expect(await api.sent[0].file.text()).toBe("pixels");
  });

  it("says how large a file is and what the limit is, when Discord finds it too large", async () => {
    const { api, adapter } = await setUp({ uploadLimit: 2 ** 17 });
    const data = Buffer.alloc(2 ** 19).toString("base64");
    const upload = () => failureOf(adapter.send(letter({ media: { kind: "document", fileName: "a.zip", data } })));
    const refusal = { failure: "permanent", message: expect.stringMatching(/a\.zip has 0\.5 MiB.*20 MiB/) };
    expect(await upload()).toMatchObject(refusal);
    api.fail(SEND, { status: 413 });
    expect(await upload()).toMatchObject(refusal);
  });

  it("deletes a message, also if it is gone already", async () => {
    const { api, adapter } = await setUp();
    const request = { to, signal, ...(await adapter.send(letter())) };
    await adapter.delete(request);
    await adapter.delete(request);
    expect(api.sent[0].deleted).toBe(true);
  });

  it.each([
    [{ status: 403, body: { code: 50_013, message: "Missing Permissions" } }, "permanent", "Give the bot's role"],
    [{ status: 401, body: { code: 0, message: "401: Unauthorized" } }, "auth", "Developer Portal"],
    [{ status: 503 }, "transient", "503"],
  ])("explains %j after one request, and can send again", async (fault, failure, words) => {
    const { api, adapter } = await setUp();
    api.fail(SEND, fault);
    expect(await failureOf(adapter.send(letter()))).toMatchObject({ failure, message: expect.stringContaining(words) });
    await adapter.send(letter());
    expect([api.calls.length, api.sent.length]).toEqual([2, 1]);
  });

  it("asks for a wait, and makes no request, while a bucket is empty", async () => {
    const { api, adapter } = await setUp();
    api.fail(SEND, {
      status: 200,
      body: { id: "1" },
      headers: { "x-ratelimit-limit": "5", "x-ratelimit-remaining": "0", "x-ratelimit-reset-after": "600" },
    });
    await adapter.send(letter());
    expect((await failureOf(adapter.send(letter()))).retryAfterMs).toBeGreaterThan(500_000);
    expect(api.calls).toHaveLength(1);

    // Otherwise the wait would grow by as much as the clock was set back.
    const now = Date.now;
    const setBack = vi.spyOn(Date, "now").mockImplementation(() => now() - 3_600_000);
    await adapter.send(letter()).finally(() => setBack.mockRestore());
    expect(api.calls).toHaveLength(2);
  });
});

describe("Discord's Markdown", () => {
  it.each([
    ["**a *b*** ~~c~~ `d_e`", "**a *b*** ~~c~~ `d_e`"],
    ["# Title **x**\n\n- one\n- two", "**Title x**\n\n• one\n• two"],
    ["**two\nlines**", "**two**\n**lines**"],
    ["> a\n> b", "> a\n> b"],
    ["snake_case, 2 \\* 3, a || b, ~1, C:\\\\x", "snake\\_case, 2 \\* 3, a \\|\\| b, ~1, C:\\\\x"],
    ["\\# a\n\\> b\n\\- c - d > e", "\\# a\n\\> b\n\\- c - d > e"],
    ["https://example.org/a_b_c <:big_grin:5>", "https://example.org/a_b_c <:big_grin:5>"],
    ["[**docs**](https://example.org/a_b)", "[**docs**](<https://example.org/a_b>)"],
    ["[https://a.example](https://b.example)", "https://a.example (<https://b.example>)"],
    ["[call](tel:123) <ana@example.org>", "call (tel:123) ana@example.org"],
    ["\\[a](b)", "[a\\](b)"],
    ["`` a`b ``", "`` a`b ``"],
    ["````md\n```js\n*x*\n```\n````", "```md\n`\u200b`\u200b`js\n*x*\n`\u200b`\u200b`\n```"],
  ])("for %j is %j", (markdown, written) => {
    const chunk = parseMarkdown(markdown);
    expect([toMarkdown(chunk), discord.measure(chunk)]).toEqual([written, written.length]);
  });
});

describe("a Discord target", () => {
  it.each([
    ["40", "channel:40"],
    [" Channel:40", "channel:40"],
    ["<#40>", "channel:40"],
    ["user:7", "user:7"],
    ["<@!7>", "user:7"],
  ])("%s is %s", (typed, target) => expect(discord.parseTarget(typed)).toEqual({ to: target }));

  it.each(["#general", "user:", "channel:4/5"])("%s is refused with advice", (typed) => {
    expect(() => discord.parseTarget(typed)).toThrow("use channel:<id>, user:<id> or <@id>");
  });
});
