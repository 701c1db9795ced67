import { describe, expect, it } from "vitest";
import { OPEN, startGateway } from "../../support/harness.ts";
import { createScriptedModel, failing } from "../../support/scripted-model.ts";
import { createTestChannel } from "../../support/test-channel.ts";
import { sending } from "../../support/tools.ts";
import { mention, onChannel } from "./support.ts";

/** A channel that is sent Markdown as the model wrote it. */
const verbatim = () => ({ channels: [createTestChannel("test", { traits: { parsesMarkdown: false } })] });

async function answer(config, replies, options) {
  const h = await startGateway(config, options);
  h.model.queue(...replies);
  const message = await h.dm("go");
  return { h, message, texts: h.channel.texts(), sent: h.channel.sent };
}

describe("a prefix", () => {
  it("comes from the account, the channel or the messages block, and an empty one ends the search", async () => {
    const accounts = { own: { responsePrefix: "auto" }, plain: {}, none: { responsePrefix: "" } };
    const h = await startGateway({
      agents: { entries: { main: { identity: { name: "Mo" } } } },
      messages: { responsePrefix: "[all]" },
      channels: { test: { ...OPEN, responsePrefix: "[{modelFull}]", accounts }, other: OPEN },
    });
    h.model.script = () => "Hi";
    for (const accountId of Object.keys(accounts)) await h.dm("go", { accountId });
    await h.dm("go", { channel: "other" });
    expect(h.channel.texts()).toEqual(["[Mo] Hi", "[test/scripted] Hi", "Hi"]);
    expect(h.channels.other.texts()).toEqual(["[all] Hi"]);
  });

  it.each([
    ["the first chunk only", ["one two three four"], ["[bot] one", "two three", "four"]],
    ["once, if the model copied it", ["[bot] Hi"], ["[bot] Hi"]],
    ["a tool's send, whose copy as the final is dropped", [sending("Hi"), "Hi"], ["[bot] Hi"]],
    ["no silence", ["NO_REPLY"], []],
  ])("opens %s", async (_, replies, texts) => {
    expect((await answer(onChannel({ responsePrefix: "[bot]", textChunkLimit: 10 }), replies)).texts).toEqual(texts);
  });

  it.each(["```\nx\n```", "> x", "# x"])("has a line of its own before %j, parsed or not", async (reply) => {
    const config = onChannel({ responsePrefix: "[bot]" });
    expect((await answer(config, [reply])).texts).toEqual(["[bot]\nx"]);
    expect((await answer(config, [reply], verbatim())).texts).toEqual([`[bot]\n${reply}`]);
  });

  it.each([
    [true, "[medium] Hi"],
    [false, "[off] Hi"],
  ])("tells whether the model is asked to reason: %s", async (reasoning, text) => {
    const providers = { acme: { baseUrl: "http://127.0.0.1:1", models: [{ id: "m1", reasoning }] } };
    const config = { ...onChannel({ responsePrefix: "[{think}]" }, { model: "acme/m1" }), models: { providers } };
    const h = await startGateway(config, { runtime: undefined });
    h.gateway.setups.current.runtime.candidates("main")[0].call = h.model.call;
    h.model.queue("Hi");
    await h.dm("go");
    expect(h.channel.texts()).toEqual([text]);
  });

  it("names the model that answered, and is left off a notice that no model wrote", async () => {
    const models = [createScriptedModel(), createScriptedModel({ id: "spare" })];
    const { h } = await answer(onChannel({ responsePrefix: "[{model}]" }), [failing("auth")], { models });
    await h.dm("/verbose");
    expect(h.channel.texts()).toEqual(["[spare] re: go", expect.not.stringContaining("[")]);
  });
});

describe("a reference to the message being answered", () => {
  const referring = ({ sent, message }) => sent.map(({ replyTo }) => (replyTo === message.id ? "it" : replyTo));

  it.each([
    ["off", [undefined, undefined, undefined]],
    ["first", ["it", undefined, undefined]],
    ["all", ["it", "it", "it"]],
    ["batched", [undefined, undefined, undefined]],
  ])("under %s is on a tool's send and two chunks as %j", async (replyToMode, references) => {
    const turn = await answer(onChannel({ replyToMode, textChunkLimit: 5 }), [sending("wait"), "one two"]);
    expect(referring(turn)).toEqual(references);
  });

  it("under first is on the first of several blocks", async () => {
    const defaults = { blockStreamingDefault: "on", blockStreamingChunk: { minChars: 1 } };
    const turn = await answer(onChannel({ replyToMode: "first", textChunkLimit: 5 }, defaults), ["one\n\ntwo\n\nsix"]);
    expect(referring(turn)).toEqual(["it", undefined, undefined]);
  });

  it("under batched points to the last of several messages", async () => {
    const h = await startGateway({
      ...onChannel({ replyToMode: "batched" }),
      messages: { inbound: { debounceMs: 99 } },
    });
    await h.dm("a");
    const last = await h.dm("b");
    await h.advance(99);
    expect(h.channel.sent).toMatchObject([{ replyTo: last.id }]);
  });

  it("can be set by chat type, and the reply stays in its thread either way", async () => {
    const h = await startGateway(onChannel({ replyToMode: "all", replyToModeByChatType: { direct: "off" } }));
    await h.dm("a", { threadId: "t" });
    const inRoom = await mention(h, "b", { threadId: "u" });
    expect(h.channel.sent).toMatchObject([
      { threadId: "t", replyTo: undefined },
      { threadId: "u", replyTo: inRoom.id },
    ]);
  });

  it.each([
    ["test", "[[reply_to_current]] Hi", "it"],
    ["test", "Hi [[reply_to:42]]", "42"],
    ["slack", "[[reply_to_current]] Hi", undefined],
    ["signal", "Hi", "it"],
  ])("by default on %s, for %j, is %s", async (channel, reply, reference) => {
    const turn = await answer(onChannel({}, {}, channel), [reply]);
    expect([turn.texts, referring(turn)]).toEqual([["Hi"], [reference]]);
  });
});

describe("a long reply", () => {
  it("is cut at each blank line in the newline mode", async () => {
    const { texts } = await answer(onChannel({ streaming: { chunkMode: "newline" } }), ["a\nb\n\nc"]);
    expect(texts).toEqual(["a\nb", "c"]);
  });

  it("keeps a style across a cut", async () => {
    const { sent } = await answer(onChannel({ textChunkLimit: 9 }), ["**one two three**"]);
    expect(sent.map(({ content }) => content)).toEqual([
      { text: "one two", spans: [{ type: "bold", start: 0, end: 7 }] },
      { text: "three", spans: [{ type: "bold", start: 0, end: 5 }] },
    ]);
  });

  describe.each([false, true])("that is one code fence, with block streaming %s,", (enabled) => {
    const LIMIT = 100;
    const code = Array.from({ length: 20 }, (_, line) => `${"  ".repeat(line % 3)}call(${line}, "*");`).join("\n");
    const config = onChannel({ textChunkLimit: LIMIT, streaming: { block: { enabled } } });
    const inDeltas = (size) => [{ deltas: `\`\`\`js\n${code}\n\`\`\``.match(new RegExp(`[^]{1,${size}}`, "g")) }];

    it.each([1, 7, 1000])("in deltas of %i is balanced in every chunk and rejoins exactly", async (size) => {
      const { texts } = await answer(config, inDeltas(size), verbatim());
      expect(code.length).toBeGreaterThan(3 * LIMIT);
      expect(Math.max(...texts.map(({ length }) => length))).toBeLessThanOrEqual(LIMIT);
      expect(texts.map((text) => /^```js\n([^`]*)\n```$/.exec(text)[1]).join("\n")).toBe(code);
    });

    it("is code in every chunk where Markdown is parsed", async () => {
      const { texts, sent } = await answer(config, inDeltas(7));
      expect(texts.join("\n")).toBe(code);
      for (const { text, content } of sent)
        expect(content.spans).toEqual([{ type: "pre", language: "js", start: 0, end: text.length }]);
    });
  });

  it("of 1,000 CJK characters fits IRC's 512 bytes a line as relayed, and rejoins exactly", async () => {
    const relayed = (text) => Buffer.byteLength(`:bot!bot@${"h".repeat(63)} PRIVMSG 1 :${text}\r\n`);
    const irc = createTestChannel("irc", { traits: { textLimit: { default: 512, max: 512 } } });
    irc.definition.measure = ({ text }) => relayed(text);
    const reply = "文字と한글𠮷".repeat(167);
    const { texts } = await answer(onChannel({}, {}, "irc"), [reply], { channels: [irc] });
    expect(Math.max(...texts.map(relayed))).toBeLessThanOrEqual(512);
    expect([texts.join(""), texts.length, texts.every((text) => text.isWellFormed())]).toEqual([reply, 8, true]);
  });
});

it.each([
  [undefined, { text: "||a|| b", spans: [] }],
  [["spoiler"], { text: "a b", spans: [{ type: "spoiler", start: 0, end: 1 }] }],
])("a channel whose styles are %j meets no other", async (styles, content) => {
  const channels = [createTestChannel("test", { traits: { styles } })];
  const { sent } = await answer({}, ["||a|| <u>b</u>"], { channels });
  expect(sent).toMatchObject([{ content }]);
});
