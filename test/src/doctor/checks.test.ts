import { chmodSync, closeSync, openSync, readdirSync, writeSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { AgentStore } from "../../../storage/agent/store.ts";
import { tryLockState } from "../../../storage/lock.ts";
import { SharedStore } from "../../../storage/shared/store.ts";
import { agentFiles } from "../../support/openclaw.ts";
import { CONFIG, findingsFor, patient, telegram } from "./support.ts";

const finding = (kind, problem, fix) => {
  const [severity, check, mark] = kind.split(" ");
  const words = { problem: expect.stringMatching(problem), fix: expect.stringMatching(fix) };
  return { severity, check, ...words, ...(mark === "advisory" && { isAdvisory: true }) };
};
const OWNED = { commands: { ownerAllowFrom: ["telegram:7"] } };
const capped = { budgets: { total: { tokensPerDay: 1_000_000 } } };
const apart = { session: { dmScope: "per-channel-peer" }, ...capped };
const twoAccounts = {
  channels: { telegram: { accounts: { b: { botToken: "2:bbbbbb" }, a: { botToken: "1:aaaaaa" } } } },
};

it.each([
  ["nothing", {}],
  ["a channel with pairing", telegram()],
  ["one person in the main session", telegram({ allowFrom: [7] }, OWNED)],
  ["an open policy in listed rooms only", telegram({ groupPolicy: "open", groups: { "-1": {} } }, capped)],
  ["an open channel that is disabled", telegram({ enabled: false, groupPolicy: "open" })],
  [
    "several accounts and a default",
    { channels: { telegram: { ...twoAccounts.channels.telegram, defaultAccount: "b" } } },
  ],
])("finds nothing wrong with %s", async (_, config) => {
  expect(await findingsFor(config)).toEqual([]);
});

it.each([
  ["a wrong value", { gateway: { port: "x" } }, "error config", /chartroom\.json5: gateway\.port/, /Correct it/],
  ["no transcription", telegram({}, { tools: {} }), "note config", /Voice messages/, /Set tools\.media\.models/],
  [
    "a transcription service without its key",
    telegram({}, { tools: { media: { models: [{ provider: "groq" }] } } }),
    "warning config",
    /tools\.media\.models\[0\] transcribes nothing/,
    /Set GROQ_API_KEY/,
  ],
  ["a syntax error", "{ a: ", "error config", /chartroom\.json5:1:6/, /Correct it/],
  [
    "a listener that cannot start",
    { gateway: { auth: { mode: "password" } } },
    "error config",
    /password/,
    /does not start/,
  ],
  ["a misspelt key", { mesages: {} }, "warning config", /did you mean messages/, /Correct the misspelt/],
  ["an unknown key", { spells: {} }, "warning config advisory", /ignored: spells/, /Correct or remove/],
  ["a harmless key", { logging: { consoleStyle: "json" } }, "note config", /logging\.consoleStyle/, /None is needed/],
  ["a lost feature", { browser: { enabled: true } }, "warning config", /^browser: .* no browser/, /MCP server/],
  [
    "a missing token",
    { channels: { telegram: {} } },
    "error credentials",
    /channels\.telegram .* needs a bot token/,
    /enabled/,
  ],
  [
    "an unreadable token file",
    { channels: { telegram: { tokenFile: "/none/token" } } },
    "error credentials",
    /Cannot read/,
    /Correct/,
  ],
  [
    "a model without a key",
    { agents: { defaults: { model: "openai/m" } } },
    "error credentials",
    /has no API key\.$/,
    /^Set OPENAI_API_KEY/,
  ],
  [
    "a fallback without a key",
    { agents: { defaults: { model: { fallbacks: ["openai/m"] } } } },
    "warning credentials",
    /no API key/,
    /^Set/,
  ],
  [
    "an unset variable",
    { agents: { defaults: { workspace: "${DIR}" } } },
    "warning credentials",
    /DIR is not set/,
    /\.env/,
  ],
  [
    "a shared context",
    telegram({ allowFrom: [7, 8] }, OWNED),
    "warning access",
    /2 people .* share one context/,
    /^Set session\.dmScope/,
  ],
  [
    "open direct messages",
    telegram({ dmPolicy: "open", allowFrom: ["*"], groupAllowFrom: [7] }, apart),
    "warning access",
    /telegram\.allowFrom lets anyone/,
    /pairing/,
  ],
  [
    "open rooms",
    telegram({ groupPolicy: "open" }, capped),
    "warning access",
    /telegram\.groupPolicy lets anyone/,
    /allowlist/,
  ],
  [
    "rooms that are open by inheritance",
    { channels: { ...telegram().channels, defaults: { groupPolicy: "open" } }, ...capped },
    "warning access",
    /^channels\.defaults\.groupPolicy/,
    /allowlist/,
  ],
  ["no authentication", { gateway: { auth: { mode: "none" } } }, "warning access", /every user/, /Remove/],
  ["a port on the network", { gateway: { bind: "lan" } }, "warning access", /in the clear/, /loopback/],
  [
    "message_tool without the tool",
    { messages: { visibleReplies: "message_tool" }, tools: { profile: "minimal" } },
    "warning config",
    /tools\.profile forbids that tool/,
    /Allow the tool "message"/,
  ],
  ["several accounts and no default", twoAccounts, "warning routing", /goes from a,/, /defaultAccount to one of a, b/],
])("reports %s, with its fix", async (_, config, kind, problem, fix) => {
  expect(await findingsFor(config)).toEqual([finding(kind, problem, fix)]);
});

it("says that the demo answers", async () => {
  expect(await findingsFor({}, {}, {})).toEqual([finding("note credentials", /demo/, /ANTHROPIC_API_KEY/)]);
});

it("counts paired people among those who share a context", async () => {
  const { stateDir, examine } = patient(telegram({ allowFrom: [7] }, OWNED));
  const { db } = new SharedStore(stateDir);
  db.run(
    "INSERT INTO paired_senders (channel, account_id, sender_id, approved_at) VALUES ('telegram', 'default', '8', 0)",
  );
  db.close();
  expect((await examine()).findings).toEqual([finding("warning access", /2 people/, /dmScope/)]);
});

it("prints no credential", async () => {
  const findings = await findingsFor(
    telegram({ botToken: "not a token at all", apiRoot: "http://localhost/bot12:hidden" }),
  );
  expect(findings).toHaveLength(2);
  expect(JSON.stringify(findings)).not.toMatch(/not a token at all|hidden/);
});

it("warns of a file with a credential that others can read, and of no other", async () => {
  const { stateDir, examine } = patient(telegram(), { ".env": "COLOUR=blue" });
  chmodSync(join(stateDir, CONFIG), 0o644);
  expect((await examine()).findings).toEqual([]);
  chmodSync(stateDir, 0o755);
  expect((await examine()).findings).toEqual([
    finding("warning credentials", /chartroom\.json5 holds a credential/, /chmod 600/),
  ]);
});

it("finds a damaged database and a file that is none, also beside an invalid config", async () => {
  const { stateDir, examine } = patient({ session: 1 }, { "chartroom.sqlite": "rubbish ".repeat(99) });
  const [healthy, damaged] = ["main", "work"].map((agentId) => new AgentStore(stateDir, agentId).db);
  for (const db of [healthy, damaged]) db.close();
  const fd = openSync(damaged.file, "r+");
  writeSync(fd, Buffer.alloc(4096, 0xff), 0, 4096, 4096);
  closeSync(fd);
  expect((await examine()).findings.slice(1)).toEqual([
    finding("error storage", /chartroom\.sqlite is damaged/, /restore/),
    finding("error storage", /work.agent.chartroom-agent\.sqlite is damaged/, /restore/),
  ]);
});

it("finds a database from a newer release", async () => {
  const { stateDir, examine } = patient({});
  const { db } = new SharedStore(stateDir);
  db.run("PRAGMA user_version = 99");
  db.close();
  expect((await examine()).findings).toEqual([finding("error storage", /newer Chartroom/, /^Upgrade/)]);
});

/** Its user had nothing in OpenClaw that Chartroom lacks. */
const missingNothing = {
  tools: { profile: "minimal", media: { audio: { enabled: false } } },
  agents: { defaults: { heartbeat: { every: "0m" }, compaction: { enabled: false } } },
};

it("only reports, until it is told to fix", async () => {
  const { stateDir, examine, fix, text } = patient(telegram({ streaming: true }, missingNothing), agentFiles("main"));
  const state = () => [readdirSync(stateDir, { recursive: true }), text()];
  const before = state();
  expect((await examine()).findings).toEqual([
    finding("warning import", /sessions\.json is not wholly imported/, /--fix/),
    finding("note config", /streaming is an older spelling/, /--fix/),
  ]);
  expect(state()).toEqual(before);
  expect(await fix()).toMatchObject({
    findings: [],
    fixed: [/Saved/, /Moved/, /Imported 1 session with 2 events/].map((line) => expect.stringMatching(line)),
  });
  expect(await fix()).toMatchObject({ findings: [], fixed: [] });
});

it("imports nothing under a running gateway", async () => {
  const { stateDir, fix } = patient(missingNothing, agentFiles("main"));
  const lock = tryLockState(stateDir);
  const { findings, fixed } = await fix().finally(() => lock.release());
  expect([findings, fixed]).toEqual([[finding("error import", /not wholly imported/, /gateway is using/)], []]);
});

it("marks as advisory what OpenClaw gave unasked and an unknown key, but not what the config asks for", async () => {
  const findings = await findingsFor(
    { tools: { alsoAllow: ["exec"] }, _comment: "a" },
    { "agents/main/sessions/sessions.json": {} },
  );
  const warnings = findings.filter(({ severity, check }) => severity === "warning" && check === "config");
  expect(warnings.length).toBeGreaterThan(2);
  expect(warnings.filter(({ isAdvisory }) => !isAdvisory)).toMatchObject([
    { problem: expect.stringContaining("exec") },
  ]);
});
