import { expect, test } from "vitest";
import { sharedContextWarnings } from "../../../src/routing/shared-context.ts";
import { configOf } from "../../support/config.ts";

const warnings = (telegram, rest = {}, paired) =>
  sharedContextWarnings(configOf({ channels: { telegram }, ...rest }), paired);
const two = { allowFrom: ["55", "66"] };
const bind = (match, rest) => ({ agentId: "other", match: { channel: "telegram", ...match }, ...rest });

test("several people in the main session are told of, with the fix", () => {
  expect(warnings(two)).toEqual([
    "2 people can send direct messages on telegram, and they all share one context (agent:main:main). " +
      'Set session.dmScope to "per-channel-peer" to keep them apart.',
  ]);
});

test("people are counted across wildcards, accounts, access groups and pairing", () => {
  const accessGroups = { team: { type: "message.senders", members: { telegram: ["1", "2", "3"] } } };
  expect(warnings({ dmPolicy: "open", allowFrom: ["*"] })[0]).toMatch(/^Anyone/);
  expect(warnings({ accounts: { a: { allowFrom: ["1"] }, b: { allowFrom: ["2"] } } })[0]).toMatch(/^2 people/);
  expect(warnings({ allowFrom: ["accessGroup:team"] }, { accessGroups })[0]).toMatch(/^3 people/);
  expect(warnings({ allowFrom: ["55"] }, {}, () => ["66"])[0]).toMatch(/^2 people/);
});

test("a binding that puts people together is named as the key to change", () => {
  const rest = { session: { dmScope: "per-peer" }, bindings: [bind({}, { session: { dmScope: "main" } })] };
  expect(warnings(two, rest)[0]).toContain("Set bindings[0].session.dmScope");
});

test.each([
  ["one person", { allowFrom: ["55", "tg:55", "@kim"] }, {}],
  ["two IDs of one person", two, { session: { identityLinks: { kim: ["55", "66"] } } }],
  ["one ID on each channel", {}, { channels: { telegram: { allowFrom: ["55"] }, slack: { allowFrom: ["U1"] } } }],
  ["a scope that keeps them apart", two, { session: { dmScope: "per-peer" } }],
  ["an agent each", two, { bindings: [bind({ peer: { kind: "direct", id: "66" } })] }],
  ["direct messages disabled", { ...two, dmPolicy: "disabled" }, {}],
  ["the channel disabled", { ...two, enabled: false }, {}],
])("there is no warning with %s", (_, telegram, rest) => {
  expect(warnings(telegram, rest)).toEqual([]);
});
