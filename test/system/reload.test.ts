import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { createInstall, until } from "../support/process.ts";

const PLUGIN = `export default ({ word }) => ({ owners: [{ id: "parrot", claims: () => true, reply: () => word }] })`;
const configWith = (agentId, name = "Bot") => ({
  agents: { entries: { [agentId]: { name } } },
  plugins: { modules: [{ module: "./my plugin.mjs", options: { word: "ahoy" } }] },
});

it("a gateway with a plugin follows its config, and can still be reached after a bad save", async () => {
  const install = createInstall(configWith("old"));
  writeFileSync(join(install.home, "my plugin.mjs"), PLUGIN);
  const gateway = await install.gateway();
  const answer = async () => (await install.run(["chat"], "hello\n")).stdout;

  install.writeConfig(configWith("new", 7));
  await until(() => gateway.stderr.includes("The last good config stays in force"));
  expect(gateway.stderr).toContain("agents.entries.new.name: expected string");
  expect(await answer()).toBe("ahoy\n");

  install.writeConfig(configWith("new"));
  await until(() => gateway.stderr.includes("the new config is in force"));
  expect(await answer()).toBe("ahoy\n");
  expect(JSON.stringify(await install.json(["why", "hello"]))).toMatch(/agent:old:main.*agent:new:main/);
  expect(await gateway.kill("SIGTERM")).toBe(0);
});

it("a plugin that cannot be loaded stops the start, with its key and no stack trace", async () => {
  const install = createInstall(configWith("old"));
  writeFileSync(join(install.home, "my plugin.mjs"), "export default {");
  const { code, stderr } = await install.run(["gateway", "--port", "0"]);
  expect(code).not.toBe(0);
  expect(stderr).toContain("plugins.modules[0]: cannot load ./my plugin.mjs: Unexpected end of input");
  expect(stderr).not.toMatch(/^\s+at /m);
});
