import { describe, expect, test } from "vitest";
import { BUILT_IN_CHANNELS } from "../../../channels/built-in.ts";
import { ChannelRegistry } from "../../../channels/registry.ts";
import { parseConfig } from "../../../src/config/parse.ts";
import { sendPolicy } from "../../../src/routing/send-policy.ts";
import { checkAccess } from "../../../src/rules/access/check-access.ts";
import { problemsFrom } from "./support.ts";

const registry = new ChannelRegistry(BUILT_IN_CHANNELS);
const parse = (raw) => parseConfig(raw, { channels: registry, pluginTools: ["weather"] });
const on = (channel, block = {}, more = {}) => ({ channels: { [channel]: block }, ...more });
const NONE = { deny: ["*"] };
const OFF = { enabled: false };
const FILES = { mcp: { servers: { files: { command: "node" } } } };
const bySender = (channel, toolsBySender) => on(channel, {}, { tools: { toolsBySender } });
const sending = (channel, match, action = "deny", more = {}) =>
  on(channel, {}, { session: { sendPolicy: { rules: [{ action, match }] }, ...more } });
const bound = (match, tools) =>
  on(
    match.channel === "telegrm" ? "telegram" : match.channel,
    {},
    {
      agents: { entries: { main: {}, desk: { tools } } },
      bindings: [{ agentId: "desk", match }],
    },
  );
const group = (members, type = "message.senders") => ({ accessGroups: { a: { type, members } } });
const BANS_GROUP = { denyFrom: ["accessGroup:a"] };
const APART = { dmScope: "per-channel-peer" };

test.each([
  [bySender("telegram", { "id:@ana": NONE }), /"id:@ana": .*such as "123456789"/],
  [bySender("telegram", { "e164:+15550001111": NONE }), /gives no phone numbers. Write "id:<sender>"/],
  [bySender("slack", { "username:ana": { ask: ["weather"] } }), /gives no usernames/],
  [{ ...bySender("telegram", { "id:ana": { deny: ["write"] } }), ...FILES }, /"id:ana": .*such as "123456789"/],
  [bySender("slack", { "id:*": NONE }), /Write "\*"/],
  [bySender("slack", { "channel:U1": NONE }), /Write "channel:<channel>:<id>"/],
  [bySender("slack", { "channel:slak:U1": NONE }), /Write "slack"/],
  [bySender("irc", { "id:raj@host": NONE }), /nick!user@host/],
  [bySender("irc", { "id:r?j!*@host": NONE }), /nick!user@host/],
  [bySender("signal", { "e164:0170 1234567": NONE }), /country code/],
  [bySender("googlechat", { "id:ana@example.org": NONE }), /users\/123456789/],
  [bySender("qqbot", { "id:12345678": NONE }), /not a sender's ID on qqbot/],
  [on("irc", { groups: { "#a": { toolsBySender: { "channel:slack:U1": NONE } } } }), /this chat is not on slack/],
  [on("telegram", { direct: { "@ana": { tools: NONE } } }), /direct."@ana": .*user's ID/],
  [on("telegram", { groups: { "*": {}, "@team": OFF } }), /groups."@team": .*"-1001234567890"/],
  [on("telegram", { groups: { "*": {}, 100200: { allowFrom: [1] } } }), /groups.100200: /],
  [on("telegram", { groups: { "*": { requireMention: false }, team: { requireMention: true } } }), /groups.team: /],
  [on("telegram", { groups: { "-1": { topics: { General: OFF } } } }), /not a topic's ID/],
  [on("telegram", { groups: { "-1": {}, "tg:-1": OFF } }), /"-1" is the same room/],
  [on("irc", { groupPolicy: "open", groups: { team: { tools: { deny: ["write_file"] } } } }), /"#team"/],
  [on("irc", { groups: { "#team": {}, "#Team": OFF } }), /is the same room/],
  [on("signal", { groups: { "*": {}, Family: OFF } }), /not a room's ID on signal/],
  [on("imessage", { groups: { "*": {}, "chat_guid:abc": OFF } }), /chat_id/],
  [on("whatsapp", { groups: { "1@g.us": { topics: { 1: OFF } } } }), /have no topics/],
  [on("telegram", {}, { commands: { allowFrom: { "*": ["*"], telegrm: [1] } } }), /telegrm: .*Write "telegram"/],
  [{ commands: { allowFrom: { webchat: [] } } }, /is an owner/],
  [sending("telegram", { channel: "telegrm" }), /match.channel: .*Write "telegram"/],
  [on("telegram", { denyFrom: ["@ana"] }), /denyFrom\[0\]: .*"123456789"/],
  [on("irc", { accounts: { a: { denyFrom: ["raj"] } } }), /accounts.a.denyFrom\[0\]: .*"ana!~ana@host.example"/],
  [on("telegram", BANS_GROUP), /accessGroups has no "a"/],
  [on("telegram", BANS_GROUP, group({ telegram: [1, "ana"] })), /members.telegram\[1\]/],
  [on("telegram", BANS_GROUP, group({ telegram: ["*"] })), /not one sender/],
  [on("telegram", BANS_GROUP, group({ "*": [1] })), /members."\*"/],
  [on("telegram", BANS_GROUP, group({ telegrm: [1] })), /members.telegrm/],
  [sending("line", { keyPrefix: "line:" }, "deny", { groupScope: "main" }), /in the main session/],
  [bound({ channel: "discord", guildId: "friends" }, NONE), /match.guildId: .*Write the ID/],
  [bound({ channel: "telegram", teamId: "T1" }, NONE), /have no teamId/],
  [sending("telegram", { channel: "*" }), /match.channel: /],
  [sending("telegram", { channel: "telegram", chatType: "channel" }), /Write "group"/],
  [sending("telegram", { keyPrefix: "tg:group:" }), /Write "telegram"/],
  [sending("telegram", { keyPrefix: "telegram:-100" }), /go on with "group:"/],
  [sending("telegram", { keyPrefix: "telegram:group:100" }), /"-1001234567890"/],
  [sending("telegram", { keyPrefix: "telegram:direct:5" }), /session.dmScope/],
  [sending("telegram", { keyPrefix: "telegram:*" }), /no pattern/],
  [sending("telegram", { keyPrefix: "${MUTED}" }), /variable is not set/],
  [sending("telegram", { keyPrefix: "group:" }), /begins with its channel/],
  [sending("telegram", { rawKeyPrefix: "telegram:" }), /Use keyPrefix/],
  [sending("whatsapp", { keyPrefix: "whatsapp:direct:15550001111" }, "deny", APART), /Write "\+15550001111"/],
  [{ ...sending("irc", { keyPrefix: "agent:dsek:" }), agents: { entries: { desk: {} } } }, /no agent "dsek"/],
  [{ tools: { deny: ["group:mcp"] } }, /tools.deny\[0\]: .*bundle-mcp/],
  [{ tools: { deny: ["mesage"] } }, /Write "message"/],
  [{ tools: { ask: ["wether"] } }, /Write "weather"/],
  [{ tools: { deny: ["file__write*"] }, ...FILES }, /Write "files__write\*"/],
  [bound({ channel: "telegrm" }, NONE), /bindings\[0\].match.channel: /],
  [bound({ channel: "irc", peer: { kind: "group", id: "#Help" } }, NONE), /Write "#help"/],
  [bound({ channel: "irc", peer: { kind: "direct", id: "raj" } }, NONE), /peer.id: /],
  [bound({ channel: "signal", peer: { kind: "direct", id: 15550001111 } }, NONE), /Write "\+15550001111"/],
  [bound({ channel: "slack", accountId: "wrok" }, NONE), /no such account/],
])("refuses %j", (raw, problem) => {
  const problems = problemsFrom(() => parse(raw));
  expect(problems).toEqual([expect.stringMatching(problem)]);
  expect(problems[0]).toContain("never matches, so it would restrict nothing");
});

test.each([
  [on("telegram", { allowFrom: ["@ana"] }), /allowFrom\[0\]: never matches: .*"123456789"/],
  [on("telegram", { accounts: { a: { groupAllowFrom: ["discord:1"] } } }), /accounts.a.groupAllowFrom\[0\]/],
  [on("irc", { allowFrom: ["raj"] }), /anyone can call themselves "raj"/],
  [on("irc", { groups: { "#a": { allowFrom: ["*!*@*"] } } }), /a mask with a host/],
  [on("discord", { guilds: { 1: { users: ["ana#1"] } } }), /users\[0\]/],
  [on("discord", { guilds: { 1: { roles: ["admins"] } } }), /not a role's ID/],
  [on("slack", { dm: { groupChannels: ["friends"] } }), /groupChannels\[0\]/],
  [on("imessage", { groupAllowFrom: ["chat_id:5"] }), /not a sender's ID/],
  [on("line", { allowFrom: ["accessGroup:a"] }), /accessGroups has no "a"/],
  [on("line", { allowFrom: ["accessGroup:a"] }, group({ slack: ["U1"] })), /no members on line/],
  [on("line", { allowFrom: ["accessGroup:a"] }, group({}, "discord.channelAudience")), /of the type/],
  [group({ "*": ["1"] }), /by channel/],
  [group({ telegram: ["ana"] }), /members.telegram\[0\]/],
  [{ commands: { ownerAllowFrom: [55] } }, /Write "<channel>:<id>"/],
  [{ commands: { allowFrom: { telegrm: [1] } } }, /Write "telegram"/],
  [on("telegram", {}, { commands: { allowFrom: { "*": ["ana"] } } }), /not a sender's ID/],
  [{ approvals: { approvers: ["slack:ana"] } }, /approvers\[0\]/],
  [on("telegram", { groups: { team: OFF } }), /groups.team: never matches/],
  [on("telegram", { groupPolicy: "open", groups: { "-1": { allowFrom: [1] } } }), /keeps nobody out/],
  [
    on("telegram", { groups: { "-1": { groupPolicy: "open", topics: { 7: { allowFrom: [1] } } } } }),
    /7.allowFrom: keeps/,
  ],
  [bySender("telegram", { "*": NONE, "id:ana": { deny: ["message"] } }), /"id:ana": never matches/],
  [bySender("telegram", { "id:ana": { deny: ["exec"] } }), /"id:ana": never matches/],
  [bySender("irc", { "*": NONE, "id:raj": {} }), /can take tools away but gives none/],
  [sending("telegram", { channel: "telegrm" }, "allow"), /Write "telegram"/],
  [sending("discord", { channel: "discord", chatType: "group" }), /is a group DM.*Write "channel"/],
  [sending("telegram", { channel: "matrix" }), /no channel "matrix"/],
  [{ tools: { allow: ["write_file"] }, ...FILES }, /<server>__<tool>/],
  [{ tools: { deny: ["group:web"] }, ...FILES }, /no MCP tool/],
  [{ tools: { deny: ["gone__*"] } }, /begin with "gone__"/],
  [bound({ channel: "telegram", peer: { kind: "group", id: "@team" } }), /peer.id: never matches/],
])("only warns of %j, which allows no more by not matching", (raw, warning) => {
  expect(parse(raw).warnings).toEqual([expect.stringMatching(warning)]);
});

test("loads a denial of write that never matches, and withholds the tool from everyone", () => {
  expect(parse(bySender("telegram", { "id:ana": { deny: ["write"] } })).warnings).toEqual([
    expect.stringMatching(/"id:ana": never matches/),
    expect.stringMatching(/"id:ana": .* the agent main does not get write$/),
  ]);
});

test.each([
  on("signal", { denyFrom: ["+1 555 000 1111", "accessGroup:a"] }, group({ slack: ["U1"] })),
  on("irc", { allowFrom: ["raj"], denyFrom: ["bo"], dangerouslyAllowNameMatching: true }),
  on("telegram", { ...OFF, allowFrom: ["@ana"], groups: { "*": {}, team: OFF } }),
  bySender("irc", { "id:raj": NONE, "channel:slack:U1": NONE }),
  sending("telegram", { keyPrefix: "telegram:group:-100:topic:7" }),
  sending("slack", { keyPrefix: "agent:main:slack:channel:c" }),
  sending("line", { keyPrefix: "line:dm:u12" }, "deny", APART),
  sending("signal", { keyPrefix: "signal:direct:+1" }, "deny", APART),
  sending("irc", { keyPrefix: "irc:group:#team:" }),
  sending("irc", { keyPrefix: "cron:" }),
  { tools: { deny: ["group:fs"] }, ...FILES },
  on("telegram", {
    groupPolicy: "open",
    groups: { "-1": { groupPolicy: "allowlist", topics: { 7: { allowFrom: [1] } } } },
  }),
  { ...sending("slack", { channel: "slack", chatType: "group" }), ...on("slack", { dm: { groupEnabled: true } }) },
  { tools: { deny: ["exec", "write_file", "files", "files__*", "*__drop", "weather"], allow: ["fi*"] }, ...FILES },
])("says nothing of %j", (raw) => {
  expect(parse(raw).warnings).toEqual([]);
});

describe("another spelling", () => {
  const outcome = (channel, block, peer, sender) => {
    const { config, warnings } = parse(on(channel, block));
    expect(warnings).toEqual([]);
    const message = { channel, accountId: "default", peer, sender };
    return checkAccess(config, registry.traits(channel), message, { paired: false });
  };

  test.each([
    ["irc", "*!~raj@host", "Raj_!~raj@HOST", "raj!~raj@host.evil"],
    ["irc", "Raj!~Raj@Host", "raJ!~raj@host", "raj!raj@host"],
    ["whatsapp", "+1 (555) 000-1111", "+15550001111", "+15550001112"],
    ["discord", "<@55>", "55", "555"],
  ])("of a sender on %s, %s, admits %s and not %s", (channel, entry, ...ids) => {
    const outcomes = ids.map((id) => outcome(channel, { allowFrom: [entry] }, { kind: "direct", id }, { id }).outcome);
    expect(outcomes).toEqual(["admit", "pair"]);
  });

  test.each([
    ["telegram", "tg:group:-5", "-5"],
    ["signal", `group:${"a-".repeat(21)}_=`, `${"a+".repeat(21)}/=`],
    ["imessage", "chat_id:5", "5"],
    ["whatsapp", "120363", "120363@g.us"],
    ["line", `group:c${"A".repeat(32)}`, `C${"a".repeat(32)}`],
    ["slack", "channel:c0123", "C0123"],
  ])("of a room on %s, %s, disables it", (channel, key, id) => {
    const block = { groupPolicy: "open", [channel === "slack" ? "channels" : "groups"]: { "*": {}, [key]: OFF } };
    expect(outcome(channel, block, { kind: "channel", id }, { id: "1" }).reason).toBe("the room is disabled");
  });

  test("of a channel holds in commands.allowFrom and in a send rule", () => {
    const commands = { allowFrom: { "*": ["*"], TG: [1], telegram: [2] } };
    const { config } = parse({ ...sending("telegram", { channel: "tg" }), commands });
    expect(config.commands.allowFrom).toEqual({ "*": ["*"], telegram: ["2", "1"] });
    expect(sendPolicy(config, { sessionKey: "agent:main:telegram:group:-5" }).allowed).toBe(false);
  });
});
