import { describe, expect, it } from "vitest";
import { Account, enabledAccounts } from "../../../src/config/accounts.ts";
import { channels, parse, problemsOf, telegram } from "./support.ts";

const noMessage = { deny: ["message"] };
const withToken = { TELEGRAM_BOT_TOKEN: "1:a" };

it("lists unknown keys in one warning, with what may have been meant", () => {
  const raw = { mesages: {}, spells: {}, gateway: { tunnel: {}, prot: 1 }, ...telegram({ bot_token: "x" }) };
  expect(parse(raw).warnings).toEqual([
    "These keys are ignored: mesages (did you mean messages?), spells, gateway.tunnel, " +
      "gateway.prot (did you mean port?), channels.telegram.bot_token (did you mean botToken?)",
  ]);
});

it.each([
  ["tools.byProvider", { tools: { byProvider: { openai: noMessage } } }],
  ["tools.byProvider", { tools: { byProvider: { openai: { profile: "minimal" } } } }],
  ["tools.byProvider", { tools: { byProvider: { openai: { allow: ["read"] } } } }],
  ["tools.byProvider", { tools: { byProvider: { openai: { deny: ["weather"] } } } }],
  ["tools.message.crosscontext", { tools: { message: { crosscontext: { allowWithinProvider: false } } } }],
  [
    "tools.message.crossContext.allowWithinProviders",
    { tools: { message: { crossContext: { allowWithinProviders: false } } } },
  ],
  ["tools.message.actions", { tools: { message: { actions: { allow: ["read"] } } } }],
  ["tools.dney", { tools: { dney: ["message"] } }],
  ["tool", { tool: noMessage }],
  ["agents.defaults.tools", { agents: { defaults: { tools: noMessage } } }],
  ["agents.list[0].tools.byProvider", { agents: { list: [{ id: "a", tools: { byProvider: { p: noMessage } } }] } }],
  ["commands.text", { commands: { text: false } }],
  ["commands.alowFrom", { commands: { alowFrom: { "*": [5] } } }],
  ["mcp.servers.s.toolfilter", { mcp: { servers: { s: { toolfilter: { exclude: ["drop"] } } } } }],
  ["mcp.servers.s.toolFilter.deny", { mcp: { servers: { s: { toolFilter: { deny: ["drop"] } } } } }],
  ["bindings[0].match.guild", { bindings: [{ agentId: "a", match: { channel: "discord", guild: "G" } }] }],
  ["session.sendpolicy", { session: { sendpolicy: { default: "deny" } } }],
  ["channels.defaults.dmPolicy", { channels: { defaults: { dmPolicy: "disabled" } } }],
  ["channels.telegram.allowfrom", telegram({ allowfrom: [5] })],
  ["channels.telegram.dmPolcy", telegram({ dmPolcy: "disabled" })],
  ["channels.telegram.enable", telegram({ enable: false })],
  ["channels.telegram.group", telegram({ group: { "-1": {} } })],
  ["channels.telegram.tools", telegram({ tools: noMessage })],
  ["channels.telegram.direct", telegram({ direct: { 5: { enabled: false } } })],
  ["channels.telegram.dm", telegram({ dm: { polcy: "disabled" } })],
  ["channels.telegram.actions.sendMessage", telegram({ actions: { sendMessage: false } })],
  ["channels.telegram.dms.5.tools", telegram({ dms: { 5: { tools: noMessage } } })],
  ["channels.telegram.accounts.a.blockFrom", telegram({ accounts: { a: { blockFrom: [5] } } })],
  ["channels.telegram.groups.1.users", telegram({ groups: { 1: { users: [5] } } })],
  ["channels.telegram.groups.1.commandLevel", telegram({ groups: { 1: { commandLevel: "strict" } } })],
  ["channels.telegram.groups.1.toolPolicy", telegram({ groups: { 1: { toolPolicy: "none" } } })],
  ["channels.telegram.ignoreAttachments", telegram({ ignoreAttachments: true })],
  ["channels.webchat", { channels: { webchat: { allowFrom: ["ana"] } } }],
  ["channels.telegrm", { channels: { telegrm: { dmPolicy: "disabled" } } }],
  ["telegram", { telegram: { dmPolicy: "disabled" } }],
  ["chanels", { chanels: { telegram: { dmPolicy: "disabled" } } }],
])("refuses to ignore %s", (key, raw) => {
  expect(problemsOf(raw, withToken)).toEqual([expect.stringContaining(`${key}: is not a key that Chartroom reads`)]);
});

it.each([
  { tools: { byProvider: { openai: { deny: ["exec"], profile: "full" } } } },
  { tools: { sandbox: { tools: noMessage } } },
  { commands: { text: true } },
  { mcp: { servers: { s: { enabled: false, toolfilter: { exclude: ["drop"] } } } } },
  { channels: { discord: { guilds: { G: { users: [5] } }, allowfrom: [5] } } },
  { channels: { telegrm: { dmPolicy: "disabled" } } },
  telegram({ enabled: false, allowfrom: [5], accounts: { a: { tools: noMessage } } }),
  telegram({ accounts: { a: { enabled: false, allowfrom: [5] }, b: {} } }),
  telegram({ direct: { 5: { systemPrompt: "Be brief." } } }),
])("only warns of %j, which keeps nothing out", (raw) => {
  expect(parse(raw).warnings).toHaveLength(1);
});

describe("restrictions that other keys enforce", () => {
  it("switches direct messages off, in the accounts too", () => {
    const accounts = { a: { dmPolicy: "open" }, b: { dm: { enabled: true } } };
    const { config } = parse(telegram({ dm: { enabled: false }, dmPolicy: "allowlist", accounts }));
    const policyOf = (id) => new Account(config, "telegram", id).get("dmPolicy").value;
    expect(["default", "a", "b"].map(policyOf)).toEqual(["disabled", "disabled", "allowlist"]);
  });

  it.each([
    { enabled: false },
    { deny: ["telegram"] },
    { allow: ["x"] },
    { entries: { telegram: { enabled: false } } },
  ])("keeps a channel off under plugins %j", (plugins) => {
    const { config, warnings } = parse({ plugins }, withToken);
    expect(enabledAccounts(config, channels, withToken)).toEqual([]);
    expect(warnings[0]).toContain("switches the channel telegram off");
  });

  it("denies a sandboxed agent what its sandbox withholds", () => {
    const { config } = parse({
      agents: {
        defaults: { sandbox: { mode: "non-main" } },
        entries: {
          main: { sandbox: { mode: "off" } },
          guest: { tools: { deny: ["exec"] } },
          docs: { tools: { sandbox: { tools: { alsoAllow: ["bundle-mcp"], deny: ["docs__drop"] } } } },
        },
      },
    });
    expect([config, ...Object.values(config.agents.entries)].map(({ tools }) => tools?.deny)).toEqual([
      undefined,
      undefined,
      ["exec", "message", "bundle-mcp", "group:automation"],
      ["docs__drop", "message", "group:automation"],
    ]);
    const implicit = parse({ agents: { defaults: { sandbox: { mode: "all" } } } });
    expect(implicit.config.tools.deny).toEqual(["message", "bundle-mcp", "group:automation"]);
  });
});
