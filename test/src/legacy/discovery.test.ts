import { mkdirSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, it } from "vitest";
import { chooseStores } from "../../../src/legacy/scope.ts";
import { agentFiles, T0, transcript, user } from "../../support/openclaw.ts";
import { imported, legacyState, MAIN, STORE } from "./support.ts";

const foundIn = ({ found, stateDir }) =>
  found().stores.map(({ file, agentId }) => `${agentId} ${relative(stateDir, file)}`);
const row = (more) => ({ [MAIN]: { sessionId: "s1", updatedAt: T0, ...more } });

it("finds the store of an agent that has left the config", () => {
  expect(foundIn(legacyState({ ...agentFiles("main"), ...agentFiles("old") }))).toEqual([
    `main ${STORE}`,
    "old agents/old/sessions/sessions.json",
  ]);
});

it("ignores a store that is a link or a directory, or lies behind a link that leads outside", () => {
  const state = legacyState({ "outside/sessions.json": row(), "agents/real.json": row() });
  const at = (path) => join(state.stateDir, path);
  for (const dir of ["a/sessions", "b/sessions/sessions.json", "c"])
    mkdirSync(at(`agents/${dir}`), { recursive: true });
  symlinkSync(at("agents/real.json"), at("agents/a/sessions/sessions.json"));
  symlinkSync(at("outside"), at("agents/c/sessions"));
  expect(state.found()).toEqual({
    stores: [],
    ignored: [
      /a.sessions.* is a symbolic link/,
      /b.sessions.* is not a regular file/,
      /c.sessions.* leads outside/,
    ].map((why) => expect.stringMatching(why)),
  });
});

it("looks where session.store points, for every agent on disk, and under agents/ as well", () => {
  const files = {
    "kept/bot-main/sessions.json": {},
    "kept/bot-gone/sessions.json": {},
    "kept/other/sessions.json": {},
    ...agentFiles("old"),
  };
  expect(foundIn(legacyState(files, { session: { store: "kept/bot-{agentId}/sessions.json" } }))).toEqual([
    "main kept/bot-main/sessions.json",
    "gone kept/bot-gone/sessions.json",
    "old agents/old/sessions/sessions.json",
  ]);
});

it("takes no stray file for a store when the template names the file itself", () => {
  const state = legacyState(
    { "kept/main.json": {}, "kept/package.json": {} },
    { session: { store: "kept/{agentId}.json" } },
  );
  expect(foundIn(state)).toEqual(["main kept/main.json"]);
});

it("splits a store that all agents share by the agent in each key", async () => {
  const rows = { ...row(), "agent:work:main": { sessionId: "s2" } };
  const state = await imported(
    { "all/sessions.json": rows, "all/s2.jsonl": transcript(user("at work")) },
    { session: { store: "all/sessions.json" } },
  );
  expect([state.keys("main"), state.shown("agent:work:main")]).toEqual([[MAIN], ["at work"]]);
});

it.each([
  ["a relative sessionFile", { sessionFile: "other.jsonl" }, "other.jsonl"],
  ["the path from before the directory moved", { sessionFile: "/home/gone/.openclaw/other.jsonl" }, "other.jsonl"],
  ["a path from Windows", { sessionFile: String.raw`C:\Users\gone\other.jsonl` }, "other.jsonl"],
  ["the session's ID", {}, "s1.jsonl"],
])("finds a transcript by %s", async (_, fields, name) => {
  const state = await imported({ [STORE]: row(fields), [`agents/main/sessions/${name}`]: transcript(user("found")) });
  expect(state.shown()).toEqual(["found"]);
});

it("finds a topic's transcript", async () => {
  const key = "agent:main:telegram:group:-1:topic:3";
  const state = await imported({
    [STORE]: { [key]: { sessionId: "s1" } },
    "agents/main/sessions/s1-topic-3.jsonl": transcript(user("found")),
  });
  expect(state.shown(key)).toEqual(["found"]);
});

it.each(["s1.jsonl.reset.2026-01-05T09-00-00.000Z", "s1.deleted.1767600000.jsonl", "s1.jsonl.bak.1767600000"])(
  "does not import the archive %s",
  async (name) => {
    const state = await imported({
      [STORE]: row({ sessionFile: name }),
      [`agents/main/sessions/${name}`]: transcript(user("old")),
    });
    expect(state.shown()).toEqual([]);
  },
);

it.each([{ sessionFile: "../../../private.jsonl" }, { sessionId: "../../../private" }, { sessionFile: "link.jsonl" }])(
  "reads no transcript outside the root, and says so: %j",
  async (fields) => {
    const state = legacyState({ [STORE]: row(fields), "private.jsonl": transcript(user("private")) });
    symlinkSync(join(state.stateDir, "private.jsonl"), join(state.stateDir, "agents/main/sessions/link.jsonl"));
    const [{ warnings }] = await state.step("import");
    expect([state.shown(), warnings]).toEqual([
      [],
      [expect.stringMatching(/(leads outside .*|symbolic link), so it is ignored/)],
    ]);
  },
);

it("chooses the default agent, one agent, all of them or one file", () => {
  const files = { ...agentFiles("home"), ...agentFiles("work"), "copy/agents/old/sessions/sessions.json": {} };
  const { config, stateDir } = legacyState(files, { agents: { entries: { home: {}, work: { default: true } } } });
  const agentsFor = (choice) => chooseStores(config, stateDir, choice).stores.map(({ agentId }) => agentId);
  expect(agentsFor({})).toEqual(["work"]);
  expect(agentsFor({ agent: "Home" })).toEqual(["home"]);
  expect(agentsFor({ allAgents: true })).toEqual(["home", "work"]);
  expect(agentsFor({ store: join(stateDir, "copy/agents/old/sessions/sessions.json") })).toEqual(["old"]);
  expect(() => agentsFor({ agent: "wrok" })).toThrow('There is no agent "wrok". Choose one of home, work.');
  expect(() => agentsFor({ store: join(stateDir, "none.json") })).toThrow("none.json does not exist");
});
