import { expect, test } from "vitest";
import { visibleReplies, visibleRepliesWarnings } from "../../../src/rules/visible-replies.ts";
import { configOf } from "../../support/config.ts";
import { dm, inRoom } from "../../support/messages.ts";

const CHATS = { room: inRoom("-5", "1", "hi"), direct: dm("1", "hi"), webchat: dm("me", "hi", { channel: "webchat" }) };
const TOOL = { visibleReplies: "message_tool" };
const AUTOMATIC = { visibleReplies: "automatic" };
const decide = (chat, messages, facts) =>
  visibleReplies(configOf({ messages }), CHATS[chat], { hasMessageTool: true, ...facts });

test.each([
  ["room", {}, "message_tool", "automatic"],
  ["room", TOOL, undefined, "message_tool"],
  ["room", { ...TOOL, groupChat: AUTOMATIC }, undefined, "automatic"],
  ["room", { groupChat: TOOL }, undefined, "message_tool"],
  ["direct", { groupChat: TOOL }, undefined, "automatic"],
  ["direct", {}, "message_tool", "message_tool"],
  ["direct", AUTOMATIC, "message_tool", "automatic"],
  ["webchat", {}, "message_tool", "automatic"],
  ["webchat", TOOL, undefined, "message_tool"],
])("a %s with %j and the runtime default %s is %s", (chat, messages, runtimeDefault, mode) => {
  expect(decide(chat, messages, { runtimeDefault }).mode).toBe(mode);
});

test("without the message tool, finals are posted after all", () => {
  expect(decide("room", { groupChat: TOOL }, { hasMessageTool: false })).toMatchObject({
    mode: "automatic",
    key: "messages.groupChat.visibleReplies",
  });
});

test("a room event's final stays private in either mode, even without the tool", () => {
  expect(decide("room", AUTOMATIC, { roomEvent: true }).mode).toBe("message_tool");
  expect(decide("room", TOOL, { roomEvent: true, hasMessageTool: false }).mode).toBe("message_tool");
});

test("each policy that forbids the tool where it is needed gets one warning", () => {
  const raw = {
    agents: { entries: { a: {}, b: { tools: { profile: "coding" } } } },
    channels: { telegram: { groups: { "-5": { tools: { deny: ["message"] } }, "-6": {} } } },
  };
  expect(visibleRepliesWarnings(configOf({ ...raw, messages: { groupChat: TOOL } }))).toEqual([
    expect.stringMatching(/^messages.groupChat.visibleReplies .* agents.entries.b.tools.profile forbids/),
    expect.stringContaining("channels.telegram.groups.-5.tools.deny forbids"),
  ]);
  expect(visibleRepliesWarnings(configOf({ ...raw, messages: { ...TOOL, groupChat: AUTOMATIC } }))).toHaveLength(1);
  expect(visibleRepliesWarnings(configOf(raw))).toEqual([]);
});
