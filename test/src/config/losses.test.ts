import { describe, expect, it } from "vitest";
import { BUILT_IN_CHANNELS } from "../../../channels/built-in.ts";
import { ChannelRegistry } from "../../../channels/registry.ts";
import { parseConfig } from "../../../src/config/parse.ts";
import { BUILT_IN_TOOLS, WORKSPACE_TOOLS } from "../../../src/config/tool-rules.ts";
import { activationOf } from "../../../src/inbound/mentions/gate.ts";
import { problemsFrom, telegram } from "./support.ts";

const channels = new ChannelRegistry(BUILT_IN_CHANNELS);
const parse = (raw, pluginTools = []) => parseConfig(raw, { channels, pluginTools });
const defaults = (block) => ({ agents: { defaults: block } });
const plugins = (entries) => ({ plugins: { entries } });
const harmless = (keys) => `Nothing is lost by ignoring these keys: ${keys}`;
const loss = (keys, missed, nearest = /\w\.$/) => ({
  keys: [keys].flat(),
  missed: expect.stringMatching(missed),
  nearest: expect.stringMatching(nearest),
});

describe("a key that nothing reads", () => {
  it.each([
    [{ cron: { failureAlert: { mode: "webhook" } } }, "cron.failureAlert.mode", /never posted to a URL/],
    [defaults({ heartbeat: { lightContext: true } }), "agents.defaults.heartbeat.lightContext", /more tokens/],
    [{ hooks: { enabled: false, internal: { enabled: true } } }, "hooks.internal", /HOOK\.md/],
    [{ memory: { search: { provider: "openai" } } }, "memory.search.provider", /not by embeddings/],
    [defaults({ memorySearch: { extraPaths: ["a"] } }), "agents.defaults.memorySearch.extraPaths", /outside/],
    [{ memory: { search: { sources: ["sessions"] } } }, "memory.search.sources", /past conversations/],
    [{ memory: { backend: "qmd" } }, "memory.backend", /back end/],
    [defaults({ compaction: { memoryFlush: { enabled: true } } }), "agents.defaults.compaction.memoryFlush", /notes/],
    [defaults({ params: { temperature: 0 } }), "agents.defaults.params.temperature", /not sent/],
    [{ agents: { list: [{ id: "a", tts: { auto: "always" } }] } }, "agents.list[0].tts", /never spoken/],
    [plugins({ mine: { enabled: true, config: { a: 1 } } }), "plugins.entries.mine", /do not load/],
    [{ auth: { profiles: { me: { mode: "oauth" } } } }, "auth.profiles.me", /OAuth/],
    [{ gateway: { controlUi: { enabled: false } } }, "gateway.controlUi.enabled", /always served/],
    [telegram({ accounts: { a: { linkPreview: false } } }), "channels.telegram.accounts.a.linkPreview", /previews/],
    [telegram({ groups: { "-1": { skills: ["a"] } } }), "channels.telegram.groups.-1.skills", /skills/],
    [{ channels: { matrix: {} } }, "channels.matrix", /no adapter/],
    [
      {
        ...defaults({ sandbox: { mode: "all", workspaceAccess: "rw" } }),
        tools: { sandbox: { tools: { alsoAllow: ["group:memory"] } } },
      },
      "agents.defaults.sandbox.mode",
      /no sandbox/,
    ],
  ])("is one loss and one warning in %j", (raw, key, missed) => {
    const { losses, warnings } = parse(raw);
    expect(losses).toEqual([loss(key, missed)]);
    expect(warnings).toEqual([`${key}: ${losses[0].missed}`]);
  });

  it.each([
    [{ meta: { lastTouchedVersion: "1" }, logging: { consoleStyle: "json" } }, "meta, logging.consoleStyle"],
    [{ browser: { enabled: false, headless: true } }, "browser"],
    [{ tts: { auto: "off", provider: "a" }, discovery: { mdns: { mode: "off" } } }, "tts, discovery"],
    [{ memory: { backend: "builtin", search: { sources: ["memory"] } } }, "memory"],
    [{ cron: { enabled: false, webhookToken: "a" } }, "cron.webhookToken"],
    [telegram({ enabled: false, customCommands: [{}] }), "channels.telegram.customCommands"],
    [plugins({ openai: { enabled: true }, mine: { enabled: false, config: { a: 1 } } }), "plugins.entries"],
  ])("loses nothing in %j", (raw, keys) => {
    expect(parse(raw)).toMatchObject({ losses: [], warnings: [harmless(keys)] });
  });

  it("is not called harmless unless it is known to be, even beside keys that are", () => {
    const memory = { citations: "on", future: false, search: { extraPaths: ["a"] } };
    expect(parse({ memory, ...defaults({ params: { cacheRetension: "long" } }) }).warnings).toEqual([
      expect.stringMatching(/^memory\.search\.extraPaths: /),
      "These keys are ignored: memory.future, agents.defaults.params.cacheRetension (did you mean cacheRetention?)",
      harmless("memory.citations"),
    ]);
  });
});

describe("a key that is read in part", () => {
  it.each([
    [{ plugins: { allow: ["telegram"], deny: ["irc"], entries: { telegram: { enabled: true } } } }],
    [{ tools: { media: { models: [{ type: "cli", command: "a", args: [], capabilities: ["audio"] }] } } }],
    [{ memory: { search: { enabled: false } } }],
    [defaults({ models: { "a/b": { alias: "b" } }, model: "b" })],
  ])("is not called ignored in %j", (raw) => expect(parse(raw).warnings).toEqual([]));

  it("has only the rest called ignored", () => {
    const tools = { sandbox: { tools: { alsoAllow: ["message"] } } };
    expect(parse({ tools, ...defaults({ sandbox: { mode: "all", scope: "agent" } }) }).warnings).toEqual([
      expect.stringMatching(/^agents\.defaults\.sandbox\.mode: there is no sandbox/),
      expect.stringMatching(/^agents\.defaults\.sandbox\.mode: keeps the workspace from/),
      harmless("agents.defaults.sandbox.scope"),
    ]);
  });

  it("keeps the other models' aliases beside an entry that is wrong", () => {
    const { config, warnings } = parse(defaults({ models: { "a/b": { alias: "b" }, "a/c": "c" } }));
    expect(config.agents.defaults.models).toEqual({ "a/b": { alias: "b" } });
    expect(warnings).toEqual([expect.stringMatching(/so agents\.defaults\.models\."a\/c" is ignored$/)]);
  });
});

it.each([
  [{ tools: { media: { models: [{ provider: "google", capabilities: ["video"] }] } } }, "tools.media.models[0]"],
  [telegram({ sendReadReceipts: true }), "channels.telegram.sendReadReceipts"],
  [{ channels: { irc: { ackReaction: "👀" } } }, "channels.irc.ackReaction"],
  [{ channels: { line: { groups: { "*": { topics: { 1: {} } } } } } }, 'channels.line.groups."*".topics'],
  [
    { models: { providers: { a: { models: [{ id: "b", compat: { thinkingFormat: "ant-ling" } }] } } } },
    "models.providers.a.models[0].compat.thinkingFormat",
  ],
])("warns of %j, which is valid and does nothing", (raw, key) => {
  expect(parse(raw).losses).toEqual([loss(key, /\w/)]);
});

describe("a tool that Chartroom lacks", () => {
  const grant = { alsoAllow: ["message", "Exec"] };

  it.each([
    [{ tools: grant }, "tools"],
    [{ agents: { list: [{ id: "a", tools: grant }] } }, "agents.list[0].tools"],
    [{ tools: { toolsBySender: { "*": grant } } }, 'tools.toolsBySender."*"'],
    [telegram({ groups: { "-1": { tools: grant } } }), "channels.telegram.groups.-1.tools"],
    [telegram({ direct: { 5: { tools: grant } } }), "channels.telegram.direct.5.tools"],
  ])("is named where %j grants it", (raw, policy) => {
    expect(parse(raw).losses).toEqual([loss(`${policy}.alsoAllow[1] ("Exec")`, /no shell/, /MCP server/)]);
  });

  it("is told of once, however many keys ask for it", () => {
    const tools = { profile: "full", allow: [], alsoAllow: ["group:runtime"], exec: { host: "gateway" } };
    expect(parse({ tools }).losses).toEqual([
      loss(["tools.exec", 'tools.alsoAllow[0] ("group:runtime")'], /no shell/),
      loss("tools.profile", /for: web search \(web_search\), a browser \(browser\), subagents/),
    ]);
  });

  it("is listed for a profile unless it is denied, switched off or replaced", () => {
    const missed = (tools, more) => parse({ tools, ...more }).losses.map((each) => each.missed.split(": ")[1]);
    const deny = ["group:sessions", "image_generate"];
    expect(missed({ profile: "coding", deny })).toEqual(["a shell (exec), web search (web_search)"]);
    const more = { browser: { enabled: false }, mcp: { servers: { shell: { command: "a" } } } };
    expect(missed({ profile: "full", deny }, more)).toEqual(["web search (web_search)"]);
    expect(missed({ profile: "coding", allow: ["cron"] })).toEqual([]);
  });

  it("is none of its own tools", () => {
    const alsoAllow = [...BUILT_IN_TOOLS, ...WORKSPACE_TOOLS].map(({ name }) => name);
    expect(parse({ tools: { alsoAllow: [...alsoAllow, "memory_*"] } }).losses).toEqual([]);
  });

  it("is not missed where it is denied, or a plugin has it", () => {
    expect(parse({ tools: { allow: ["exec", "*"], deny: ["group:runtime", "browser"] } }).warnings).toEqual([]);
    expect(parse({ tools: grant }, ["exec"]).warnings).toEqual([]);
  });
});

it.each([
  [{ tools: { byProvider: { a: { profile: "minimal" } } } }, /an agent of its own/],
  [{ channels: { googlechat: { groups: { "spaces/A": { users: ["users/1"] } } } } }, /write allowFrom in its place/],
  [{ channels: { qqbot: { groups: { "*": { commandLevel: "safety" } } } } }, /commands\.allowFrom/],
])("says what to write in place of %j, which is refused", (raw, edit) => {
  expect(problemsFrom(() => parse(raw))).toEqual([expect.stringMatching(edit)]);
});

it("follows requireMention on Slack's own block, where a channel's entry does not set it", () => {
  const { config, warnings } = parse({
    channels: { slack: { requireMention: false, channels: { C1: {}, C2: { requireMention: true } } } },
  });
  const inRoom = (id) => ({ channel: "slack", accountId: "default", peer: { kind: "channel", id } });
  const activations = ["C1", "C2"].map((id) => activationOf(config, {}, inRoom(id), undefined).value);
  expect(activations).toEqual(["always", "mention"]);
  expect(warnings.join()).not.toContain("requireMention");
});
