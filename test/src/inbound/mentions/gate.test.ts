import { describe, expect, test } from "vitest";
import { traitsOf } from "../../../../channels/registry.ts";
import { gateMention } from "../../../../src/inbound/mentions/gate.ts";
import { historyLimit } from "../../../../src/routing/history-limits.ts";
import { configOf } from "../../../support/config.ts";
import { dm, inRoom } from "../../../support/messages.ts";

const agents = { entries: { main: { identity: { name: "Mo" } }, jo: { identity: { name: "Jo" } } } };
const say = (text, fields) => inRoom("g", "1", text, fields);
const alwaysOn = { groups: { "*": { requireMention: false } } };

function gate(message, settings = {}, { config = {}, ...facts } = {}) {
  const whole = configOf({ agents, ...config, channels: { ...config.channels, [message.channel]: settings } });
  return gateMention(whole, traitsOf(message.channel), message, {
    agentId: "main",
    agentIds: ["main"],
    isControlCommand: false,
    ...facts,
  });
}
const outcome = (...args) => gate(...args).outcome;

describe("the mention gate", () => {
  test.each(["telegram", "whatsapp", "discord", "googlechat", "imessage", "slack", "irc", "signal"])(
    "a room on %s needs a mention by default",
    (channel) => {
      expect(gate(say("hello", { channel }))).toMatchObject({
        outcome: "history",
        mentioned: false,
        key: expect.stringMatching(/requireMention$/),
      });
      expect(gate(say("hello mo", { channel }))).toMatchObject({ outcome: "request", mentioned: true });
    },
  );

  test("direct messages and native mentions pass", () => {
    expect(outcome(dm("1", "hello"))).toBe("request");
    expect(outcome(say("hello", { mentions: { bot: true } }))).toBe("request");
  });

  test("a photo without a mention starts nothing", () => {
    expect(outcome(say("", { attachments: [{ kind: "image", ref: "p" }] }))).toBe("history");
  });

  test("a name in a quote or in wrapped history is no mention", () => {
    expect(outcome(say("Ana: mo?\nRaj: hi", { BodyForCommands: "hi", ReplyToBody: "mo" }))).toBe("history");
  });

  test("activation outranks the topic, which outranks the room, which outranks the wildcard", () => {
    const g = { requireMention: true, topics: { 3: { requireMention: false } } };
    const settings = { groups: { "*": { requireMention: false }, g } };
    expect(outcome(inRoom("h", "1", "hi"), settings)).toBe("request");
    expect(gate(say("hi"), settings)).toMatchObject({
      outcome: "history",
      key: "channels.telegram.groups.g.requireMention",
    });
    expect(outcome(say("hi", { threadId: "3" }), settings)).toBe("request");
    expect(outcome(say("hi"), settings, { activation: "always" })).toBe("request");
    expect(gate(say("hi", { threadId: "3" }), settings, { activation: "mention" })).toEqual({
      outcome: "history",
      mentioned: false,
      reason: expect.stringContaining("/activation"),
    });
  });

  test("a Signal room listed by its ID is always on", () => {
    const message = say("hi", { channel: "signal" });
    expect([{ g: {} }, { "*": {} }].map((groups) => outcome(message, { groups }))).toEqual(["request", "history"]);
  });

  test("it is enforced only where a mention can be detected", () => {
    const unnamed = { config: { agents: {} } };
    expect(outcome(say("hi", { channel: "imessage" }), {}, unnamed)).toBe("request");
    expect(outcome(say("hi"), {}, unnamed)).toBe("history");
  });

  test.each(["replyToBot", "quotedBot", "threadParticipation"])("%s is a mention unless switched off", (kind) => {
    const message = say("hi", { mentions: { [kind]: true } });
    const config = { channels: { defaults: { implicitMentions: { [kind]: false } } } };
    expect(gate(message).mentioned).toBe(true);
    expect(outcome(message, { implicitMentions: {} }, { config })).toBe("history");
    expect(outcome(message, { accounts: { default: { implicitMentions: { [kind]: true } } } }, { config })).toBe(
      "request",
    );
  });

  test("an authorised command needs no mention, unless it is for someone else", () => {
    const command = { isControlCommand: true };
    expect(gate(say("/status"), {}, command)).toMatchObject({ outcome: "request", mentioned: false });
    expect(outcome(say("/status", { mentions: { someoneElse: true } }), {}, command)).toBe("history");
    expect(outcome(say("/status"))).toBe("history");
  });

  test("naming any agent of a broadcast passes, except under a bare key", () => {
    const outcomes = ["whatsapp:g", "g"].map((key) => {
      const config = { broadcast: { [key]: ["main", "jo"] } };
      return outcome(say("jo?", { channel: "whatsapp" }), {}, { config, agentIds: ["main", "jo"] });
    });
    expect(outcomes).toEqual(["request", "history"]);
  });
});

describe("self-chat", () => {
  const whatsapp = (text, mentions) => say(text, { channel: "whatsapp", selfId: "+1555", mentions });

  test.each([
    [{ allowFrom: ["+1555"] }, "history"],
    [{ allowFrom: ["*"] }, "request"],
    [{ allowFrom: ["+1555"], selfChatMode: false }, "request"],
    [{ selfChatMode: true }, "history"],
  ])("with %j, a native mention or a quote is %s, and a name always triggers", (settings, expected) => {
    expect(outcome(whatsapp("hi", { bot: true }), settings)).toBe(expected);
    expect(outcome(whatsapp("hi", { quotedBot: true }), settings)).toBe(expected);
    expect(outcome(whatsapp("hi mo"), settings)).toBe("request");
  });
});

describe("room events", () => {
  const config = { messages: { groupChat: { unmentionedInbound: "room_event" } } };

  test("unmentioned messages in an always-on room become context, if so configured", () => {
    expect(outcome(say("hi"), alwaysOn)).toBe("request");
    expect(gate(say("hi"), alwaysOn, { config })).toMatchObject({
      outcome: "room_event",
      key: "messages.groupChat.unmentionedInbound",
    });
  });

  test("mentions, commands and direct messages stay requests, and gated messages stay history", () => {
    expect(outcome(say("hi mo"), alwaysOn, { config })).toBe("request");
    expect(outcome(say("/status"), alwaysOn, { config, isControlCommand: true })).toBe("request");
    expect(outcome(dm("1", "hi"), alwaysOn, { config })).toBe("request");
    expect(outcome(say("hi"), {}, { config })).toBe("history");
  });

  test("a channel without them makes a request, as does an agent that opts out", () => {
    expect(outcome(say("hi", { channel: "whatsapp" }), alwaysOn, { config })).toBe("request");
    const entries = { main: { groupChat: { unmentionedInbound: "user_request" } } };
    expect(outcome(say("hi"), alwaysOn, { config: { ...config, agents: { entries } } })).toBe("request");
  });
});

describe("the history limit", () => {
  const limit = (config, channel = "telegram") =>
    historyLimit(configOf(config), traitsOf(channel), say("hi", { channel }));
  const messages = { groupChat: { historyLimit: 7 } };

  test("it is 50 by default, and 20 on Discord", () => {
    expect([limit({}).value, limit({}, "discord").value]).toEqual([50, 20]);
  });

  test.each([
    [{}, 7, "messages.groupChat.historyLimit"],
    [{ historyLimit: 3 }, 3, "channels.telegram.historyLimit"],
    [
      { historyLimit: 3, accounts: { default: { historyLimit: 0 } } },
      0,
      "channels.telegram.accounts.default.historyLimit",
    ],
  ])("%j gives %i from %s", (telegram, value, key) => {
    expect(limit({ messages, channels: { telegram } })).toEqual({ value, key });
  });
});
