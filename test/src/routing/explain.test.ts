import fc from "fast-check";
import { expect, test } from "vitest";
import { traitsOf } from "../../../channels/registry.ts";
import { bindingWarnings, explainRoute } from "../../../src/routing/explain.ts";
import { configOf } from "../../support/config.ts";
import { from } from "./subjects.ts";

const bind = (match) => ({ agentId: "bound", match: { channel: "discord", ...match } });
const room = (id) => ({ kind: "channel", id });
const explain = (raw, subject) => explainRoute(configOf(raw), traitsOf(subject.channel), subject);

test("a peer binding without an account says why it missed on another account", () => {
  const raw = { bindings: [bind({ peer: room("7") })], channels: { discord: { accounts: { default: {}, alt: {} } } } };
  expect(explain(raw, from("discord", "channel:7", { accountId: "alt" }))).toMatchObject({
    agentId: "main",
    nearMisses: [
      {
        binding: 0,
        agentId: "bound",
        key: "bindings[0].match.accountId",
        reason: expect.stringMatching(/no accountId.*only the account default, not alt.*"\*"/),
      },
    ],
  });
  expect(bindingWarnings(configOf(raw))).toEqual([expect.stringMatching(/^bindings\[0\]\.match\.accountId .* alt\./)]);
});

test("there is no warning with one account, or once the binding names one", () => {
  expect(bindingWarnings(configOf({ bindings: [bind({})] }))).toEqual([]);
  const channels = { discord: { accounts: { alt: {} } } };
  expect(bindingWarnings(configOf({ channels, bindings: [bind({ accountId: "*" })] }))).toEqual([]);
});

test("near misses come closest first, and unrelated bindings are left out", () => {
  const bindings = [
    bind({ guildId: "H" }),
    bind({ guildId: "G", roles: ["mod"] }),
    bind({ teamId: "T" }),
    bind({ peer: room("c7") }),
    bind({ channel: "slack", accountId: "work", peer: room("C7") }),
    bind({ guildId: "G" }),
    bind({ guildId: "G" }),
    bind({}),
    bind({ channel: "slack" }),
    bind({ guildId: "H", peer: room("8") }),
  ];
  const { binding, nearMisses } = explain({ bindings }, from("discord", "channel:C7", { guildId: "G" }));
  expect(binding).toBe(5);
  expect(nearMisses.map(({ key, reason }) => `${key}: ${reason}`)).toEqual([
    "bindings[6]: it matches, but bindings[5] is in the same tier and comes first",
    "bindings[7]: it matches in the account tier, but bindings[5] matches in the stronger guild tier",
    "bindings[3].match.peer: it is for peer channel:c7, not channel:C7",
    "bindings[4].match.channel: it is for channel slack, not discord; it is for account work, not default",
    "bindings[0].match.guildId: it is for guild H, not G",
    "bindings[1].match.roles: the sender has none of the roles mod",
    "bindings[2].match.teamId: it is for team T, and the message has no team",
  ]);
});

test("a long list is cut, and says by how much", () => {
  const bindings = Array.from({ length: 50 }, (_, n) => bind({ peer: room(`${n}`) }));
  const { nearMisses, nearMissesOmitted } = explain({ bindings }, from("discord", "channel:x"));
  expect([nearMisses.length, nearMissesOmitted]).toEqual([20, 30]);
});

test("it says when a topic's agent or a broadcast group takes over", () => {
  const raw = {
    agents: { entries: { bound: {}, a: {}, b: {} } },
    bindings: [bind({ channel: "telegram" })],
    channels: { telegram: { groups: { "-5": { topics: { 3: { agentId: "a" } } } } } },
    broadcast: { "telegram:-6": ["a", "b"] },
  };
  expect(explain(raw, from("telegram", "group:-5", { threadId: "3" })).nearMisses[0].reason).toMatch(/topic's own/);
  expect(explain(raw, from("telegram", "group:-6")).broadcast).toMatchObject({
    key: "broadcast.telegram:-6",
    sessionKeys: ["agent:a:telegram:group:-6", "agent:b:telegram:group:-6"],
  });
});

test("the compiled lookup picks what reading every binding in turn would", () => {
  const id = fc.constantFrom("1", "2");
  const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
  const shared = { guildId: maybe(id), teamId: maybe(id) };
  const match = fc.record({
    ...shared,
    accountId: maybe(fc.constantFrom("*", "alt")),
    peer: maybe(fc.constantFrom("1", "2", "*").map(room)),
    roles: maybe(fc.array(id, { minLength: 1, maxLength: 2 })),
  });
  const message = fc.record({
    ...shared,
    accountId: fc.constantFrom("default", "alt"),
    threadId: maybe(fc.constant("2")),
    sender: fc.record({ roles: fc.array(id, { maxLength: 2 }) }),
  });
  const rank = ({ accountId = "default", peer, guildId, teamId, roles }, fields) => {
    const fits =
      [fields.accountId, "*"].includes(accountId) &&
      (!peer || ["1", "*", fields.threadId].includes(peer.id)) &&
      (!guildId || guildId === fields.guildId) &&
      (!teamId || teamId === fields.teamId) &&
      (!roles || roles.some((role) => fields.sender.roles.includes(role)));
    const exact = peer?.id === (fields.threadId ?? "1");
    const tiers = [exact, peer?.id === "1", peer, guildId && roles, guildId, teamId, accountId !== "*", true];
    return fits ? tiers.findIndex(Boolean) : Infinity;
  };
  fc.assert(
    fc.property(fc.array(match, { minLength: 4, maxLength: 12 }), message, (matches, fields) => {
      const ranks = matches.map((candidate) => rank(candidate, fields));
      const best = Math.min(...ranks);
      const { binding } = explain({ bindings: matches.map(bind) }, from("discord", "channel:1", fields));
      expect(binding).toBe(best === Infinity ? undefined : ranks.indexOf(best));
    }),
    { seed: 12, numRuns: 400 },
  );
});
