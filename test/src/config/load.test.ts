import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { defaultAgentId } from "../../../src/config/agents.ts";
import { directoryWith, load, problemsFrom } from "./support.ts";

const port = (number) => ({ gateway: { port: number } });
const openClaw = readFileSync(new URL("fixtures/openclaw.json5", import.meta.url), "utf8");

function problemsIn(files) {
  const dir = directoryWith(files);
  return problemsFrom(() => load(dir)).map((problem) => problem.replaceAll(`${dir}/`, ""));
}

describe("finding the file", () => {
  it("uses defaults when there is none", () => {
    const stateDir = join(directoryWith(), "new");
    expect(load(stateDir)).toMatchObject({ file: undefined, stateDir, warnings: [], config: { channels: {} } });
  });

  it("prefers the flag, then the variable, then its own name, then OpenClaw's", () => {
    const dir = directoryWith({ a: port(1), b: port(2), "chartroom.json5": port(3), "openclaw.json": port(4) });
    const env = { CHARTROOM_CONFIG_PATH: join(dir, "b") };
    const loaded = [load(dir, env, join(dir, "a")), load(dir, env), load(dir)];
    loaded.push(load(directoryWith({ "openclaw.json": port(4) })));
    expect(loaded.map(({ config }) => config.gateway.port)).toEqual([1, 2, 3, 4]);
  });

  it("refuses a named file that is missing or a directory", () => {
    const dir = directoryWith();
    expect(() => load(dir, {}, join(dir, "gone"))).toThrow("gone: does not exist (named by --config)");
    expect(() => load(dir, {}, dir)).toThrow("this is a directory");
  });

  it("does not read a .env in the working directory", () => {
    const before = process.cwd();
    onTestFinished(() => process.chdir(before));
    process.chdir(directoryWith({ ".env": "A=here" }));
    expect(load(directoryWith({ ".env": "B=state" })).env).toEqual({ B: "state" });
  });

  it("takes variables from the process, then .env, then the config", () => {
    const dir = directoryWith({
      ".env": '\uFEFFB=file\r\n  \r\nE=file\r# note\r\nexport A="file"\r\nD=file\r\n',
      "chartroom.json5": {
        env: { vars: { A: "config", B: "config", C: "config" } },
        messages: { responsePrefix: "${A} ${B} ${C} ${D}" },
      },
    });
    const { config, env } = load(dir, Object.freeze({ A: "process", D: "" }));
    expect(config.messages.responsePrefix).toBe("process file config file");
    expect(env).toEqual({ A: "process", B: "file", C: "config", D: "file", E: "file" });
  });
});

describe("reading the file", () => {
  it("loads a full OpenClaw config", () => {
    const { config, warnings } = load(directoryWith({ "openclaw.json": openClaw }));
    expect(defaultAgentId(config)).toBe("home");
    expect(config.models.providers.local.apiKey).toBe("sk-or-fixture");
    expect(config.agents.defaults.models).toEqual({ "local/small": { alias: "small" } });
    expect(config.channels.telegram).toMatchObject({ allowFrom: ["55", "tg:66"], streaming: { mode: "partial" } });
    expect(warnings.map((warning) => warning.split(":")[0])).toEqual([
      "channels.slack",
      "channels.matrix",
      "models.providers.local.models[0].compat.supportsStore",
      "agents.defaults.subagents, agents.list[0].subagents",
      "tools.exec, tools.elevated",
      "messages.queue.debounceMs",
      "commands.restart",
      "gateway.auth.allowTailscale",
      "channels.modelByChannel",
      "channels.telegram.groups.-1001.skills",
      "channels.telegram.linkPreview",
      "tools.profile",
      "Nothing is lost by ignoring these keys",
    ]);
    expect(warnings.at(-1)).toMatch(/: meta, .*agents.defaults.compaction.mode/);
    expect(warnings.join()).not.toContain("did you mean");
  });

  it("reads a file with a byte order mark and CRLF like a clean one", () => {
    const saved = load(directoryWith({ "openclaw.json": `\uFEFF${openClaw.replaceAll("\n", "\r\n")}` }));
    expect(saved.config).toEqual(load(directoryWith({ "openclaw.json": openClaw })).config);
  });

  it.each([
    ['{agents: {entries: {zeta: {name: "\\"7\\": x"}, "7": {}}}}', "zeta"],
    ["{agents: {entries: {'9': {}, '7': {}, a: {}}}}", "9"],
    ['{agents: {entries: {$include: "first.json5", "7": {}}}}', "first"],
  ])("keeps the order of agents in %s", (text, first) => {
    const { config } = load(directoryWith({ "chartroom.json5": text, "first.json5": { first: {} } }));
    expect(defaultAgentId(config)).toBe(first);
  });

  it.each([
    ["{\n  a: 1\n  b: 2\n}", "chartroom.json5:3:3: invalid character 'b'"],
    [
      "{groups: {-100: {}}}",
      "chartroom.json5:1:11: invalid character '-' (if this is an ID or a key such as -100123 or *, put it in quotes)",
    ],
    ["", "chartroom.json5: is empty: write {} for the defaults"],
    [Buffer.from("\uFEFF{}", "utf16le"), "chartroom.json5: is not UTF-8 text: save it again as UTF-8"],
  ])("says what is wrong with %j", (text, problem) => {
    expect(problemsIn({ "chartroom.json5": text })).toEqual([problem]);
  });
});

describe("includes", () => {
  it("merges files in order and sibling keys last, joining arrays", () => {
    const dir = directoryWith({
      "chartroom.json5": { tools: { $include: ["parts/a", "parts/b"], profile: "full" } },
      "parts/a": { profile: "minimal", deny: ["a"], allow: { $include: "list" } },
      "parts/b": { profile: "coding", deny: ["${B}"] },
      "parts/list": ["c"],
    });
    expect(load(dir, { B: "b" }).config.tools).toEqual({ profile: "full", deny: ["a", "b"], allow: ["c"] });
  });

  it("names the file that a wrong key came from, also after a migration", () => {
    expect(
      problemsIn({
        "chartroom.json5": { $include: ["a", "b"], gateway: { port: "x" } },
        a: { gateway: { customBindHost: 1 }, agents: { list: [{ id: "a", name: 1 }] } },
        b: { agents: { list: [{ id: "b", name: 1 }] } },
      }).map((problem) => problem.split(": expected")[0]),
    ).toEqual([
      "chartroom.json5: gateway.port",
      "a: gateway.customBindHost",
      "a: agents.list[0].name",
      "b: agents.list[1].name",
    ]);
  });

  it("reports every file that cannot be included", () => {
    expect(
      problemsIn({
        "chartroom.json5": { $include: ["gone", "broken", "loop", "big", 5], tools: { $include: "list", deny: [] } },
        broken: "{,",
        loop: { $include: "chartroom.json5" },
        big: `{}${" ".repeat(2 * 1024 * 1024)}`,
        list: [],
      }),
    ).toEqual([
      "chartroom.json5: tools.$include: has keys beside it, so the included content must be an object",
      "chartroom.json5: $include: gone does not exist",
      "broken:1:2: invalid character ','",
      "loop: $include: chartroom.json5 includes itself, directly or through other files",
      "big: is larger than 2 MB",
      "chartroom.json5: $include: expected a path, or an array of paths",
    ]);
  });

  it("follows ten levels and no more", () => {
    const chain = (levels) => ({
      "chartroom.json5": { $include: "1" },
      ...Object.fromEntries(Array.from({ length: levels }, (_, n) => [n + 1, { $include: String(n + 2) }])),
      [levels]: {},
    });
    expect(problemsIn(chain(10))).toEqual([]);
    expect(problemsIn(chain(11))).toEqual(["10: $include: 11 is included more than 10 levels deep"]);
  });

  it.each(["../state-2/port", "link"])("reads %s, outside the directory, only under an include root", ($include) => {
    const dir = directoryWith({ "state/chartroom.json5": { $include }, "state-2/port": port(5) });
    symlinkSync(join(dir, "state-2/port"), join(dir, "state/link"));
    expect(() => load(join(dir, "state"))).toThrow("is outside the config directory");
    expect(load(join(dir, "state"), { CHARTROOM_INCLUDE_ROOTS: join(dir, "state-2") }).config.gateway.port).toBe(5);
  });
});
