import { describe, expect, test } from "vitest";
import { traitsOf } from "../../../channels/registry.ts";
import { channelWindow, transcriptWindow, turnsToKeep } from "../../../src/routing/history-limits.ts";
import { configOf } from "../../support/config.ts";
import { dm } from "../../support/messages.ts";
import { route } from "./subjects.ts";

const configWith = (telegram, session = {}) =>
  configOf({ channels: { telegram }, session: { dmScope: "per-channel-peer", ...session } });
const chat = (peerId, accountId = "default") => ({ channel: "telegram", accountId, peerId });
const windowOf = (config, peerId, accountId = "default") =>
  transcriptWindow(config, route(config, dm(peerId, "hi", { accountId })).sessionKey, chat(peerId, accountId));

describe("the transcript window", () => {
  const telegram = {
    dmHistoryLimit: 30,
    dms: { 1: { historyLimit: 5 } },
    accounts: { default: {}, a: { dmHistoryLimit: 9 }, b: { dmHistoryLimit: 9, dms: { 2: { historyLimit: 3 } } } },
  };

  describe.each(["per-channel-peer", "per-account-channel-peer"])("under %s", (dmScope) => {
    test.each([
      ["default", [5, 30]],
      ["a", [5, 9]],
      ["b", [9, 3]],
    ])("account %s gives its two peers %j", (accountId, limits) => {
      const config = configWith(telegram, { dmScope });
      expect(["1", "2"].map((peer) => windowOf(config, peer, accountId).value)).toEqual(limits);
    });
  });

  test.each(["main", "direct:1", "telegram:group:1"])("never applies to agent:main:%s", (rest) => {
    expect(transcriptWindow(configWith(telegram), `agent:main:${rest}`, chat("1")).value).toBe(0);
  });

  test("is unlimited until it is set", () => {
    expect(windowOf(configWith({}), "1")).toEqual({ value: 0, key: "channels.telegram.dmHistoryLimit" });
  });

  test("an unambiguous key needs no observed chat, and is not swayed by a stale one", () => {
    const config = configWith(telegram);
    expect(transcriptWindow(config, "agent:main:telegram:b:dm:2")).toEqual({
      value: 3,
      key: "channels.telegram.accounts.b.dms.2.historyLimit",
    });
    expect(transcriptWindow(config, "agent:main:telegram:direct:2", chat("1")).value).toBe(30);
  });

  test("finds an ID that the key has in lowercase", () => {
    expect(windowOf(configWith({ dms: { U9X: { historyLimit: 2 } } }), "U9X").value).toBe(2);
  });

  test("a stranger named like a linked person does not get that person's limit", () => {
    const config = configWith({ dms: { kim: { historyLimit: 2 } } }, { identityLinks: { kim: ["telegram:55"] } });
    expect([windowOf(config, "55").value, windowOf(config, "kim").value]).toEqual([2, 0]);
  });
});

describe("an ambiguous key", () => {
  const KEY = "agent:main:telegram:direct:direct:bo";
  const telegram = {
    dmHistoryLimit: 30,
    dms: { bo: { historyLimit: 2 }, "direct:bo": { historyLimit: 3 }, eve: { historyLimit: 4 } },
    accounts: { default: {}, direct: { dmHistoryLimit: 9 } },
  };
  const linked = (name) => ({ identityLinks: { [name]: ["telegram:55"] } });

  test.each([
    ["the observed peer's limit", {}, chat("direct:bo"), 3],
    ["the observed account's peer's limit", { dmScope: "per-account-channel-peer" }, chat("bo", "direct"), 2],
    ["the linked name's limit", linked("direct:bo"), chat("55"), 3],
    ["the channel's limit with nothing observed", {}, undefined, 30],
    ["the channel's limit after a chat on another channel", {}, { ...chat("bo", "direct"), channel: "slack" }, 30],
    ["the account's limit once the link has changed", linked("eve"), chat("55", "direct"), 9],
    ["the account's limit when the new link fits the other reading", linked("bo"), chat("55", "direct"), 9],
  ])("gets %s", (_, session, observed, limit) => {
    expect(transcriptWindow(configWith(telegram, session), KEY, observed).value).toBe(limit);
  });
});

test.each([
  [2, [0, 1, 2, 3, 2, 3, 2, 3, 2]],
  [3, [0, 1, 2, 3, 4, 5, 3, 4, 5]],
  [1, [0, 1, 2, 1, 2, 1, 2, 1, 2]],
  [0, [0, 1, 2, 3, 4, 5, 6, 7, 8]],
])("with limit %i, the turns kept as a chat grows are %j", (limit, kept) => {
  expect(kept.map((_, userTurns) => turnsToKeep(limit, userTurns))).toEqual(kept);
});

describe("the channel window", () => {
  test.each([
    ["telegram", {}, 10],
    ["slack", {}, 0],
    ["telegram", { dmHistoryLimit: 0 }, 0],
    ["telegram", { dmHistoryLimit: 999 }, 200],
    ["telegram", { dmHistoryLimit: 7, dms: { 55: { historyLimit: 4 } } }, 4],
  ])("on %s with %j holds %i messages", (channel, block, size) => {
    const config = configOf({ channels: { [channel]: block } });
    expect(channelWindow(config, traitsOf(channel), dm("55", "hi", { channel })).value).toBe(size);
  });

  test("goes by the native ID, while the transcript goes by the linked name", () => {
    const dms = { 55: { historyLimit: 4 }, kim: { historyLimit: 2 } };
    const config = configWith({ dms }, { identityLinks: { kim: ["telegram:55"] } });
    expect(channelWindow(config, traitsOf("telegram"), dm("55", "hi")).value).toBe(4);
    expect(windowOf(config, "55").value).toBe(2);
  });
});
