import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { importPending, isPending } from "../../../src/legacy/pending.ts";
import { silentLog } from "../../../src/log.ts";
import { agentDatabaseFile } from "../../../storage/agent/store.ts";
import { configOf } from "../../support/config.ts";
import { startGateway } from "../../support/harness.ts";
import { agentFiles, assistant, T0, transcript, user } from "../../support/openclaw.ts";
import { textOf } from "../../support/scripted-model.ts";
import { imported, legacyState, MAIN, registry, STORE, TRANSCRIPT } from "./support.ts";

function goOnInOpenClaw({ stateDir }, sessionId, ...entries) {
  writeFileSync(
    join(stateDir, STORE),
    JSON.stringify({ [MAIN]: { sessionId, updatedAt: T0 + 60_000, label: "later" } }),
  );
  writeFileSync(join(stateDir, `agents/main/sessions/${sessionId}.jsonl`), transcript(...entries));
}

it("counts, parses, imports and compares, and only the import writes", async () => {
  const state = legacyState(agentFiles("main"));
  expect(await state.step("inspect")).toMatchObject([{ sessions: 1, transcripts: 1, events: 0, standing: { new: 1 } }]);
  expect(await state.step("dry-run")).toMatchObject([{ events: 2, imported: 0 }]);
  expect(await state.step("validate")).toMatchObject([{ validated: 0, errors: [`${MAIN}: is not in the database`] }]);
  expect(existsSync(agentDatabaseFile(state.stateDir, "main"))).toBe(false);

  expect(await state.step("import")).toMatchObject([{ imported: 1, events: 2, errors: [] }]);
  expect(await state.step("validate")).toMatchObject([{ validated: 1, errors: [], standing: { current: 1 } }]);
  state.using(MAIN, ({ db }) => db.run("DELETE FROM transcript WHERE role = 'user'"), "write");
  expect(await state.step("validate")).toMatchObject([
    { validated: 0, errors: [expect.stringMatching(/2 events .* 1 in the database/)] },
  ]);
});

it("changes nothing when run again, and never touches OpenClaw's files", async () => {
  const state = legacyState(agentFiles("main"));
  const dir = join(state.stateDir, "agents/main/sessions");
  const files = () =>
    readdirSync(dir).map((name) => [name, readFileSync(join(dir, name), "utf8"), statSync(join(dir, name)).mtimeMs]);
  const before = files();
  await state.step("import");
  expect(await state.step("import")).toMatchObject([{ imported: 0 }]);
  expect([state.shown(), files()]).toEqual([["hello", "hi"], before]);
});

it("gives a session without a transcript an empty history, but keeps a copy whose source has gone", async () => {
  const { [STORE]: rows } = agentFiles("main");
  expect((await imported({ [STORE]: rows })).shown()).toEqual([]);
  const state = await imported(agentFiles("main"));
  rmSync(join(state.stateDir, TRANSCRIPT));
  await state.step("import");
  expect(state.shown()).toEqual(["hello", "hi"]);
});

it.each([
  ["s1", ["hello", "hi", "more"], 3],
  ["s2", ["hello", "hi", "more"], 6],
])("follows a session that went on in OpenClaw as %s, while it is unused here", async (sessionId, shown, stored) => {
  const state = await imported(agentFiles("main"));
  const [store] = state.found().stores;
  expect(isPending(store, state.stateDir)).toBe(false);
  goOnInOpenClaw(state, sessionId, user("hello"), assistant("hi"), user("more"));
  expect(isPending(store, state.stateDir)).toBe(true);
  await state.step("import");
  expect([state.shown(), state.entries().length]).toEqual([shown, stored]);
  expect(await state.step("validate")).toMatchObject([{ validated: 1 }]);
});

it("stores imported images as files, and leaves none of a copy that it replaces", async () => {
  const state = await imported(agentFiles("main"));
  for (const text of ["first", "the second"]) {
    goOnInOpenClaw(state, "s1", user([{ type: "image", data: btoa(text), mimeType: "image/png" }]));
    await state.step("import");
    expect(state.using(MAIN, ({ db }) => db.all("SELECT CAST(bytes AS TEXT) AS text FROM files"))).toEqual([{ text }]);
  }
});

it("leaves nothing of a session whose import fails halfway, and goes on with the next", async () => {
  const { [STORE]: rows, ...files } = agentFiles("main");
  const state = legacyState({ ...files, [STORE]: { ...rows, "agent:main:cron:1": { sessionId: "s2" } } });
  const refusal =
    "CREATE TRIGGER refuse BEFORE INSERT ON transcript WHEN new.role = 'assistant' BEGIN SELECT raise(ABORT, 'no room'); END";
  state.using(MAIN, ({ db }) => db.run(refusal), "write");
  expect(await state.step("import")).toMatchObject([{ imported: 1, errors: [`${MAIN}: no room`] }]);
  expect([state.keys(), state.entries()]).toEqual([["agent:main:cron:1"], []]);
  expect(isPending(state.found().stores[0], state.stateDir)).toBe(true);
});

it.each([
  ["store", "agents/bad/sessions/sessions.json"],
  ["database", "agents/bad/agent/chartroom-agent.sqlite"],
])("imports the other agents when one's %s is unreadable", async (_, file) => {
  const state = await imported({ ...agentFiles("bad"), ...agentFiles("work"), [file]: "rubbish ".repeat(99) });
  expect(state.reports.map(({ errors }) => errors.length > 0)).toEqual([true, false]);
  expect(state.shown("agent:work:main")).toEqual(["hello", "hi"]);
});

it("reports progress when the work is long, and only then", async () => {
  const state = await imported(agentFiles("main"));
  expect(state.progress).toEqual([]);
  let now = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => (now += 5000));
  onTestFinished(() => clock.mockRestore());
  await state.step("dry-run");
  expect(state.progress.at(-1)).toMatch(/sessions\.json: session 1 of 1, 100% of it$/);
});

async function gatewayAfterImport(before) {
  const harness = await startGateway();
  await before?.(harness);
  const importNow = () =>
    importPending({ config: configOf(), registry, stateDir: harness.stateDir, env: {} }, silentLog);
  const call = { type: "toolCall", id: "t1", name: "exec", arguments: {} };
  cpSync(
    legacyState(agentFiles("main", [user("I am Zoë"), assistant([call], { stopReason: "toolUse" })])).stateDir,
    harness.stateDir,
    { recursive: true },
  );
  await harness.restart({ meanwhile: importNow });
  return { harness, importNow };
}

it("goes on with an imported conversation, even one that ended in the middle of a tool call", async () => {
  const { harness } = await gatewayAfterImport();
  expect(harness.fate(await harness.dm("who am I?"))).toBe("answered");
  const { messages } = harness.model.requests[0];
  expect(messages.map(({ role }) => role)).toEqual(["user", "assistant", "toolResult", "user"]);
  expect(textOf(messages[0])).toBe("I am Zoë");
});

it("adds to a session that has been used here, before or after an import, and replaces nothing", async () => {
  const texts = (harness) => harness.transcript().flatMap(({ role, said }) => (role === "user" ? said[0].text : []));
  const earlier = await gatewayAfterImport((harness) => harness.dm("mine"));
  expect(texts(earlier.harness)).toEqual(["mine", "I am Zoë"]);

  const { harness, importNow } = await gatewayAfterImport();
  await harness.dm("mine");
  const before = harness.transcript();
  goOnInOpenClaw(harness, "s1", user("I am Zoë"), assistant("so"), user("theirs"));
  await harness.restart({ meanwhile: importNow });
  expect(harness.transcript().slice(0, -1)).toEqual(before);
  expect(texts(harness)).toEqual(["I am Zoë", "mine", "theirs"]);
});
