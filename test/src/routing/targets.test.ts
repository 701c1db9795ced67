import { expect, test } from "vitest";
import { z } from "zod";
import { ChannelRegistry } from "../../../channels/registry.ts";
import { parseTarget } from "../../../channels/telegram/target.ts";
import { UserError } from "../../../src/errors.ts";
import { resolveTarget } from "../../../src/routing/targets.ts";
import { configOf } from "../../support/config.ts";

const define = (id, rest = {}) => ({ id, settings: z.object({}), ...rest });
const channels = new ChannelRegistry([
  define("telegram", { parseTarget }),
  define("slack"),
  define("imessage"),
  define("googlechat"),
  define("pager", { traits: { prefixes: ["pg", "user"] } }),
]);
const onSlack = { channel: "slack", accountId: "work", to: "C1", threadId: "1.5" };
const resolve = (request, lastRoute, telegram = {}) =>
  resolveTarget(
    configOf({ channels: { telegram, slack: { accounts: { default: {}, work: {} } } } }, channels),
    channels,
    request,
    lastRoute,
  );

test.each([
  [{ channel: "last", to: "tg:55" }, onSlack, ["telegram", "default", "55"]],
  [{ to: " Telegram: 55 " }, undefined, ["telegram", "default", "55"]],
  [{ channel: "telegram", to: "tg:55" }, undefined, ["telegram", "default", "55"]],
  [{ channel: "TG", to: "-5:topic:3" }, undefined, ["telegram", "default", "-5", "3"]],
  [{ channel: "telegram", to: "-5:topic:3", threadId: "4" }, undefined, ["telegram", "default", "-5", "4"]],
  [{ to: "gchat:spaces/Ab" }, undefined, ["googlechat", "default", "spaces/Ab"]],
  [{ to: "google-chat:spaces/Ab" }, undefined, ["googlechat", "default", "spaces/Ab"]],
  [{ to: "pg:Ab" }, undefined, ["pager", "default", "Ab"]],
  [{ channel: "last", to: "user:U1" }, onSlack, ["slack", "work", "user:U1"]],
  [{ to: "imessage:+1" }, onSlack, ["slack", "work", "imessage:+1"]],
  [{ channel: "imessage", to: "imessage:+1" }, undefined, ["imessage", "default", "imessage:+1"]],
  [{ channel: "last" }, onSlack, ["slack", "work", "C1", "1.5"]],
  [{ channel: "", to: " ", accountId: "", threadId: "" }, onSlack, ["slack", "work", "C1", "1.5"]],
  [{ to: "C2", accountId: "Default" }, onSlack, ["slack", "default", "C2"]],
])("%j after %j goes to %j", (request, lastRoute, [channel, accountId, to, threadId]) => {
  expect(resolve(request, lastRoute)).toEqual({ channel, accountId, to, threadId });
});

test.each([
  [{ channel: "slack", to: "tg:55" }, undefined, /is on telegram, not slack/],
  [{ channel: "telegram", to: "slack:C1" }, undefined, /is on slack, not telegram/],
  [{ to: "sms:+15550001" }, undefined, /no channel.*telegram, slack/],
  [{ to: "imessage:+15550001" }, undefined, /no channel/],
  [{ channel: "last" }, undefined, /no last route/],
  [{ to: "discord:7" }, onSlack, /no adapter for the channel "discord"/],
  [{ channel: "slak", to: "C1" }, undefined, /no adapter for the channel "slak"/],
  [{ channel: "webchat", to: "me" }, undefined, /WebChat is internal/],
  [{ channel: "telegram" }, onSlack, /Give a target/],
  [{ accountId: "default" }, onSlack, /Give a target/],
  [{ to: "slack:" }, onSlack, /nothing after its prefix/],
  [{ to: "C1", accountId: "wrok" }, onSlack, /no account "wrok".*default, work/],
  [{ channel: "telegram", to: "kim" }, undefined, /not a Telegram target/],
])("%j after %j is refused with %s", (request, lastRoute, message) => {
  expect(() => resolve(request, lastRoute)).toThrow(UserError);
  expect(() => resolve(request, lastRoute)).toThrow(message);
});

test.each([
  [{ defaultAccount: "Zeta", accounts: { default: {}, zeta: {} } }, "zeta"],
  [{ accounts: { alpha: {}, default: {} } }, "default"],
  [{ accounts: { zeta: {}, Alpha: {} } }, "alpha"],
  [{ defaultAccount: "gone", accounts: { zeta: {}, Alpha: {} } }, "alpha"],
])("with %j, a send that names no account uses %s", (telegram, accountId) => {
  expect(resolve({ to: "tg:55" }, onSlack, telegram).accountId).toBe(accountId);
});

test("a disabled channel is refused with the key that enables it", () => {
  const telegram = { enabled: false, accounts: { a: { enabled: true } } };
  expect(() => resolve({ to: "tg:55" }, undefined, telegram)).toThrow("Set channels.telegram.enabled to true");
});
