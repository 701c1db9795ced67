import { expect, it } from "vitest";
import { findingsFor } from "./support.ts";

const channels = {
  telegram: { botToken: "1:aaaaaa" },
  discord: { defaultAccount: "work", accounts: { work: { token: "a.b.c" }, off: { enabled: false } } },
};
const direct = (id) => ({ kind: "direct", id });
const room = { kind: "group", id: "-1" };
const tg = (match = {}) => ({ channel: "telegram", ...match });
const dc = (match = {}) => ({ channel: "discord", accountId: "*", ...match });

async function reportsOn(matches, more = {}) {
  const bindings = matches.map((match) => ({ agentId: "main", match }));
  const findings = await findingsFor({ channels, bindings, ...more });
  return findings
    .filter(({ problem }) => problem.includes("never sends"))
    .map(({ problem, fix }) => `${problem} ${fix}`);
}

it.each([
  [[{ channel: "telgram" }], /no channel "telgram"\. Write "telegram"/],
  [[{ channel: "slack" }], /slack is not set up/],
  [[{ channel: "webchat" }], /chosen by name/],
  [[dc({ accountId: "off" })], /no enabled account off\. Set match\.accountId to work/],
  [
    [{ channel: "discord", peer: room }],
    /without an accountId it covers only the account default.*"\*" for every account/,
  ],
  [[tg({ guildId: "1" })], /telegram have no guildId/],
  [[dc({ teamId: "T1" })], /discord have no teamId/],
  [[dc({ peer: direct("123456789012345678"), roles: ["1"] })], /a direct message has no roles/],
  [[tg({ peer: direct("tg:55") })], /no prefix\. Set match\.peer\.id to "55"/],
  [[tg({ peer: direct("@zoe") })], /"@zoe" is not the ID of a person/],
  [[dc({ peer: { kind: "channel", id: "#general" } })], /"#general" is not the ID of a room/],
  [[tg({ peer: room }), tg({ peer: { ...room, kind: "channel" } })], /^bindings\[1\].*go to bindings\[0\]/],
  [[tg({ accountId: "*" }), tg()], /^bindings\[0\].*go to bindings\[1\]/],
  [
    [dc({ guildId: "1", roles: ["2", "3"] }), dc({ guildId: "1", roles: ["3"] })],
    /^bindings\[1\].*go to bindings\[0\]/,
  ],
])("says why %j can never match", async (matches, report) => {
  expect(await reportsOn(matches)).toEqual([expect.stringMatching(report)]);
});

it("says that a broadcast group takes a binding's conversation", async () => {
  expect(await reportsOn([tg({ peer: room })], { broadcast: { "telegram:-1": ["main"] } })).toEqual([
    expect.stringContaining("broadcast.telegram:-1 chooses the agents"),
  ]);
});

it("passes bindings that each get some messages", async () => {
  const matches = [
    tg(),
    tg({ peer: direct("*") }),
    tg({ peer: direct(55) }),
    tg({ peer: room }),
    tg({ peer: { ...room, id: "-1:topic:3" } }),
    dc({ guildId: "1", roles: ["3"] }),
    dc({ guildId: "1", roles: ["2", "3"] }),
    dc({ guildId: "1" }),
    dc(),
  ];
  expect(await reportsOn(matches)).toEqual([]);
});

it("names the accounts that a binding without accountId misses", async () => {
  const accounts = { default: { botToken: "1:aaaaaa" }, second: { botToken: "2:bbbbbb" } };
  const config = { channels: { telegram: { accounts } }, bindings: [{ agentId: "main", match: tg({ peer: room }) }] };
  expect(await findingsFor(config)).toMatchObject([
    {
      check: "routing",
      problem: expect.stringContaining("misses messages to second"),
      fix: expect.stringContaining("Name an account"),
    },
  ]);
});
