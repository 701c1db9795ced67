import { describe, expect, test } from "vitest";
import { BUILT_IN_CHANNELS } from "../../../channels/built-in.ts";
import { ChannelRegistry } from "../../../channels/registry.ts";
import { toolFilter } from "../../../src/rules/tool-policy.ts";
import { configOf } from "../../support/config.ts";
import { dm, inRoom } from "../../support/messages.ts";

const TOOLS = {
  message: { name: "message", origin: "message" },
  find: { name: "docs__find", origin: "mcp" },
  delete: { name: "docs__delete", origin: "mcp" },
  plugin: { name: "weather", origin: "plugin" },
};
const offered = (filter) => Object.keys(TOOLS).filter((name) => filter.allows(TOOLS[name]).allowed);
const withRoom = (room, rest = {}) => configOf({ channels: { telegram: { groups: { "*": room } } }, ...rest });
const filterFor = (config, sender) => toolFilter(config, "main", inRoom("-5", sender, "hi"));

test.each([
  [undefined, ["message", "find", "delete", "plugin"]],
  [{ profile: "full", allow: [] }, ["message", "find", "delete", "plugin"]],
  [{ profile: "messaging" }, ["message", "find", "delete"]],
  [{ profile: "coding" }, ["find", "delete"]],
  [{ profile: "minimal" }, []],
  [{ profile: "minimal", alsoAllow: ["Group:Messaging", "WEATHER"] }, ["message", "plugin"]],
  [{ profile: "coding", allow: ["message", "*find"] }, ["find"]],
  [{ allow: ["docs__*"], deny: ["*delete*"] }, ["find"]],
  [{ allow: ["bundle-mcp"] }, ["find", "delete"]],
  [{ profile: "coding", alsoAllow: ["message"], deny: [" message "] }, ["find", "delete"]],
])("%j offers %j", (tools, names) => {
  expect(offered(toolFilter(configOf({ tools }), "main", dm("55", "hi")))).toEqual(names);
});

test("a tool must pass the global policy, the agent's and the room's, and is told which refused it", () => {
  const config = withRoom(
    { tools: { allow: ["docs__*", "message"] } },
    {
      tools: { deny: ["*delete"] },
      agents: { entries: { main: { tools: { profile: "coding", alsoAllow: ["weather"] } } } },
    },
  );
  const filter = filterFor(config, "1");
  expect(offered(filter)).toEqual(["find"]);
  expect(["delete", "message", "plugin"].map((name) => filter.allows(TOOLS[name]).key)).toEqual([
    "tools.deny",
    "agents.entries.main.tools.profile",
    "channels.telegram.groups.*.tools.allow",
  ]);
  expect(offered(toolFilter(config, "main", dm("1", "hi")))).toEqual(["find", "plugin"]);
});

test("a sender's entry replaces the room's tools, and beats the wildcard", () => {
  const tools = { allow: ["weather"] };
  const config = withRoom({ tools, toolsBySender: { "id:1": { allow: ["docs__*"] }, "*": { allow: ["message"] } } });
  expect(offered(filterFor(config, "1"))).toEqual(["find", "delete"]);
  expect(offered(filterFor(config, { id: "9", aliases: ["1"] }))).toEqual(["find", "delete"]);
  expect(offered(filterFor(config, { id: "2", name: "1" }))).toEqual(["message"]);
  expect(offered(filterFor(withRoom({ tools, toolsBySender: { "id:1": {} } }), "2"))).toEqual(["plugin"]);
});

describe("the fingerprint", () => {
  const toolsBySender = { "id:owner": {}, "id:same": { deny: ["B", "a"], allow: [] }, "*": { deny: ["a", "b"] } };
  const of = (sender, rest) => filterFor(withRoom({ toolsBySender }, rest), sender).fingerprint;

  test("tells a guest from an owner", () => {
    expect(of("guest")).not.toBe(of("owner"));
  });

  test("is equal for equal policies, however they are written and across reloads", () => {
    expect(of("guest")).toBe(of("another"));
    expect(of("guest")).toBe(of("same"));
    expect(of("owner")).toBe(toolFilter(configOf(), "main", dm("55", "hi")).fingerprint);
  });

  test("changes with any policy that applies", () => {
    const policies = [undefined, { deny: ["x"] }, { allow: ["x"] }, { profile: "coding" }];
    policies.push({ profile: "coding", alsoAllow: ["x"] });
    expect(new Set(policies.map((tools) => of("guest", { tools }))).size).toBe(policies.length);
  });
});

const registry = new ChannelRegistry(BUILT_IN_CHANNELS);
const NONE = { deny: ["*"] };
const ALL = Object.keys(TOOLS);
const RAJ = { id: "Raj!~raj@Host.example", name: "Raj" };
const NUMBER = { id: "+15550001111", aliases: ["uuid:0a1b2c3d-0000-4000-8000-00000000000f"] };

/** What a sender is offered in a direct chat, or in a room. */
function offeredTo(raw, channel, sender, room) {
  const peer = room ? { kind: "group", id: room } : { kind: "direct", id: sender.id };
  return offered(toolFilter(configOf(raw, registry), "main", { channel, accountId: "default", peer, sender }));
}

describe("a key of toolsBySender", () => {
  test.each([
    ...["id:raj", "raj", "ID:RAJ", "name:raj", "channel:irc:raj"].map((key) => ["irc", key, RAJ]),
    ...["*!~raj@host.example", "id:*!raj@HOST.example", "id:raj!*@*", "id:raj!~raj@host.example"].map((key) => [
      "irc",
      key,
      RAJ,
    ]),
    ["irc", "id:ra[j]", { id: "Ra{j}!~r@h" }],
    ["irc", "*!*@2001:db8::1", { id: "raj!~r@2001:db8::1" }],
    ...["channel:tg:55", "id:telegram:55", "tg:55", "username:@Ana"].map((key) => [
      "telegram",
      key,
      { id: "55", username: "ana" },
    ]),
    ...["id:user:55", "id:<@!55>", "name:ana b"].map((key) => ["discord", key, { id: "55", name: "Ana B" }]),
    ["slack", "id:u0123abc", { id: "U0123ABC" }],
    ["line", `id:u${"AB".repeat(16)}`, { id: `U${"ab".repeat(16)}` }],
    ["googlechat", "id:55", { id: "users/55" }],
    ["qqbot", `id:${"ab".repeat(16)}`, { id: "AB".repeat(16) }],
    ...["e164:+1 (555) 000-1111", "id:0A1B2C3D-0000-4000-8000-00000000000F"].map((key) => ["signal", key, NUMBER]),
    ["whatsapp", "id:15550001111@c.us", NUMBER],
    ["imessage", "id:Ana@Example.org", { id: "ana@example.org" }],
  ])("on %s, %s restricts that sender and no other", (channel, key, sender) => {
    const raw = { channels: { [channel]: {} }, tools: { toolsBySender: { [key]: NONE } } };
    expect(offeredTo(raw, channel, sender)).toEqual([]);
    expect(offeredTo(raw, channel, { id: "rajesh!~x@elsewhere", name: "Bo", username: "bo" })).toEqual(ALL);
  });

  test("by a name that anyone can take gives no tools", () => {
    const inTeam = (key, more) => {
      const irc = { groups: { "#team": { toolsBySender: { "*": NONE, [key]: {} } } }, ...more };
      return offeredTo({ channels: { irc } }, "irc", { ...RAJ, aliases: more ? ["raj"] : [] }, "#team");
    };
    expect(["id:raj", "name:Raj", "id:*!~raj@*"].flatMap((key) => inTeam(key))).toEqual([]);
    expect(inTeam("id:*!~raj@host.example")).toEqual(ALL);
    expect(inTeam("id:raj", { dangerouslyAllowNameMatching: true })).toEqual(ALL);
  });

  test("by a nick still restricts someone whom a mask gives every tool", () => {
    expect(offeredTo({ tools: { toolsBySender: { "*!*@host.example": {}, raj: NONE } } }, "irc", RAJ)).toEqual([]);
  });

  test("is chosen by channel, then ID, then number, and the agent's replaces the global one", () => {
    const only = (name) => ({ allow: [name] });
    const byNumber = { "*": NONE, "e164:+15550001111": only("weather") };
    const byId = { ...byNumber, "id:+15550001111": only("message") };
    const byChannel = { ...byId, "channel:signal:+15550001111": only("docs__find") };
    const withKeys = (toolsBySender, more) => offeredTo({ tools: { toolsBySender }, ...more }, "signal", NUMBER);
    expect([byNumber, byId, byChannel].map((keys) => withKeys(keys))).toEqual([["plugin"], ["message"], ["find"]]);
    const agents = { entries: { main: { tools: { toolsBySender: { "+15550001111": {} } } } } };
    expect(withKeys(byChannel, { agents })).toEqual(ALL);
  });

  test('under the room "*" is not hidden by a room\'s own keys, and does not lift its tools', () => {
    const groups = {
      "*": { toolsBySender: { "id:1": NONE, "id:2": {} } },
      "-5": { tools: { deny: ["message"] }, toolsBySender: { "id:3": {} } },
    };
    const of = (id) => offeredTo({ channels: { telegram: { groups } } }, "telegram", { id }, "-5");
    expect(["1", "2", "3"].map(of)).toEqual([[], ["find", "delete", "plugin"], ALL]);
  });
});

test("a direct chat on Telegram has its own policy, or else that of all", () => {
  const direct = { "*": { tools: NONE }, 1: { tools: {} }, 2: { toolsBySender: { "id:2": { allow: ["message"] } } } };
  const of = (id) => offeredTo({ channels: { telegram: { direct } } }, "telegram", { id });
  expect(["1", "2", "3"].map(of)).toEqual([ALL, ["message"], []]);
});

test.each(["read.all", "read*", "my files", "my files__read.all", "my files.read*", "mcp__my files__*"])(
  "%s holds an MCP tool back, and allows none",
  (name) => {
    const tool = { name: "my-files__read-all", origin: "mcp", listed: { server: "My Files", name: "read.all" } };
    const under = (tools) => toolFilter(configOf({ tools, mcp: { servers: { "My Files": {} } } }), "main");
    expect(under({ deny: [name] }).allows(tool).allowed).toBe(false);
    expect(under({ ask: [name] }).asks(tool, true)).toBe("tools.ask");
    expect(under({ allow: [name] }).allows(tool).allowed).toBe(false);
  },
);

test.each([
  ["write", ["read_text_file", "directory_tree", "find"]],
  ["Edit", ["read_text_file", "directory_tree", "write_file", "move_file", "find"]],
  ["read", ["write_file", "edit_file", "move_file", "find"]],
  ["group:fs", ["find"]],
])("OpenClaw's %s, denied or asked about, leaves of a file server %j", (pattern, left) => {
  const names = ["read_text_file", "directory_tree", "write_file", "edit_file", "move_file", "find"];
  const tool = (name) => ({ name: `files__${name}`, origin: "mcp", listed: { server: "files", name } });
  const [denying, asking] = ["deny", "ask"].map((list) =>
    toolFilter(configOf({ tools: { [list]: [pattern] } }), "main"),
  );
  expect(names.filter((name) => denying.allows(tool(name)).allowed)).toEqual(left);
  expect(names.filter((name) => !asking.asks(tool(name), false))).toEqual(left);
});
