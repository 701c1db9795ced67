import { describe, expect, test } from "vitest";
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
