import { describe, expect, it } from "vitest";
import { BUILT_IN_CHANNELS } from "../../../channels/built-in.ts";
import { ChannelRegistry } from "../../../channels/registry.ts";
import { parseConfig } from "../../../src/config/parse.ts";
import { WORKSPACE_TOOLS } from "../../../src/config/tool-rules.ts";
import { toolFilter } from "../../../src/rules/tool-policy.ts";

const parse = (raw) => parseConfig(raw, { channels: new ChannelRegistry(BUILT_IN_CHANNELS) });
function kept(raw, agentId = "main") {
  const filter = toolFilter(parse(raw).config, agentId);
  return WORKSPACE_TOOLS.flatMap((tool) => (filter.allows(tool).allowed ? tool.name : [])).join(" ");
}
const [FILES, MEMORY] = ["read write edit", "memory_search memory_get"];
const OFF = { enabled: false };
const sandboxed = (workspaceAccess, tools) => ({
  agents: { defaults: { sandbox: { mode: "all", workspaceAccess } } },
  ...(tools && { tools: { sandbox: { tools } } }),
});

describe("OpenClaw's other ways to withhold the workspace's tools", () => {
  it.each([
    [{ memory: { search: OFF } }, FILES],
    [{ agents: { defaults: { memorySearch: OFF } } }, FILES],
    [{ agents: { list: [{ id: "Main", memorySearch: OFF }] } }, FILES],
    [
      { memory: { search: OFF }, agents: { entries: { main: { memory: { search: { enabled: true } } } } } },
      `${FILES} ${MEMORY}`,
    ],
    [{ plugins: { slots: { memory: "none" } } }, FILES],
    [{ plugins: { entries: { "memory-core": OFF } } }, FILES],
    [{ tools: { byProvider: { openai: { deny: ["write", "group:memory"] } } } }, "read edit"],
    [{ tools: { toolsBySender: { "e164:nobody": { deny: ["group:fs"] } } } }, MEMORY],
    [sandboxed(), ""],
    [sandboxed("ro"), "read"],
    [sandboxed("rw"), FILES],
    [sandboxed("rw", { allow: ["read", "group:memory"] }), `read ${MEMORY}`],
  ])("%j leaves %j", (raw, expected) => {
    expect(kept(raw)).toBe(expected);
  });

  it("hold for the agent that has them, with a warning", () => {
    const raw = { agents: { entries: { main: {}, kid: { tools: { byProvider: { x: { deny: ["group:fs"] } } } } } } };
    expect([kept(raw), kept(raw, "kid")]).toEqual([`${FILES} ${MEMORY}`, MEMORY]);
    expect(parse(raw).warnings[0]).toMatch(/^agents.entries.kid.tools.byProvider: .* does not get read, write, edit$/);
  });

  it("do not call a switch ignored, nor refuse a bad limit", () => {
    const raw = { memory: { search: OFF }, agents: { defaults: { bootstrapMaxChars: "many" } } };
    expect(parse(raw).warnings).toEqual([expect.stringContaining("bootstrapMaxChars is ignored")]);
  });
});
