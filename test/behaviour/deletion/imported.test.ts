import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { Gateway } from "../../../src/gateway.ts";
import { OPERATIONS } from "../../../src/operator/operations.ts";
import { SharedStore } from "../../../storage/shared/store.ts";
import { DATABASE, imported, MAIN, registry, STORE, withDatabase } from "../../src/legacy/support.ts";
import { said } from "../../support/openclaw-database.ts";
import { agentFiles, assistant, T0, user } from "../../support/openclaw.ts";
import { residue } from "../../support/residue.ts";
import { ADA, WORD } from "./support.ts";

/** As a command does when no gateway runs. Afterwards OpenClaw's store changes, and is imported again. */
async function operateAndImport(state, name, input) {
  const { config, stateDir } = state;
  const gateway = new Gateway({ config, stateDir, env: {}, channels: registry.all() });
  const result = await OPERATIONS[name].run(gateway.operator, input).finally(() => gateway.close());
  writeFileSync(join(stateDir, STORE), JSON.stringify({ [MAIN]: { sessionId: "s1", updatedAt: T0 + 60_000 } }));
  expect(await state.step("import")).toMatchObject([{ imported: 0, errors: [] }]);
  expect(residue(stateDir, [WORD])).toEqual([`agents/main/sessions/s1.jsonl:${WORD}`]);
  expect(result.unreached).toMatchObject([{ path: join(stateDir, "agents/main/sessions") }]);
  return result;
}

it("never imports a deleted session again", async () => {
  const state = await imported(agentFiles("main", [user(WORD), { type: "custom", data: WORD }, assistant("hi")]));
  await operateAndImport(state, "sessions/delete", { key: MAIN });
  expect(state.keys()).toEqual([]);
});

it("takes the imported turns that name a person out of a shared session, and counts those that name nobody", async () => {
  const hers = [
    user(`{"sender_id": "${ADA.id}"}\n${WORD}`),
    assistant(`a ${WORD}!`),
    user(`Ada Q: ${WORD}`),
    assistant("oh"),
  ];
  const aside = { type: "custom", data: `${ADA.id} ${WORD}` };
  const state = await imported(agentFiles("main", [user("aardvark"), assistant("hi"), ...hers, aside]));
  const who = { channel: "telegram", senderId: ADA.id, names: ["Ada Q"], yes: true };
  expect(await operateAndImport(state, "people/forget", who)).toMatchObject({
    sessions: [{ entries: 4, unattributed: 1 }],
  });
  expect(state.shown()).toEqual(["aardvark", "hi"]);
});

it("finds a person's imported turns by the ID that OpenClaw's database has beside them, and names that database", async () => {
  const { config, stateDir, openclaw, step, shown } = withDatabase();
  const others = [said("Is Ada Q here?", "77", "Bo"), assistant("no")];
  openclaw.write(MAIN, [said(WORD, ADA.id, "Ada Q"), assistant(`a ${WORD}!`), ...others]);
  await step("import");
  const gateway = new Gateway({ config, stateDir, env: {}, channels: registry.all() });
  const who = { channel: "telegram", senderId: ADA.id, yes: true };
  const result = await OPERATIONS["people/forget"].run(gateway.operator, who).finally(() => gateway.close());
  expect(result).toMatchObject({
    sessions: [{ entries: 2, unattributed: 0 }],
    unreached: ["", "-shm", "-wal"].map((part) => ({ path: join(stateDir, DATABASE + part) })),
  });
  expect(shown()).toEqual(["Is Ada Q here?", "no"]);
});

it("does not bring back a session or a person that was deleted before its import", async () => {
  const { config, stateDir, openclaw, step, keys } = withDatabase();
  const [deleted, hers, other] = [1, 2, 3].map((id) => `agent:main:telegram:group:-${id}`);
  openclaw.write(deleted, [said(WORD, "77", "Bo")]);
  openclaw.write(hers, [said(WORD, ADA.id, "Ada Q")]);
  openclaw.write(other, [said("hello", "77", "Bo")]);
  const gateway = new Gateway({ config, stateDir, env: {}, channels: registry.all() });
  await OPERATIONS["people/forget"].run(gateway.operator, { channel: "telegram", senderId: ADA.id, yes: true });
  await gateway.operator.deleter.delete({ key: deleted }).finally(() => gateway.close());
  expect(await step("import")).toMatchObject([{ imported: 1, deleted: 2, warnings: { length: 2 } }]);

  const { db } = new SharedStore(stateDir);
  db.run("DELETE FROM deletion_marks");
  db.close();
  expect([await step("import"), keys()]).toMatchObject([[{ deleted: 2 }], [other]]);
});
