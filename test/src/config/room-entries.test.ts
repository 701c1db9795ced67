import { expect, test } from "vitest";
import { BUILT_IN_CHANNELS } from "../../../channels/built-in.ts";
import { ChannelRegistry } from "../../../channels/registry.ts";
import { parseConfig } from "../../../src/config/parse.ts";
import { visibleRepliesWarnings } from "../../../src/rules/visible-replies.ts";

const registry = new ChannelRegistry(BUILT_IN_CHANNELS);
const parse = (channels, more) => parseConfig({ channels, ...more }, { channels: registry });
const byName = { "#ops": { users: ["U1"] } };

test("a room that is listed by its name is warned of", () => {
  expect(parse({ slack: { channels: byName } }).warnings).toEqual([
    expect.stringMatching(/#ops.*is not a room's ID on slack/),
  ]);
});

test.each([
  [{ slack: { channels: { ...byName, "*": {} } } }, /#ops.*would restrict nothing/],
  [{ slack: { channels: byName }, defaults: { groupPolicy: "open" } }, /#ops.*would restrict nothing/],
  [{ slack: { groupPolicy: "open", accounts: { a: { channels: byName } } } }, /accounts.a.*would restrict nothing/],
  [{ discord: { groupPolicy: "open", guilds: { friends: { roles: ["1"] } } } }, /friends.*is not a guild's ID/],
  [{ discord: { groups: { 1: {} } } }, /discord.groups: is not a key/],
  [{ discord: { guilds: { 1: { allowFrom: ["2"] } } } }, /allowFrom: is not a key/],
  [{ slack: { channels: { C1: { roles: ["2"] } } } }, /roles: is not a key/],
  [
    { discord: { guilds: { 1: { channels: { 2: { toolsBySender: { "id:ana": { deny: ["*"] } } } } } } } },
    /"ana" is not a sender's ID/,
  ],
])("%j is refused, since its limit would be missed", (channels, problem) => {
  expect(() => parse(channels)).toThrow(problem);
});

test("a Discord channel that forbids the message tool is named where replies need it", () => {
  const guilds = { 1: { channels: { 2: { tools: { deny: ["message"] } } } } };
  const { config } = parse({ discord: { guilds } }, { messages: { visibleReplies: "message_tool" } });
  expect(visibleRepliesWarnings(config)).toEqual([expect.stringContaining("discord.guilds.1.channels.2.tools.deny")]);
});
