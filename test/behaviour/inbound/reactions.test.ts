import { describe, expect, it } from "vitest";
import { OPEN, startGateway } from "../../support/harness.ts";
import { createTestChannel } from "../../support/test-channel.ts";
import { about, context, story } from "./support.ts";

const start = (config, traits = { reacts: true }) =>
  startGateway(config, { channels: [createTestChannel("test", { traits })] });
const on = (h, { id }) => h.channel.reactions.get(id)?.join("") ?? "";
const reacting = (args) => ({ calls: [{ name: "message", args: { action: "react", ...args } }] });
const toolResult = (h) => h.transcript().findLast(({ role }) => role === "toolResult").content[0].text;

describe("the acknowledgement", () => {
  const ALWAYS_ON = { ...OPEN, groups: { "*": {}, lively: { requireMention: false } } };

  it.each([
    [{}, {}, ["", "", "", ""]],
    [{ ackReaction: "👍" }, {}, ["", "👍", "", ""]],
    [{ ackReactionScope: "group-mentions" }, {}, ["", "👀", "", ""]],
    [{ ackReactionScope: "group-all" }, {}, ["", "👀", "👀", ""]],
    [{ ackReactionScope: "direct" }, {}, ["👀", "", "", ""]],
    [{ ackReactionScope: "all" }, { ackReaction: "🦊" }, ["🦊", "🦊", "🦊", ""]],
    [{ ackReactionScope: "all" }, { ackReaction: "" }, ["", "", "", ""]],
    [{ ackReaction: "👍", ackReactionScope: "off" }, {}, ["", "", "", ""]],
    [{}, { ackReaction: { emoji: "👍", group: "never" } }, ["👍", "", "", ""]],
  ])("with %j and %j goes on a DM, a mention, an always-on message and chatter: %j", async (messages, own, emoji) => {
    const h = await start({ messages, channels: { test: { ...ALWAYS_ON, ...own } } });
    const sent = [
      await h.dm("a"),
      await h.inRoom("b", { mention: true }),
      await h.inRoom("c", { room: "lively" }),
      await h.inRoom("d"),
    ];
    expect(sent.map((message) => on(h, message))).toEqual(emoji);
  });

  it("is not given to a stranger, a redelivery or a muted chat, and neither is a read receipt to the first two", async () => {
    const h = await start(
      {
        messages: { ackReactionScope: "all" },
        session: { sendPolicy: { rules: [{ action: "deny", match: { chatType: "group" } }] } },
        channels: { test: { ...OPEN, dmPolicy: "allowlist", allowFrom: ["1"] } },
      },
      { reacts: true, readReceipts: { byDefault: true } },
    );
    await h.dm("hi", { from: "2" });
    await h.receive(await h.dm("hi"));
    await h.inRoom("hi", { mention: true });
    const extras = h.channel.calls.filter(({ call }) => call === "react" || call === "markRead");
    expect(extras.map(({ call, to }) => `${call} ${to}`)).toEqual(["markRead 1", "react 1", "markRead room"]);
  });

  it("is taken off after the answer, also by the next process, and leaves the model's own reaction", async () => {
    const h = await start({ messages: { ackReactionScope: "all", removeAckAfterReply: true } });
    h.model.hold();
    const first = await h.dm("one");
    expect(on(h, first)).toBe("👀");
    await h.restart();
    h.model.queue(reacting({ emoji: "👀" }));
    const second = await h.dm("two");
    expect([on(h, first), on(h, second)]).toEqual(["", "👀"]);
  });

  it("costs one warning and no reply where it is refused", async () => {
    const h = await start({ messages: { ackReactionScope: "all" } });
    h.channel.intercept = (call) => call === "react" && Promise.reject(new Error("missing_scope"));
    await h.dm("one");
    await h.dm("two");
    const warnings = h.logs.filter(({ level }) => level === "warn" || level === 40).map(({ msg }) => msg);
    expect([h.channel.texts(), warnings]).toEqual([["re: one", "re: two"], [expect.stringContaining("missing_scope")]]);
  });
});

describe("the message tool's react", () => {
  it("puts an emoji on the message that is being answered or on another, and takes it off", async () => {
    const h = await start();
    h.model.queue(reacting({ emoji: "👍", message: null, target: "" }), "NO_REPLY");
    const first = await h.dm("one");
    expect(on(h, first)).toBe("👍");
    h.model.queue(
      reacting({ emoji: "🎉", messageId: first.id }),
      reacting({ emoji: "👍", messageId: first.id, remove: true }),
    );
    await h.dm("two");
    expect(on(h, first)).toBe("🎉");
  });

  it.each([
    ["the channel cannot", {}, {}],
    ["the config forbids it", { actions: { reactions: false } }, { reacts: true }],
  ])("is not offered and does nothing where %s", async (_, own, traits) => {
    const h = await start({ channels: { test: { ...OPEN, ...own } } }, traits);
    h.model.queue(reacting({ emoji: "👍" }));
    const message = await h.dm("one");
    expect(h.model.requests[0].tools[0].inputSchema.properties.action.enum).toEqual(["send"]);
    expect([on(h, message), toolResult(h)]).toEqual(["", expect.stringContaining("cannot react")]);
  });

  it("tells the model why the platform refused", async () => {
    const h = await start();
    h.channel.intercept = (call) => call === "react" && Promise.reject(new Error("it takes only 👍"));
    h.model.queue(reacting({ emoji: "🦊" }));
    await h.dm("one");
    expect(toolResult(h)).toContain("it takes only 👍");
  });
});

describe("a person's reaction", () => {
  const react = (h, message, emoji, fields) => h.receive(about(message, "reaction", { emoji, ...fields }));

  it("to an answer starts no turn, and is context for that chat's next, once", async () => {
    const h = await start();
    h.model.script = () => "A joke.";
    const answer = { ...(await h.dm("joke")), id: h.channel.sent[0].messageId };
    await react(h, answer, "👎");
    await react(h, answer, "👎", { removed: true });
    await react(h, answer, "😂");
    await h.dm("hello", { from: "2" });
    expect([h.model.requests.length, context(h).at(-1)]).toEqual([2, "hello"]);
    await h.dm("another");
    expect(context(h).at(-1).match(/<.*>/g)).toEqual(['<reacted with 😂 to your message "A joke.">']);
    await h.dm("more");
    expect(context(h).at(-1)).toBe("more");
  });

  it.each([
    ["own", []],
    ["off", []],
    ["all", ["👍", "🎉"]],
    ["allowlist", ["🎉"]],
  ])("to somebody else's message is heard under %s as %j", async (reactionNotifications, heard) => {
    const h = await start({ channels: { test: { ...OPEN, reactionNotifications, reactionAllowlist: ["3"] } } });
    const said = await h.inRoom("lunch?");
    await react(h, said, "👍", { sender: { id: "2" } });
    await react(h, said, "🎉", { sender: { id: "3" } });
    await h.inRoom("who comes?", { mention: true });
    expect(context(h)[0].match(/\S+(?= to the message of .*"lunch\?">)/g) ?? []).toEqual(heard);
  });

  it("is one of a few that a room's history keeps, so that a crowd's do not push its words out", async () => {
    const h = await start({ messages: { groupChat: { historyLimit: 10 } } });
    const answer = { ...(await h.inRoom("hi", { mention: true })), id: "s1" };
    await h.inRoom("lunch?");
    for (let id = 10; id < 30; id++) await react(h, answer, "👍", { sender: { id: String(id) } });
    await h.inRoom("so?", { mention: true });
    expect(
      context(h)
        .at(-1)
        .match(/^\d+: \S+/gm),
    ).toEqual(["1: lunch?", "28: <reacted", "29: <reacted", "1: so?"]);
  });

  it("of a stranger is refused, and draws no pairing code", async () => {
    const h = await start({ channels: { test: { allowFrom: ["1"] } } });
    const answer = { ...(await h.dm("hi")), id: "s1" };
    await react(h, answer, "👍", { sender: { id: "2" }, peer: { kind: "direct", id: "2" } });
    expect([story(h, answer), h.channel.texts()]).toEqual([["refused: the sender is not paired"], ["re: hi"]]);
  });
});
