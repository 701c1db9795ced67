import { describe, expect, it } from "vitest";
import { lastPrompt } from "../../support/conversation.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { failing, heard } from "../../support/scripted-model.ts";
import { calling, createTool, sending } from "../../support/tools.ts";

const named = (name, more) => ({ agents: { entries: { main: { identity: { name }, ...more } } } });
const on = (channel, block, config, options) =>
  startGateway({ channels: { [channel]: { ...OPEN, ...block } }, ...config }, options);

async function runs(h, text, fields) {
  const before = h.model.requests.length;
  await h.inRoom(text, fields);
  return h.model.requests.length > before;
}

describe("the mention gate", () => {
  it.each([
    ["墨", "请墨看一下", true],
    ["Mo", "see the memo", false],
    ["Mo", "a moment", false],
    ["Mo", "MO, lunch?", true],
  ])("for an agent named %s, lets “%s” through: %s", async (name, text, expected) => {
    expect(await runs(await on("test", {}, named(name)), text)).toBe(expected);
  });

  it("keeps a photo without a mention from the model, and names it in the next turn", async () => {
    const h = await on("telegram");
    const photo = await h.inRoom("", { attachments: [{ kind: "image", ref: "p" }] });
    await h.advance(10_000);
    expect([h.model.requests, h.channel.calls]).toEqual([[], []]);
    expect(h.verdict(photo)).toMatchObject({ fate: "history", key: "channels.telegram.groups.room.requireMention" });
    await h.inRoom("what is that", { mention: true });
    expect(lastPrompt(h)).toEqual([expect.stringContaining("1: <image>\n")]);
  });

  it("uses an agent's usable patterns in place of the shared ones and its name", async () => {
    const h = await on(
      "test",
      {},
      {
        ...named("Jo", { groupChat: { mentionPatterns: ["(a+)+$", "[", "\\bmo\\b"] } }),
        messages: { groupChat: { mentionPatterns: ["bot"] } },
      },
    );
    for (const text of ["aaa", "[", "Jo", "bot", "hi Mo"]) await h.inRoom(text);
    expect(h.fates()).toEqual(["history", "history", "history", "history", "answered"]);
  });

  it("stands open where no mention can be detected", async () => {
    expect(await runs(await on("imessage"), "hello")).toBe(true);
    expect(await runs(await on("imessage", {}, named("Mo")), "hello")).toBe(false);
  });

  it.each(["replyToBot", "quotedBot", "threadParticipation"])("counts %s unless that is turned off", async (kind) => {
    const h = await on("slack", { accounts: { default: {}, alt: { implicitMentions: { [kind]: false } } } });
    const mentions = { [kind]: true };
    expect([await runs(h, "a", { mentions }), await runs(h, "b", { mentions, accountId: "alt" })]).toEqual([
      true,
      false,
    ]);
  });

  it("goes by the topic, then the room, then the wildcard", async () => {
    const groups = {
      "*": { requireMention: false },
      room: { requireMention: true, topics: { 7: { requireMention: false } } },
    };
    const h = await on("telegram", { groups });
    for (const place of [{ room: "other" }, {}, { threadId: "7" }, { threadId: "8" }]) await h.inRoom("hi", place);
    expect(h.fates()).toEqual(["answered", "history", "answered", "history"]);
  });

  it("lets a command through unmentioned, unless it is meant for someone else", async () => {
    const h = await on("test");
    await h.inRoom("/status", { mentions: { someoneElse: true } });
    await h.inRoom("/status");
    expect([h.fates(), h.channel.sent.length]).toEqual([["history", "answered"], 1]);
  });

  it.each([
    [{ allowFrom: ["+1555"] }, "history"],
    [{ allowFrom: ["+1555"], selfChatMode: false }, "answered"],
    [{ selfChatMode: true }, "history"],
  ])("on a person's own number, under %j, makes a native mention or quote %s", async (block, fate) => {
    const h = await on("whatsapp", block, named("Mo"));
    for (const mentions of [{ bot: true }, { quotedBot: true }]) await h.inRoom("hi", { mentions, selfId: "+1555" });
    await h.inRoom("hi Mo", { selfId: "+1555" });
    expect(h.fates()).toEqual([fate, fate, "answered"]);
  });
});

describe("a room event", () => {
  const listening = (channel = "telegram", inbound, options) =>
    on(
      channel,
      { groups: { "*": {}, room: { requireMention: false } } },
      { messages: { inbound, groupChat: { unmentionedInbound: "room_event" } } },
      options,
    );

  it("runs quietly as context, and its final is neither posted nor replayed", async () => {
    const h = await listening();
    h.model.queue("A private thought that is long enough to be taken for an answer. ".repeat(5), failing("auth"));
    await h.inRoom("nice day");
    await h.inRoom("is it not");
    await h.advance(10_000);
    expect([h.channel.calls, h.model.requests.length]).toEqual([[], 2]);
    expect(h.transcript("agent:main:telegram:group:room")[0]).toMatchObject({ role: "user", ambient: true });

    await h.inRoom("hello", { mention: true });
    expect(lastPrompt(h)[0]).toMatch(/not a request.*\n1: nice day$/);
    expect([lastPrompt(h).join().includes("private thought"), h.channel.sent.length]).toEqual([false, 1]);
  });

  it.each(["steer", "interrupt"])("waits for a run to end, also in %s mode", async (mode) => {
    const messages = { queue: { mode }, groupChat: { unmentionedInbound: "room_event" } };
    const h = await on("telegram", { groups: { "*": {}, room: { requireMention: false } } }, { messages });
    const hold = h.model.hold();
    const request = await h.inRoom("hello", { mention: true });
    const event = await h.inRoom("nice day");
    await h.advance(10_000);
    expect([h.fate(request), h.fate(event), h.model.requests.length]).toEqual(["running", "queued", 1]);
    hold.release("hi");
    await h.advance(10_000);
    expect([h.fate(request), h.fate(event), h.channel.texts()]).toEqual(["answered", "silent", ["hi"]]);
  });

  it("speaks through the message tool, and gives no directive", async () => {
    const h = await listening("telegram", undefined, { tools: [createTool("look")] });
    h.model.queue(calling("look"), sending("It is."), "done");
    const message = await h.inRoom("nice day /verbose on /status");
    expect([h.channel.calls, h.fate(message)]).toMatchObject([[{ call: "send", text: "It is." }], "answered"]);
  });

  it("is not what a command, a direct message, a gated message or another platform's message becomes", async () => {
    const h = await listening();
    await h.inRoom("/help");
    await h.dm("a");
    await h.inRoom("b", { room: "gated" });
    expect([h.fates(), heard(h.model)]).toEqual([["answered", "answered", "history"], ["a"]]);
    const signal = await listening("signal");
    expect(signal.fate(await signal.inRoom("c"))).toBe("answered");
  });

  it.each([
    [true, false],
    [false, true],
  ])("debounced with a mention (first: %s) is a request, and the newest message is answered", async (...mentions) => {
    const h = await listening("telegram", { debounceMs: 1000 });
    await h.inRoom("a", { mention: mentions[0] });
    await h.inRoom("b", { mention: mentions[1] });
    await h.advance(1000);
    expect([h.channel.texts(), h.fates()]).toEqual([["re: 1: a\nb"], ["merged", "answered"]]);
  });
});

describe("a mention that is debounced with later text", () => {
  const debounced = (options) => on("test", {}, { messages: { inbound: { debounceMs: 1000 } } }, options);

  it.each([false, true])("keeps its directives (the later text has a mention: %s)", async (mention) => {
    const h = await debounced({ tools: [createTool("look")] });
    h.model.queue(calling("look"), "done");
    await h.inRoom("check /verbose on", { mention: true });
    await h.inRoom("please", { mention });
    await h.advance(1000);
    expect(h.channel.texts()).toEqual([expect.stringContaining("look"), "done"]);
  });

  it("stays with the plugin that claimed it", async () => {
    const h = await debounced({
      owners: [{ id: "quiz", claims: () => true, reply: async ({ text }) => `quiz: ${text}` }],
    });
    await h.inRoom("a", { mention: true });
    await h.inRoom("b");
    await h.advance(1000);
    expect([h.channel.texts(), h.model.requests]).toEqual([["quiz: a\nb"], []]);
  });
});
