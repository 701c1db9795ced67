import { expect, it } from "vitest";
import { BUILT_IN_CHANNELS } from "../../../channels/built-in.ts";
import { ChannelRegistry } from "../../../channels/registry.ts";
import { parseConfig } from "../../../src/config/parse.ts";
import { CRON_TOOL } from "../../../src/config/tool-rules.ts";
import { toolFilter } from "../../../src/rules/tool-policy.ts";
import { telegram } from "./support.ts";

const channels = new ChannelRegistry(BUILT_IN_CHANNELS);
const parse = (raw) => parseConfig(raw, { channels });
const noCron = { deny: ["cron"] };
const allows = (config, agentId, tool = CRON_TOOL) => toolFilter(config, agentId).allows(tool).allowed;

it.each([
  { tools: { byProvider: { openai: noCron } } },
  { tools: { byProvider: { openai: { deny: ["exec", "Group:Automation"] } } } },
  { tools: { byProvider: { openai: { profile: "messaging" } } } },
  { agents: { defaults: { tools: { deny: ["automations"] } } } },
  telegram({ tools: noCron }),
  telegram({ groups: { "-1": { toolsBySender: { "id:ana": noCron } } } }),
])("%j loads, and withholds the gateway's cron tool but not a plugin's", (raw) => {
  const { config, warnings } = parse(raw);
  expect([allows(config, "main"), allows(config, "main", { name: "cron", origin: "plugin" })]).toEqual([false, true]);
  expect(warnings).toContainEqual(expect.stringContaining("so it is not offered to any agent"));
});

it("an agent's ignored denial holds for that agent alone", () => {
  const { config } = parse({ agents: { list: [{ id: "A", tools: { byProvider: { p: noCron } } }, { id: "b" }] } });
  expect([allows(config, "a"), allows(config, "b")]).toEqual([false, true]);
});

it.each([
  { tools: { subagents: { tools: noCron } } },
  { gateway: { tools: noCron } },
  { tools: { byProvider: { openai: { deny: ["exec"] } } } },
  { tools: { deny: ["corn"] }, mcp: { servers: { farm: { command: "node" } } } },
  telegram({ enabled: false, tools: noCron }),
])("%j loads, and keeps the tool", (raw) => {
  expect(allows(parse(raw).config, "main")).toBe(true);
});

it("denying cron still holds back an MCP tool or server of that name", () => {
  const { config } = parse({ tools: noCron });
  for (const [server, name] of [
    ["cron", "add"],
    ["host", "cron"],
  ])
    expect(allows(config, "main", { name: `${server}__${name}`, origin: "mcp", listed: { server, name } })).toBe(false);
});
