import { describe, expect, it } from "vitest";
import { startGateway } from "../../support/harness.ts";
import { failing } from "../../support/scripted-model.ts";
import { calling, createTool } from "../../support/tools.ts";
import { AMBIENT, AUDIO, BY_TOOL, mention, MUTED, onScreen } from "./support.ts";

const DISALLOW = { agents: { defaults: { silentReply: { group: "disallow" } } } };
const GENERIC = "Something went wrong while I was answering. Please ask again, or send /new to start afresh.";

describe("NO_REPLY", () => {
  it.each([
    [" no_reply. ", []],
    ['"NO_REPLY"', []],
    ['{"action":"NO_REPLY"}', []],
    ["Saved. NO_REPLY", ["Saved."]],
    ["What NO_REPLY means", ["What NO_REPLY means"]],
  ])("in %j leaves %j, in a direct chat and where silence is disallowed", async (final, texts) => {
    const h = await startGateway(DISALLOW);
    h.model.script = () => final;
    await h.dm("hello");
    await mention(h);
    const fate = texts.length > 0 ? "answered" : "silent";
    expect([h.channel.texts("1"), h.channel.texts("room"), h.fates()]).toEqual([texts, texts, [fate, fate]]);
  });

  it("lets a tool's file through", async () => {
    const h = await startGateway({}, { tools: [createTool("speak", { output: { media: [AUDIO] } })] });
    h.model.queue(calling("speak"), "NO_REPLY");
    await h.dm("say it");
    expect([onScreen(h.channel), h.channel.texts(), h.fates()]).toEqual([["audio"], [""], ["answered"]]);
  });

  it.each([
    [{}, true],
    [BY_TOOL, false],
    [DISALLOW, false],
    [{ ...DISALLOW, surfaces: { test: { silentReply: { group: "allow" } } } }, true],
  ])("is never offered in a direct chat, and under %j in a room: %s", async (config, inRoom) => {
    const h = await startGateway(config);
    await h.dm("hello");
    await mention(h);
    expect(h.model.requests.map(({ system }) => system.includes("NO_REPLY"))).toEqual([false, inRoom]);
  });
});

describe("an empty final", () => {
  const EMPTY = expect.stringContaining("empty answer");

  it.each([
    [{}, [EMPTY], ["failed", "failed"]],
    [DISALLOW, [EMPTY], ["failed", "failed"]],
    [BY_TOOL, [], ["silent", "silent"]],
  ])("under %j, in a direct chat and a room, posts %j and counts as %j", async (config, texts, fates) => {
    const h = await startGateway(config);
    h.model.script = () => "";
    await h.dm("hello");
    await mention(h);
    expect([h.channel.texts("1"), h.channel.texts("room"), h.fates()]).toEqual([texts, texts, fates]);
  });

  it("is asked for once more, with a prompt that is not kept", async () => {
    const h = await startGateway();
    h.model.queue("", "Sorry, here it is.");
    expect(h.fate(await mention(h))).toBe("answered");
    await mention(h);
    expect(h.channel.texts()[0]).toBe("Sorry, here it is.");
    expect(h.model.requests.map(({ messages }) => JSON.stringify(messages).includes("was empty"))).toEqual([
      false,
      true,
      false,
    ]);
  });

  it("is silence where nobody addressed the bot", async () => {
    const h = await startGateway({ channels: AMBIENT.channels });
    h.model.script = () => "";
    expect([h.fate(await h.inRoom("chatter")), h.model.requests.length, h.channel.texts()]).toEqual(["silent", 1, []]);
  });
});

describe("a failed run", () => {
  async function failEverywhere(failure, config, text = "hello") {
    const h = await startGateway({
      commands: { allowFrom: { "*": ["1"] } },
      agents: { defaults: { outageWaitSeconds: 0 } },
      ...config,
    });
    h.model.script = failure === "a bug" ? () => Promise.reject(new TypeError(failure)) : failing(failure);
    await h.dm(text);
    await mention(h, text);
    await h.advance(600_000);
    return { direct: h.channel.texts("1"), room: h.channel.texts("room"), fates: h.fates() };
  }

  it.each([
    ["a bug", GENERIC],
    ["transient", GENERIC],
  ])("(%s) is told to a direct chat, and not to a room", async (failure, text) => {
    expect(await failEverywhere(failure)).toEqual({ direct: [text], room: [], fates: ["failed", "failed"] });
  });

  it.each([
    ["rate_limit", /rate limit.*wait/],
    ["overloaded", /overloaded.*try again/],
    ["auth", /credentials for test .*API key/],
    ["billing", /test account is out of credit/],
    ["model_not_found", /not available from test/],
    ["invalid", /refused that request.*another way/],
    ["refusal", /declined.*another way/],
  ])("(%s) gives its advice anywhere, once, and under message_tool too", async (failure, advice) => {
    const { direct, room } = await failEverywhere(failure, BY_TOOL);
    expect([direct, room]).toEqual([[expect.stringMatching(advice)], direct]);
    expect(direct[0]).not.toContain("raw");
  });

  it.each([
    ["on", false],
    ["full", true],
  ])("under /verbose %s shows the provider's words in a direct chat: %s; in a room never", async (level, shown) => {
    const { direct, room } = await failEverywhere("auth", {}, `/verbose ${level} hello`);
    expect([...direct, ...room].map((text) => text.includes("the raw auth detail"))).toEqual([shown, false]);
  });

  it("says nothing where the send policy denies it", async () => {
    expect(await failEverywhere("auth", MUTED)).toMatchObject({ direct: [], room: [] });
  });

  it("says nothing after a room event", async () => {
    const h = await startGateway(AMBIENT);
    h.model.queue(failing("auth"));
    expect([h.fate(await h.inRoom("chatter")), h.channel.calls]).toEqual(["failed", []]);
  });

  it("says that it took too long", async () => {
    const h = await startGateway({ agents: { defaults: { timeoutSeconds: 5 } } });
    h.model.hold();
    await h.dm("hello");
    await h.advance(5000);
    expect(h.channel.texts()).toEqual([expect.stringContaining("took too long")]);
  });
});
