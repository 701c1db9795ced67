import { describe, expect, it } from "vitest";
import { findingsFor, telegram } from "./support.ts";

const said = async (...given) =>
  (await findingsFor(...given)).map(({ severity, problem, fix }) => `${severity}: ${problem} ${fix}`);

describe("doctor on the workspace", () => {
  it("names what is cut, and what is not read", async () => {
    const files = {
      "workspace/AGENTS.md": "x".repeat(20_001),
      "workspace/memory.md": "old",
      "workspace/TOOLS.md": "old",
    };
    expect(await said({}, files)).toEqual([
      expect.stringMatching(/^warning: .*AGENTS\.md has 20001 characters.* raise agents\.defaults\.bootstrapMaxChars/),
      expect.stringMatching(/^warning: .*memory\.md is not given.* into MEMORY\.md/),
      expect.stringMatching(/^note: .*TOOLS\.md is not given/),
    ]);
  });

  it("says if one of several agents does not use the workspace that OpenClaw gave it", async () => {
    const config = { agents: { entries: { main: {}, ops: {} } } };
    const files = { "workspace-main/SOUL.md": "A pirate." };
    expect(await said(config, files)).toEqual([]);
    expect(await said(config, { ...files, "workspace/AGENTS.md": "Mine." })).toEqual([
      expect.stringMatching(/^warning: The agent main uses .*workspace, and not .*workspace-main/),
    ]);
  });

  it("says that a memory needs an owner", async () => {
    const files = { "workspace/MEMORY.md": "A fact." };
    const listed = { dmPolicy: "allowlist", allowFrom: ["1"] };
    expect(await said(telegram(listed), files)).toEqual([
      expect.stringMatching(/^warning: .*MEMORY\.md.*commands\.ownerAllowFrom/),
    ]);
    expect(await said(telegram(listed))).toEqual([expect.stringMatching(/^note: Nobody is an owner/)]);
    expect(await said(telegram(listed, { commands: { ownerAllowFrom: ["telegram:1"] } }), files)).toEqual([]);
  });
});
