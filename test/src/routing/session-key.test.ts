import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { mainSessionKey } from "../../../src/routing/session-key.ts";
import { agentIdOfKey, canonicalKey } from "../../../src/routing/parse-key.ts";
import { configOf } from "../../support/config.ts";
import { from, route } from "./subjects.ts";

const keyOf = (session, subject) => route(configOf({ session }), subject).sessionKey;

describe("direct chats", () => {
  test.each([
    [undefined, "agent:main:main"],
    ["per-peer", "agent:main:direct:u9x"],
    ["per-channel-peer", "agent:main:slack:direct:u9x"],
    ["per-account-channel-peer", "agent:main:slack:default:direct:u9x"],
  ])("scope %s gives %s, in a thread too", (dmScope, key) => {
    expect(keyOf({ dmScope }, from("slack", "direct:U9X"))).toBe(key);
    expect(keyOf({ dmScope }, from("slack", "direct:U9X", { threadId: "1.5" }))).toBe(key);
  });

  test.each([
    [" Home ", "agent:ops:home"],
    ["", "agent:ops:main"],
    ["direct:55", "agent:ops:direct%3a55"],
  ])("mainKey %j gives %s", (mainKey, key) => {
    expect(mainSessionKey(configOf({ session: { mainKey } }), "ops")).toBe(key);
  });

  test("the winning binding's scopes override the global ones", () => {
    const config = configOf({
      session: { dmScope: "per-peer", groupScope: "main" },
      bindings: [{ agentId: "a", match: { channel: "slack" }, session: { dmScope: "main", groupScope: "per-group" } }],
    });
    expect(route(config, from("slack", "direct:1")).sessionKey).toBe("agent:a:main");
    expect(route(config, from("slack", "channel:1")).sessionKey).toBe("agent:a:slack:channel:1");
    expect(route(config, from("irc", "direct:1")).sessionKey).toBe("agent:main:direct:1");
    expect(route(config, from("irc", "group:#1")).sessionKey).toBe("agent:main:main");
  });
});

test.each([
  ["telegram", "group:-10077", {}, "telegram:group:-10077"],
  ["telegram", "group:-10077", { threadId: "3" }, "telegram:group:-10077:topic:3"],
  ["discord", "channel:40", { threadId: "91" }, "discord:channel:40:thread:91"],
  ["slack", "channel:C1", { threadId: "1.5" }, "slack:channel:c1:thread:1.5"],
  ["signal", "group:AbC=", {}, "signal:group:AbC="],
  ["signal", "group:abc=", {}, "signal:group:abc="],
  ["googlechat", "group:spaces/AaB", { threadId: "t" }, "googlechat:group:spaces/AaB"],
  ["whatsapp", "group:1@g.us", {}, "whatsapp:group:1@g.us"],
  ["whatsapp", "group:1@g.us", { accountId: "biz" }, "whatsapp:group:1@g.us:thread:whatsapp-account-biz"],
  ["matrix", "group:!a:example.org", {}, "matrix:group:!a:example.org"],
  ["discord", "channel:40:thread:91", {}, "discord:channel:40:%_thread:91"],
])("%s %s with %j has the key agent:main:%s", (channel, peer, fields, key) => {
  expect(keyOf({}, from(channel, peer, fields))).toBe(`agent:main:${key}`);
});

describe("identity links", () => {
  const identityLinks = {
    Kim: ["telegram:55", "SLACK:u9x", "tg:56", "@kim:example.org"],
    bo: [77, "telegram:55"],
    late: ["telegram:77"],
  };

  test.each([
    ["telegram", "55", "kim"],
    ["slack", "U9X", "kim"],
    ["telegram", "56", "kim"],
    ["matrix", "@kim:example.org", "kim"],
    ["discord", "55", "55"],
    ["discord", "77", "bo"],
    ["telegram", "77", "bo"],
    ["irc", "kim", "%_kim"],
    ["irc", "telegram:55", "telegram:55"],
    ["irc", "constructor", "constructor"],
  ])("%s sender %s is the session peer %s", (channel, id, peer) => {
    expect(keyOf({ dmScope: "per-peer", identityLinks }, from(channel, `direct:${id}`))).toBe(
      `agent:main:direct:${peer}`,
    );
  });

  test("leave room keys and the main key alone", () => {
    expect(keyOf({ identityLinks }, from("telegram", "group:55"))).toBe("agent:main:telegram:group:55");
    expect(keyOf({ identityLinks }, from("telegram", "direct:55"))).toBe("agent:main:main");
  });

  test("are read once, not on every message", () => {
    let reads = 0;
    const links = new Proxy({ kim: ["telegram:55"] }, { get: (target, name) => (reads++, target[name]) });
    const config = { ...configOf(), session: { dmScope: "per-peer", identityLinks: links } };
    for (const id of ["55", "56", "kim"]) route(config, from("telegram", `direct:${id}`));
    expect(reads).toBe(1);
  });
});

test.each([
  [{}, "direct:55", "agent:main:telegram:default:direct:55"],
  [{ identityLinks: { kim: ["telegram:55"] } }, "direct:55", "agent:main:telegram:default:direct:kim"],
  [{ dmScope: "per-peer" }, "direct:55", "agent:main:direct:55"],
  [{}, "group:-5", "agent:main:telegram:group:-5"],
  [{ groupScope: "main" }, "group:-5", "agent:main:main"],
])("with %j, %s has the policy key %s", (session, peer, key) => {
  expect(route(configOf({ session }), from("telegram", peer)).policyKey).toBe(key);
});

describe("collisions", () => {
  const lookalike = from("telegram", "direct:direct:bo");
  const onAccount = from("telegram", "direct:bo", { accountId: "direct" });
  const scoped = (accountId, dmScope, channel = "telegram") => ({
    agentId: "main",
    match: { channel, accountId },
    session: { dmScope },
  });

  test("a keyword keeps its spelling where only one scope is in use", () => {
    expect(keyOf({ dmScope: "per-channel-peer" }, lookalike)).toBe("agent:main:telegram:direct:direct:bo");
    expect(keyOf({ dmScope: "per-account-channel-peer" }, onAccount)).toBe("agent:main:telegram:direct:direct:bo");
  });

  test("and is escaped where the two scopes meet", () => {
    const bindings = [scoped("direct", "per-account-channel-peer")];
    const config = configOf({ session: { dmScope: "per-channel-peer" }, bindings });
    expect(route(config, lookalike).sessionKey).toBe("agent:main:telegram:direct:direct%3abo");
    expect(route(config, onAccount).sessionKey).toBe("agent:main:telegram:direct:direct:bo");
  });

  test("no two conversations get one key, whatever their IDs contain", () => {
    const channels = ["telegram", "discord", "whatsapp", "direct"];
    const scopes = { default: "per-channel-peer", group: "per-account-channel-peer", peer: "per-peer" };
    scopes.direct = scopes.group;
    const config = configOf({
      session: { mainKey: "direct:1", identityLinks: { kim: ["linked"], "direct:1": ["also"] } },
      bindings: channels.flatMap((id) => Object.entries(scopes).map(([account, scope]) => scoped(account, scope, id))),
    });
    const words = ["1", "kim", "direct", "group", "thread", "topic", "linked", "also"];
    const escapes = ["%_kim", "%_thread", "direct%3a1", "whatsapp-account-group"];
    const id = fc
      .array(fc.constantFrom(...words, ...escapes), { minLength: 1, maxLength: 3 })
      .map((parts) => parts.join(":"));
    // Random pairs hardly ever collide, so each round also tries every way to cut and decorate the same text.
    const variants = (text) =>
      ["", "%_", "direct:", "direct%3a", "1:thread:", "1:topic:"].flatMap((prefix) => [
        { id: prefix + text },
        { id: "1", threadId: prefix + text },
        { id: "direct", threadId: prefix + text },
        { id: `${text}:thread:whatsapp-account-group` },
      ]);
    const conversationOf = ({ channel, accountId, peer, threadId }) => {
      if (peer.kind === "group") return [channel, "room", peer.id, channel === "whatsapp" ? accountId : threadId];
      const scope = scopes[accountId];
      return [scope, scope !== "per-peer" && channel, scope === scopes.group && accountId, peer.id];
    };

    const owners = new Map([[mainSessionKey(config, "main"), "the main session"]]);
    const check = (subject) => {
      const key = route(config, subject).sessionKey;
      const conversation = JSON.stringify(conversationOf(subject));
      if (!owners.has(key)) owners.set(key, conversation);
      if (owners.get(key) === conversation && canonicalKey(key) === key && agentIdOfKey(key) === "main") return;
      throw new Error(`${key} is given to ${conversation} and ${owners.get(key)}`);
    };
    fc.assert(
      fc.property(id, fc.constantFrom(...channels), (text, channel) => {
        for (const { id, threadId } of variants(text))
          for (const accountId of Object.keys(scopes))
            for (const kind of ["direct", "group"]) check({ channel, accountId, peer: { kind, id }, threadId });
      }),
      { seed: 25, numRuns: 400 },
    );
    expect(owners.size).toBeGreaterThan(5000);
  });
});
