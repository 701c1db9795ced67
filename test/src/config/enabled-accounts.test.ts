import { expect, it } from "vitest";
import { enabledAccounts } from "../../../src/config/accounts.ts";
import { channels, parse, telegram } from "./support.ts";

const withToken = { TELEGRAM_BOT_TOKEN: "1:env" };
const own = { botToken: "2:own" };
const enabled = (raw, env) => enabledAccounts(parse(raw, env).config, channels, env);

it.each([
  [{}, {}, []],
  [{}, withToken, ["default"]],
  [{ channels: { discord: { token: "t" } } }, {}, []],
  [telegram({}), {}, ["default"]],
  [telegram({ enabled: false }), withToken, []],
  [telegram({ enabled: false, accounts: { a: { enabled: true } } }), {}, []],
  [telegram({ accounts: { zeta: own, Alpha: own, off: { enabled: false } } }), {}, ["alpha", "zeta"]],
  [telegram({ accounts: { a: own } }), withToken, ["a", "default"]],
  [telegram({ botToken: "1:root", accounts: { a: own } }), {}, ["a", "default"]],
  [telegram({ tokenFile: "root.txt", accounts: { a: own } }), {}, ["a", "default"]],
  [telegram({ botToken: "1:root", accounts: { a: own, inherits: {} } }), withToken, ["a", "inherits"]],
  [telegram({ botToken: "1:root", accounts: { a: own, default: { enabled: false } } }), {}, ["a"]],
  [telegram({ webhookSecret: "s", accounts: { a: { ...own, webhookSecret: "t" } } }), {}, ["a"]],
])("connects %j with %j as %j", (raw, env, ids) => {
  expect(enabled(raw, env).map(({ id }) => id)).toEqual(ids);
});

it("does not give the channel's token to an account that has a token file", () => {
  const accounts = enabled(telegram({ botToken: "1:root", accounts: { a: { tokenFile: "a.txt" } } }), {});
  expect(accounts.map((account) => [account.merged().botToken, account.merged().tokenFile])).toEqual([
    [undefined, "a.txt"],
    ["1:root", undefined],
  ]);
});
