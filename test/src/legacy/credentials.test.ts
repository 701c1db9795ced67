import { existsSync, mkdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { outrankedKeyWarnings } from "../../../src/agent/models/keys.ts";
import { findProvider } from "../../../src/agent/models/providers.ts";
import { keyLine, parseKeys, providerVariable } from "../../../src/config/secrets/imported.ts";
import { checkKeys } from "../../../src/doctor/keys.ts";
import { findCredentials } from "../../../src/legacy/credentials/import.ts";
import { Sqlite } from "../../../storage/sqlite.ts";
import { directoryWith, load, telegram } from "../config/support.ts";

const key = (provider, value) => ({ type: "api_key", provider, key: value });
const stored = (id) => ({ source: "store", provider: "default", id });
const custom = (more) => ({ baseUrl: "http://127.0.0.1:9/v1", ...more });

function database(file, version, tables) {
  mkdirSync(dirname(file), { recursive: true });
  const db = new Sqlite(file);
  db.pragma("synchronous = OFF");
  db.pragma(`user_version = ${version}`);
  for (const [table, rows] of Object.entries(tables)) {
    db.exec(`CREATE TABLE ${table}`);
    for (const row of rows)
      db.prepare(`INSERT INTO ${table.split("(")[0]} VALUES (${row.map(() => "?").join()})`).run(row);
  }
  db.close();
}

function state({
  config = {},
  profiles = {},
  order,
  secrets = [],
  agents = {},
  files,
  version = 18,
  agentVersion = 23,
}) {
  const dir = directoryWith({ "openclaw.json": config, ...files });
  database(join(dir, "state/openclaw.sqlite"), version, {
    "config_machine_state(state_key, value_json)": [
      ["authProfiles.store", JSON.stringify({ version: 1, profiles })],
      ["authProfiles.state", JSON.stringify({ order })],
    ],
    "secret_store_entries(name, value, scope_kind, deleted_at_ms)": secrets.map(
      ([name, value, scope = "team", gone = null]) => [name, value, scope, gone],
    ),
  });
  for (const [id, own] of Object.entries(agents)) {
    database(join(dir, "agents", id, "agent/openclaw-agent.sqlite"), agentVersion, {
      "auth_profile_store(store_key, store_json)": [["primary", JSON.stringify({ version: 1, profiles: own })]],
      "auth_profile_state(state_key, state_json)": [],
    });
  }
  const keyOf = (id, env) => {
    const loaded = load(dir, env);
    return findProvider(loaded.config, loaded.env, id).apiKey;
  };
  return { dir, keyOf, find: (env) => findCredentials(load(dir, env), dir) };
}

const fates = ({ credentials }) =>
  Object.fromEntries(
    credentials.map(({ what, status }) => [what.replace(/^The (key|stored secret|variable) |"/g, ""), status]),
  );

it("copies keys and secrets so that they are used, once, and shows none", async () => {
  const { dir, find, keyOf } = state({
    config: {
      gateway: { auth: { token: stored("GATE") } },
      models: { providers: { "My-Proxy": custom(), lab: custom({ apiKey: "lab:manual" }) } },
      auth: { profiles: { "lab:manual": {} } },
      ...telegram({ accounts: { work: { botToken: stored("TELEGRAM_BOT_TOKEN") } } }),
    },
    profiles: {
      "anthropic:a": key("anthropic", "value-1"),
      "my-proxy:a": key("my-proxy", "value-2"),
      "lab:manual": key("lab", "value-3"),
      "groq:a": { type: "api_key", provider: "groq", keyRef: stored("GROQ") },
    },
    secrets: [
      ["GATE", "value-4"],
      ["TELEGRAM_BOT_TOKEN", "value-5"],
      ["GROQ", "value-6"],
      ["HTTPS_PROXY", "value-7"],
    ],
  });
  expect(load(dir).warnings).toContainEqual(expect.stringMatching(/^models.providers.lab.apiKey: .*chartroom migrate/));
  const found = await find();
  expect(JSON.stringify(found)).not.toContain("value-");
  expect(existsSync(found.file)).toBe(false);

  expect(found.copy()).toHaveLength(6);
  const { config, env, secrets, watched } = load(dir);
  expect(["anthropic", "My-Proxy", "lab", "groq"].map((id) => keyOf(id))).toEqual([
    "value-1",
    "value-2",
    "value-3",
    "value-6",
  ]);
  expect(config.gateway.auth.token).toBe("value-4");
  expect(config.channels.telegram.accounts).toEqual({ work: { botToken: "value-5" } });
  expect(env.HTTPS_PROXY).toBeUndefined();
  expect(secrets).toEqual(expect.arrayContaining([1, 2, 3, 4, 5, 6].map((n) => `value-${n}`)));
  expect(watched).toContain(found.file);
  expect(statSync(found.file).mode & 0o777).toBe(0o600);

  const edited = readFileSync(found.file, "utf8").replace("value-1", "newer");
  writeFileSync(found.file, edited);
  const again = await find();
  expect([found.copy(), again.copy(), readFileSync(found.file, "utf8")]).toEqual([[], [], edited]);
  expect(new Set(Object.values(fates(again)))).toEqual(new Set(["present", "unused"]));
});

it("takes OpenClaw's first choice, and says what is left", async () => {
  const env = { OPENAI_API_KEY: "old", GROQ_API_KEY: "everyone's", XAI_API_KEY: "x", OPENCLAW_GATEWAY_TOKEN: "t" };
  const { find, keyOf } = state({
    config: { agents: { entries: { main: {}, work: {} } }, ...telegram({ botToken: stored("GONE") }) },
    profiles: {
      "openai:a": key("openai", "second"),
      "openai:b": key("openai", "first"),
      "openai:login": { type: "oauth", provider: "openai", access: "a" },
      "anthropic:plan": { type: "token", provider: "anthropic", token: "sk-ant-oat01-a" },
      "xai:a": { type: "api_key", provider: "xai", keyRef: { source: "env", id: "XAI_API_KEY" } },
      "zai:a": { type: "api_key", provider: "zai", keyRef: { source: "file", provider: "mine", id: "/zai" } },
    },
    order: { openai: ["openai:login", "openai:b", "openai:a"] },
    secrets: [
      ["GONE", "deleted", "team", 1],
      ["account", "{}", "identity"],
    ],
    agents: {
      work: {
        "openai:b": key("openai", "work's"),
        "groq:w": key("groq", "work's"),
        "mistral:w": key("mistral", "only"),
      },
    },
  });
  const found = await find(env);
  expect(fates(found)).toEqual({
    "openai:b": "new",
    "openai:a": "left",
    "openai:login": "left",
    "anthropic:plan": "left",
    "xai:a": "present",
    "zai:a": "left",
    "openai:b of the agent work": "left",
    "groq:w of the agent work": "left",
    "mistral:w of the agent work": "new",
    GONE: "left",
    account: "left",
    OPENCLAW_GATEWAY_TOKEN: "left",
  });
  found.copy();
  expect(["openai", "groq", "mistral"].map((id) => keyOf(id, env))).toEqual(["old", "everyone's", "only"]);
  expect(found.credentials[0].note).toMatch(/OPENAI_API_KEY holds another value, which is used/);
  expect(keyOf("openai")).toBe("first");
});

it("lets a key that is set later replace a copied one, or says why it does not", async () => {
  const { dir, find, keyOf } = state({
    config: { gateway: { auth: { token: stored("GATE") } }, models: { providers: { groq: { apiKey: "groq:a" } } } },
    profiles: { "openai:a": key("openai", "leaked"), "groq:a": key("groq", "leaked") },
    secrets: [["GATE", "leaked"]],
  });
  (await find()).copy();
  writeFileSync(join(dir, ".env"), "OPENAI_API_KEY=new\nGATE=new\nGROQ_API_KEY=new\n");
  const { config, env } = load(dir);
  expect([keyOf("openai"), config.gateway.auth.token]).toEqual(["new", "new"]);
  expect(outrankedKeyWarnings(config, env)).toEqual([expect.stringMatching(/^GROQ_API_KEY is not used/)]);
});

it("has doctor name the keys that the config does not, and copy no large database", async () => {
  const { dir } = state({
    config: { gateway: { auth: { token: stored("GATE") } } },
    secrets: [["GATE", "a"]],
    agents: { main: { "openai:a": key("openai", "b") } },
  });
  expect(await checkKeys(load(dir))).toMatchObject([
    { problem: expect.stringContaining("openai:a"), isAdvisory: true },
  ]);
  truncateSync(join(dir, "agents/main/agent/openclaw-agent.sqlite"), 2 ** 26);
  expect(await checkKeys(load(dir))).toMatchObject([{ severity: "note" }]);
});

it("reads the older files, and names each one that it cannot read", async () => {
  const { find, keyOf } = state({
    version: 99,
    files: {
      "agents/main/agent/auth-profiles.json": `\uFEFF${JSON.stringify({ version: 1, profiles: { "openai:a": key("openai", "a") } })}`,
      "agents/flat/agent/auth-profiles.json": { groq: { apiKey: "b" } },
      "agents/torn/agent/auth-profiles.json": '{"profiles": hunter2',
    },
  });
  const found = await find();
  expect(found.problems).toEqual([
    expect.stringContaining("version 99"),
    expect.stringMatching(/torn.*not a JSON object\.$/),
  ]);
  found.copy();
  expect([keyOf("openai"), keyOf("groq")]).toEqual(["a", "b"]);
});

it("writes any value so that it reads back, and lets a later line win", () => {
  const values = ["a#b", " a ", "'\"`", "a\\", "a\\n", "a\r\nB=c\n", "é\u2028😀", "${A}", "\0", "plain"];
  const text = values.map((value, at) => keyLine(`V${at}`, value)).join("");
  expect(Object.values(parseKeys(text))).toEqual(values);
  expect(Object.values(parseKeys(text.replaceAll("\n", "\r\n")))).toEqual(values);
  expect(parseKeys(`${text}V0=mine`).V0).toBe("mine");
});

it("gives no two providers one variable", () => {
  const ids = ["a-b", "a_b", "a.b", "a--b", "a:b", "甲", "乙"];
  expect(new Set(ids.map(providerVariable)).size).toBe(ids.length);
});

it.each([
  [1, 1, "DROP TABLE config_machine_state; DROP TABLE secret_store_entries"],
  [15, 19, "DROP TABLE secret_store_entries"],
])("takes an agent's key beside shared schema %i, which has no secret store", async (version, agentVersion, drop) => {
  const { dir, find, keyOf } = state({ version, agentVersion, agents: { main: { "openai:a": key("openai", "a") } } });
  new Sqlite(join(dir, "state/openclaw.sqlite")).exec(drop).close();
  const found = await find();
  expect(found.problems).toEqual([]);
  found.copy();
  expect(keyOf("openai")).toBe("a");
});
