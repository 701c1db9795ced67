import { expect, it } from "vitest";
import { accountIdFor } from "../../../src/config/accounts.ts";
import { defaultAgentId } from "../../../src/config/agents.ts";
import { agentNamed } from "../../../src/config/turn-webhooks.ts";
import { findLegacyStores } from "../../../src/legacy/discovery.ts";
import { chosenAgent } from "../../../src/operator/sessions.ts";
import { resolveTarget } from "../../../src/routing/targets.ts";
import { channels, directoryWith, parse, problemsOf, telegram } from "./support.ts";

const entries = { main: {}, work: {} };
const bound = (agentId, accountId) => ({ bindings: [{ agentId, match: { channel: "telegram", accountId } }] });
const keysOf = (warnings) => warnings.map((warning) => warning.split(": ")[0]);

it.each(["ｗｏｒｋ", "工作", "main🤖", "!!!", " "])("never takes the agent %j for main in silence", (name) => {
  const { config, warnings } = parse({
    agents: { entries, defaults: { heartbeat: { agentId: name.trim() || "ghost" } } },
    ...bound(name),
    broadcast: { g: [name] },
    ...telegram({ groups: { "-1": { topics: { 2: { agentId: name } } } } }),
  });
  expect(config.bindings[0].agentId).toBe("main");
  expect(keysOf(warnings.filter((warning) => warning.includes("there is no agent")))).toEqual([
    "bindings[0].agentId",
    "broadcast.g[0]",
    "channels.telegram.groups.-1.topics.2.agentId",
    "agents.defaults.heartbeat.agentId",
  ]);
  expect(() => chosenAgent(config, name)).toThrow("There is no agent");
  expect(agentNamed(config, name)).toBeUndefined();
});

it("quotes the name as it was written, and its plain spelling", () => {
  expect(parse({ agents: { entries }, ...bound("ｗｏｒｋ") }).warnings).toEqual([
    expect.stringMatching(/"ｗｏｒｋ".*Write "work"/),
  ]);
  expect(problemsOf({ agents: { entries }, ...bound("ｗork") })).toEqual([
    expect.stringContaining('"ｗork" is not declared'),
  ]);
});

it("keeps the ID of an agent that is declared in other letters, and its name works", () => {
  const agents = { entries: { 助手: {}, Bücher: {} } };
  const { config, warnings } = parse({ agents, ...bound("助手") });
  expect(keysOf(warnings)).toEqual(['agents.entries."助手"']);
  expect(["助手", "BÜCHER"].map((name) => chosenAgent(config, name))).toEqual(["main", "b-cher"]);
  expect(() => chosenAgent(config, "bächer")).toThrow("There is no agent");
  expect(keysOf(parse({ agents, ...bound("工作") }).warnings)).toContain("bindings[0].agentId");
});

it.each(["ｗｏｒｋ", "**", "constructor"])("never takes the account %j for the default one in silence", (accountId) => {
  const accounts = { default: { botToken: "1:a" }, Büro: { botToken: "2:b" } };
  const { config, warnings } = parse({
    ...bound("main", accountId),
    ...telegram({ accounts, defaultAccount: accountId }),
  });
  expect(keysOf(warnings)).toEqual(["bindings[0].match.accountId", "channels.telegram.defaultAccount"]);
  expect(() => resolveTarget(config, channels, { channel: "telegram", accountId, to: "1" })).toThrow("has no account");
  expect(accountIdFor(config, "telegram", "büro")).toBe("b-ro");
});

it("does not import a copy of an agent's folder into that agent", () => {
  const dir = directoryWith({ "agents/main - 副本/sessions/sessions.json": {} });
  expect(findLegacyStores(parse({}).config, dir)).toEqual({ stores: [], ignored: [expect.stringContaining("副本")] });
});

it("takes a command's empty agent for main", () => {
  expect(chosenAgent(parse({ agents: { entries } }).config, "")).toBe("main");
});

it("makes OpenClaw's system agent the default, unless that would move a workspace", () => {
  const defaults = { systemAgent: { agentId: "Work" } };
  const placed = parse({ agents: { defaults, entries: { main: { workspace: "a" }, work: { workspace: "b" } } } });
  expect([defaultAgentId(placed.config), placed.warnings]).toEqual(["work", []]);
  const { config, warnings } = parse({ agents: { defaults, entries } });
  expect([defaultAgentId(config), keysOf(warnings)]).toEqual(["main", ["agents.defaults.systemAgent"]]);
});
