import { describe, expect, test } from "vitest";
import { traitsOf } from "../../../channels/registry.ts";
import { routeTo } from "../../../src/routing/route.ts";
import { configOf } from "../../support/config.ts";
import { dm } from "../../support/messages.ts";
import { from, route } from "./subjects.ts";

const bind = (agentId, match, rest = {}) => ({ agentId, match: { channel: "discord", ...match }, ...rest });
const room = (id) => ({ kind: "channel", id });
const agentFor = (bindings, subject) => route(configOf({ bindings }), subject).agentId;

describe("the default agent", () => {
  test.each([
    [undefined, "main"],
    [{ entries: { b: {}, a: {} } }, "b"],
    [{ entries: { b: {}, a: { default: true } } }, "a"],
    [{ list: [{ id: " Night Shift! " }] }, "night-shift"],
    [{ entries: {}, list: [{ id: "ignored" }] }, "main"],
  ])("of %j is %s", (agents, agentId) => {
    expect(route(configOf({ agents }), dm("55", "hi"))).toMatchObject({
      agentId,
      tier: "default",
      sessionKey: `agent:${agentId}:main`,
    });
  });

  test("never stands in for an undeclared one", () => {
    expect(() => configOf({ agents: { entries: { a: {} } }, bindings: [bind("typo", {})] })).toThrow(/typo/);
  });
});

describe("bindings", () => {
  const tiers = [
    ["peer", { peer: room("91") }],
    ["parent", { peer: room("40") }],
    ["kind", { peer: room("*") }],
    ["roles", { guildId: "G", roles: ["x", "mod"] }],
    ["guild", { guildId: "G" }],
    ["team", { teamId: "T" }],
    ["account", {}],
    ["channel", { accountId: "*" }],
  ];
  const everything = from("discord", "channel:40", {
    threadId: "91",
    guildId: "G",
    teamId: "T",
    sender: { roles: ["mod"] },
  });

  test.each(tiers.map(([tier], index) => [tier, index]))(
    "the %s tier beats weaker ones listed before it",
    (tier, at) => {
      const bindings = tiers.slice(at).map(([name, match]) => bind(name, match));
      const last = bindings.length - 1;
      expect(route(configOf({ bindings: bindings.reverse() }), everything)).toMatchObject({
        agentId: tier,
        tier,
        binding: last,
        key: `bindings[${last}]`,
      });
    },
  );

  test.each([
    ["channel:7", { guildId: "G" }, "c"],
    ["channel:7", { guildId: "G", threadId: "70" }, "c"],
    ["channel:8", { guildId: "G" }, "b"],
    ["channel:7", { guildId: "H" }, "a"],
    ["channel:7", { guildId: "G", accountId: "alt" }, "a"],
  ])("every given field must match: %s with %j goes to %s", (peer, fields, agentId) => {
    const bindings = [
      bind("a", { accountId: "*" }),
      bind("b", { guildId: "G" }),
      bind("c", { guildId: "G", peer: room("7") }),
    ];
    expect(agentFor(bindings, from("discord", peer, fields))).toBe(agentId);
  });

  test("within a tier the earliest wins, however specific a later one is", () => {
    const loose = bind("loose", { accountId: "*", peer: room("40") });
    const tight = bind("tight", { guildId: "G", peer: room("40") });
    expect(agentFor([loose, tight], everything)).toBe("loose");
    expect(agentFor([tight, loose], everything)).toBe("tight");
    expect(agentFor([tight, { ...tight, agentId: "copy" }], everything)).toBe("tight");
  });

  test("the order of bindings decides between roles, not the order of the sender's", () => {
    const bindings = ["admin", "mod"].map((role) => bind(role, { guildId: "G", roles: [role] }));
    const withRoles = (...roles) => agentFor(bindings, { ...everything, sender: { roles } });
    expect([withRoles("mod", "admin"), withRoles("mod"), withRoles()]).toEqual(["admin", "mod", "main"]);
  });

  test.each([
    [{ peer: { kind: "group", id: "7" } }, "channel:7", true],
    [{ peer: room("*") }, "group:7", true],
    [{ peer: room("*") }, "direct:7", false],
    [{ peer: { kind: "dm", id: 7 } }, "direct:7", true],
    [{ peer: { kind: "direct", id: "7" } }, "channel:7", false],
    [{ peer: room(" C7 ") }, "channel:C7", true],
    [{ peer: room("c7") }, "channel:C7", false],
    [{ peer: room("7"), roles: ["mod"] }, "channel:7", false],
    [{ peer: room("7"), teamId: "T" }, "channel:7", false],
    [{ roles: [] }, "channel:7", true],
    [{ channel: " Discord ", accountId: "Default" }, "channel:7", true],
    [{ channel: "slack", accountId: "*" }, "channel:7", false],
    [{ accountId: "alt" }, "channel:7", false],
  ])("%j matching %s is %s", (match, peer, matches) => {
    expect(agentFor([bind("bound", match)], from("discord", peer))).toBe(matches ? "bound" : "main");
  });

  test("a thread in a direct chat routes as the chat", () => {
    const bindings = [bind("kim", { channel: "slack", peer: { kind: "direct", id: "U1" } })];
    expect(route(configOf({ bindings }), from("slack", "direct:U1", { threadId: "1.5" })).tier).toBe("peer");
  });

  test.each([
    ["peers", (n) => ({ peer: room(`${n}`) }), from("discord", "channel:9999")],
    [
      "roles in one guild",
      (n) => ({ guildId: "G", roles: [`${n}`] }),
      from("discord", "channel:1", { guildId: "G", sender: { roles: ["9999"] } }),
    ],
  ])("among 10,000 %s, a lookup reads only the binding that matches", (_, match, subject) => {
    const config = configOf({ bindings: Array.from({ length: 10_000 }, (_, n) => bind(`a${n}`, match(n))) });
    const read = new Set();
    const watch = (binding) => new Proxy(binding, { get: (target, name) => (read.add(target), target[name]) });
    const watched = { ...config, bindings: config.bindings.map(watch) };
    route(watched, from("discord", "channel:none"));
    read.clear();
    expect(route(watched, subject).agentId).toBe("a9999");
    expect(read.size).toBe(1);
  });
});

describe("forum topics", () => {
  const group = (id) => ({ channel: "telegram", peer: { kind: "group", id } });
  const config = configOf({
    bindings: [bind("room", group("-5")), bind("three", group("-5:topic:3")), bind("four", group("-5:topic:4"))],
    channels: { telegram: { groups: { "-5": { topics: { 4: { agentId: "Own" } } } } } },
  });

  test.each([
    [undefined, "room", "peer"],
    ["2", "room", "parent"],
    ["3", "three", "peer"],
    ["4", "own", "topic"],
  ])("topic %s goes to %s", (threadId, agentId, tier) => {
    expect(route(config, from("telegram", "group:-5", { threadId }))).toMatchObject({ agentId, tier });
  });

  test("a topic's own agent has its own session, and names the key", () => {
    expect(route(config, from("telegram", "group:-5", { threadId: "4" }))).toMatchObject({
      sessionKey: "agent:own:telegram:group:-5:topic:4",
      key: "channels.telegram.groups.-5.topics.4.agentId",
    });
  });
});

describe("a chosen agent", () => {
  test("opens its main session in WebChat, whatever the scope", () => {
    const config = configOf({ session: { dmScope: "per-peer", mainKey: "home" } });
    expect(routeTo(config, traitsOf("webchat"), from("webchat", "direct:me"), "ops")).toMatchObject({
      agentId: "ops",
      sessionKey: "agent:ops:home",
      policyKey: "agent:ops:home",
    });
  });

  test("outranks a binding, but keeps apart the direct chats that the binding keeps apart", () => {
    const config = configOf({ bindings: [bind("bound", {}, { session: { dmScope: "per-peer" } })] });
    expect(routeTo(config, traitsOf("discord"), from("discord", "direct:7"), "ops")).toMatchObject({
      tier: "chosen",
      sessionKey: "agent:ops:direct:7",
    });
  });
});
