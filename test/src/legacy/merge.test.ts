import { join } from "node:path";
import { expect, it } from "vitest";
import { findLegacyStores } from "../../../src/legacy/discovery.ts";
import { runImportStep } from "../../../src/legacy/importer.ts";
import { AgentStore } from "../../../storage/agent/store.ts";
import { configOf } from "../../support/config.ts";
import { startGateway } from "../../support/harness.ts";
import { agentDatabase } from "../../support/openclaw-database.ts";
import { assistant, user } from "../../support/openclaw.ts";
import { textOf } from "../../support/scripted-model.ts";
import { DATABASE, MAIN, registry, usingStore } from "./support.ts";

const HOUR = 3_600_000;
const turn = (text) => [user(text), assistant(`re: ${text}`)];

/** A gateway in a directory that OpenClaw uses too. `there` writes at the present, and lets an hour pass. */
async function bothGateways() {
  const harness = await startGateway({ config: { commands: { allowFrom: { "*": ["1"] } } } });
  const { stateDir, clock } = harness;
  const openclaw = agentDatabase(join(stateDir, DATABASE));
  const config = configOf();
  const options = { config, registry, stateDir, env: {}, onProgress() {} };
  const run = (step) => runImportStep(step, findLegacyStores(config, stateDir).stores, options);
  return {
    harness,
    run,
    async here(text) {
      const message = await harness.dm(text);
      await clock.advance(HOUR);
      return harness.stored(message).id;
    },
    async there(entries, options) {
      openclaw.write(MAIN, entries, { at: clock.now(), ...options });
      await clock.advance(HOUR);
    },
    async step(step = "import", before = () => undefined) {
      let reports;
      await harness.restart({ meanwhile: async () => (await before(), (reports = await run(step))) });
      return JSON.parse(JSON.stringify(reports[0]));
    },
    history: () => harness.transcript().flatMap(({ role, said }) => (role === "user" ? said[0].text : [])),
    /** What the model is shown with the next message, without the answers. */
    async shown() {
      await harness.dm("next");
      return harness.model.requests.at(-1).messages.flatMap((one) => (one.role === "user" ? textOf(one) : []));
    },
  };
}

it("gives an installation that has already moved its history, before what was said since, and only once", async () => {
  const { harness, here, there, step, history, shown } = await bothGateways();
  await there([...turn("forgotten"), { type: "reset" }, ...turn("a")], {
    row: { thinkingLevel: "high", verboseLevel: "on" },
  });
  await here("/verbose off");
  const id = await here("b");
  expect((await step("validate")).errors).toEqual([`${MAIN}: has been used here, and lacks some of what OpenClaw has`]);

  expect(await step()).toMatchObject({ imported: 1, events: 5, errors: [] });
  expect(await step()).toMatchObject({ imported: 0 });
  expect(await step("validate")).toMatchObject({ validated: 1, errors: [] });
  expect(history()).toEqual(["forgotten", "a", "b"]);
  expect(await shown()).toEqual(["a", "b", "next"]);
  const { messages, transcript, sessions } = harness.store();
  expect(transcript.get(messages.stateOf(id).entryId).entry.said[0].text).toBe("b");
  expect(sessions.get(MAIN)).toMatchObject({ overrides: { thinking: "high", verbose: "off" }, windowTurns: 3 });
});

it("does not bring back into the window what a /new here ended", async () => {
  const { here, there, step, history, shown } = await bothGateways();
  await there([...turn("a"), { type: "compaction", summary: "old", firstKeptEntryId: "e1" }]);
  await here("b");
  await here("/new");
  await here("c");
  await step();
  expect([history(), await shown()]).toEqual([
    ["a", "b", "c"],
    ["c", "next"],
  ]);
});

it("keeps a compaction that was made here, with the turns that it kept", async () => {
  const { harness, here, there, step, shown } = await bothGateways();
  await there(turn("a"));
  await here("b");
  const kept = await here("c");
  await step("import", () => {
    const store = new AgentStore(harness.stateDir, "main");
    const [id, firstKeptId] = [store.db.lastId("transcript") + 1, store.messages.stateOf(kept).entryId];
    const entry = { role: "compaction", summary: "of b", firstKeptId, tokensBefore: 1, usage: { input: 0, output: 0 } };
    store.transcript.append(MAIN, { id, at: harness.clock.now(), turn: null, entry });
    store.sessions.save({ ...store.sessions.get(MAIN), windowStart: firstKeptId, summaryId: id });
    store.db.close();
  });
  expect(await shown()).toEqual([expect.stringContaining("of b"), "c", "next"]);
});

it("follows someone who goes back and forth, through a compaction and a new session there", async () => {
  const { here, there, step, history, shown } = await bothGateways();
  await there(turn("a"));
  await step();
  await here("b");
  await there(turn("c"));
  await here("d");
  await there([...turn("e"), { type: "compaction", summary: "of a", firstKeptEntryId: "e3" }]);
  await step();
  expect(await shown()).toEqual([expect.stringContaining("of a"), "c", "d", "e", "next"]);

  await there([]);
  await there(turn("f"), { sessionId: "tomorrow" });
  await step();
  expect(history()).toEqual(["a", "b", "c", "d", "e", "next", "f"]);
  expect(await shown()).toEqual(["f", "next"]);
  expect(await step("validate")).toMatchObject({ validated: 1 });
});

it("keeps the files of the entries that it moves", async () => {
  const { harness, here, there, step } = await bothGateways();
  await there(turn("a"));
  await here("b");
  const image = { type: "image", data: btoa("bytes"), mimeType: "image/png" };
  await step("import", () => {
    const { db, transcript } = new AgentStore(harness.stateDir, "main");
    transcript.complete(MAIN, 1, { ...transcript.get(1).entry, content: [image] });
    db.close();
  });
  expect(harness.transcript()[2].content[0].data).toBe(image.data);
});

it("moves what else names an entry, and waits only with what would follow an unfinished turn", async () => {
  const { harness, here, there, step, run, history } = await bothGateways();
  await there(turn("a"));
  const id = await here("b");
  const using = (use) => usingStore(new AgentStore(harness.stateDir, "main"), ({ db }) => use(db));
  await step("inspect", async () => {
    using((db) => {
      db.run("UPDATE messages SET fate = 'running' WHERE id = ?", id);
      db.run("UPDATE outbox SET call_key = '2/call/1'");
      db.run(`INSERT INTO tasks VALUES (1, 'c', ?, 'review', 0, '{"entries":[1,2]}', '{}')`, MAIN);
    });
    expect((await run("import"))[0].errors.lines()).toEqual([]);
    expect(
      using((db) => db.get("SELECT call_key AS callKey, content, entry_id AS entryId FROM outbox, tasks, messages")),
    ).toEqual({ callKey: "6/call/1", content: '{"entries":[5,6]}', entryId: 5 });
    await there(turn("c"));
    expect((await run("import"))[0].errors.lines()).toEqual([expect.stringContaining("has an unfinished turn here")]);
    using((db) => db.run("UPDATE messages SET fate = 'answered'"));
  });
  expect(history()).toEqual(["a", "b"]);
  await step();
  expect(history()).toEqual(["a", "b", "c"]);
});
