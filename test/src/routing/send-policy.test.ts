import { expect, test } from "vitest";
import { BUILT_IN_CHANNELS } from "../../../channels/built-in.ts";
import { ChannelRegistry } from "../../../channels/registry.ts";
import { sendPolicy, sendPolicyFor } from "../../../src/routing/send-policy.ts";
import { configOf } from "../../support/config.ts";

const ROOM = "agent:main:signal:group:AbC=";
const DIRECT = "agent:main:slack:direct:u1";
const decide = (policy, facts) => sendPolicy(configOf({ session: { sendPolicy: policy } }), facts);
const denying = (match) => ({ rules: [{ action: "deny", match }] });

test.each([
  [undefined, ROOM, true],
  [{ channel: "Signal" }, ROOM, true],
  [{ channel: "signal", chatType: "group" }, ROOM, true],
  [{ channel: "signal", chatType: "channel" }, ROOM, false],
  [{ channel: "signal" }, DIRECT, false],
  [{ chatType: "dm" }, "agent:main:slack:dm:u1", true],
  [{ keyPrefix: "SIGNAL:group:abc" }, ROOM, true],
  [{ keyPrefix: "agent:main:signal:" }, ROOM, true],
  [{ keyPrefix: "group" }, ROOM, false],
  [{ keyPrefix: "slack:dm:" }, DIRECT, true],
  [{ rawKeyPrefix: "agent:main:slack:dm" }, DIRECT, true],
  [{ rawKeyPrefix: "Agent:Main:signal:" }, ROOM, true],
  [{ rawKeyPrefix: "agent:main:slack:" }, ROOM, false],
])("the rule %j matching %s is %s", (match, sessionKey, matches) => {
  expect(decide(denying(match), { sessionKey }).allowed).toBe(!matches);
});

test("a shared session is judged by the conversation that is being answered", () => {
  const policy = denying({ channel: "slack", chatType: "direct" });
  const allowedOn = (channel) => decide(policy, { sessionKey: "agent:main:main", channel, chatType: "direct" }).allowed;
  expect([allowedOn("slack"), allowedOn("telegram")]).toEqual([false, true]);
});

test("the session's own policy beats a deny, which beats an allow, which beats the default", () => {
  const allow = { action: "allow", match: { channel: "signal" } };
  const both = { rules: [allow, { action: "deny", match: { chatType: "group" } }] };
  const facts = { sessionKey: ROOM };
  expect(decide(both, { ...facts, override: "allow" }).allowed).toBe(true);
  expect(decide(undefined, { ...facts, override: "deny" }).allowed).toBe(false);
  expect(decide(both, facts)).toMatchObject({ allowed: false, key: "session.sendPolicy.rules[1]" });
  expect(decide({ rules: [allow], default: "deny" }, facts).allowed).toBe(true);
  expect(decide({ default: "deny" }, facts)).toMatchObject({ allowed: false, key: "session.sendPolicy.default" });
  expect(decide({}, facts).allowed).toBe(true);
});

test("an ambiguous key is denied only once there is a policy", () => {
  const facts = { sessionKey: "agent:main:telegram:direct:direct:bo" };
  expect(decide(undefined, facts).allowed).toBe(true);
  expect(decide({ default: "allow" }, facts)).toMatchObject({ allowed: false, key: "session.sendPolicy" });
  expect(decide({ default: "allow" }, { ...facts, override: "allow" }).allowed).toBe(true);
});

test("a rule that names a room holds for a target that spells it with a prefix", () => {
  const config = configOf({ session: { sendPolicy: denying({ keyPrefix: "discord:channel:12" }) } });
  const allows = (to) =>
    sendPolicyFor(config, new ChannelRegistry(BUILT_IN_CHANNELS), "main", {
      channel: "discord",
      accountId: "default",
      to,
    }).allowed;
  expect([allows("channel:12"), allows("channel:34")]).toEqual([false, true]);
});
