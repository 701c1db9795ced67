import { expect, it } from "vitest";
import { examine } from "../../../src/doctor/examine.ts";
import { loadInstallation } from "../../../src/installation.ts";
import { configLosses, unaskedLosses } from "../../../src/legacy/losses.ts";
import { directoryWith } from "../config/support.ts";

const sourceOf = (config, files) => ({ stateDirFlag: directoryWith({ "openclaw.json": config, ...files }), env: {} });
const missedWith = async (config, files) =>
  unaskedLosses(await loadInstallation(sourceOf(config, files))).map(({ missed }) => missed);
const matching = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

const QUIET = { heartbeat: { every: "0m" }, compaction: { memoryFlush: { enabled: false } } };
const NOTHING = { tools: { profile: "messaging" }, agents: { defaults: QUIET } };

it("lists what OpenClaw gives to a config that does not mention it", async () => {
  const config = { agents: { defaults: { model: "openai/a" } }, channels: { telegram: { botToken: "1:aaaaaa" } } };
  expect(await missedWith(config)).toEqual(
    matching(/shell/, /web/, /browser/, /subagents/, /compaction/, /embeddings/, /heartbeat/, /voice/),
  );
});

it("leaves out what the user did not have, or is told of by a key", async () => {
  expect(await missedWith(NOTHING)).toEqual([]);
  const tools = { deny: ["group:web", "sessions_*"], exec: { mode: "deny" } };
  expect(await missedWith({ ...NOTHING, tools, browser: { headless: true } })).toEqual([]);
  const entries = { a: {}, b: { tools: { profile: "coding", allow: ["read"] } } };
  expect(await missedWith({ ...NOTHING, agents: { defaults: QUIET, entries } })).toEqual([]);
});

it("names the user's own skills and plugins, and no plugin for a channel that Chartroom has", async () => {
  const files = {
    "workspace/skills/rota/SKILL.md": "",
    "workspace/skills/notes.txt": "",
    "skills/home/we\u001Bird/SKILL.md": "",
    "extensions/tides/index.js": "",
    "npm/projects/a/package.json": { dependencies: { "@openclaw/discord": "1" } },
    "npm/projects/b/package.json": `\uFEFF${JSON.stringify({ dependencies: { "@acme/till": "1" } })}`,
  };
  expect(await missedWith(NOTHING, files)).toEqual([
    'these skills are not loaded: rota, "we\\u001bird"',
    'these installed plugins do not load: "@acme/till", tides',
  ]);
});

it("counts a transcription service that cannot be used among the config's losses", async () => {
  const installation = await loadInstallation(sourceOf({ tools: { media: { models: [{ provider: "deepgram" }] } } }));
  expect(configLosses(installation)).toMatchObject([
    { keys: ["tools.media.models[0]"], nearest: expect.stringContaining("Use openai") },
  ]);
});

it("is shown by doctor only in a state directory that OpenClaw has used", async () => {
  const unasked = async (files) => {
    const { findings } = await examine(sourceOf({}, files), { fix: false, onProgress() {} });
    return findings.filter(({ problem }) => problem.startsWith("Unlike in OpenClaw"));
  };
  expect(await unasked({})).toEqual([]);
  expect(await unasked({ "agents/main/sessions/sessions.json": {} })).toContainEqual({
    severity: "warning",
    isAdvisory: true,
    check: "config",
    problem: expect.stringContaining("no shell"),
    fix: expect.stringContaining("mcp.servers.shell"),
  });
});
