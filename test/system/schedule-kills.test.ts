import { setTimeout as sleep } from "node:timers/promises";
import { expect, it, onTestFinished } from "vitest";
import { isFinal } from "../../machines/fate.ts";
import { AgentStore } from "../../storage/agent/store.ts";
import { newText } from "../support/fake-model.ts";
import { user } from "../support/fake-telegram.ts";
import { createTelegramInstall, until } from "../support/process.ts";

const MODEL_MS = 30;
/** After a model call begins: in the run, around its answer and its send, and as the session's next job starts. */
const KILLS_AFTER_MS = [0, 30, 35, 40, 45, 55, 70];
const TURNS = `SELECT id, prompt ->> '$.trigger.jobId' AS jobId, prompt ->> '$.trigger.dueAt' AS dueAt, fate
               FROM messages ORDER BY id`;

it("starts one turn for each occurrence, through one SIGKILL after another", async () => {
  const rig = await createTelegramInstall({}, (body) => sleep(MODEL_MS, /Say (\w+)/.exec(newText(body))[1]));
  const store = new AgentStore(rig.stateDir, "main");
  onTestFinished(() => store.db.close());
  const turns = () => store.db.all(TURNS);
  const now = Date.now();
  function seed(id, nth, schedule, nextAt) {
    const chat = 1 + nth;
    rig.telegram.earlierDm(user(chat));
    const place = nth % 2 ? { sessionKey: "agent:main:main" } : { sessionKey: `agent:main:cron:${id}`, isFresh: true };
    const delivery = { channel: "telegram", accountId: "default", to: String(chat) };
    const job = { id, kind: "job", name: id, message: `Say ${id}`, schedule, delivery, ...place };
    store.jobs.save({ ...job, createdAt: now, plannedAt: now, nextAt, failures: 0 });
    return { id, chat, nextAt };
  }
  const oneShots = Array.from({ length: 60 }, (_, nth) => {
    const at = now + nth * 100;
    return seed(`once${nth}`, nth, { kind: "at", at }, at);
  });
  const repeating = [100, 101, 102, 103].map((nth) => {
    const anchor = now + (nth % 4) * 250;
    return seed(`again${nth}`, nth, { kind: "every", everyMs: 1000, anchor }, anchor);
  });

  let cutShort = 0;
  for (const afterMs of KILLS_AFTER_MS) {
    const last = turns().at(-1)?.id ?? 0;
    const gateway = await rig.gateway();
    // A turn that meets one death after another is taken for their cause.
    await until(() => turns().every(({ id, fate }) => id > last || isFinal(fate)));
    const { script } = rig.model;
    await new Promise((called) => (rig.model.script = (body) => (called(), script(body))));
    rig.model.script = script;
    await sleep(afterMs);
    await gateway.kill();
    cutShort += store.jobs.runningSessions().length;
  }
  expect(cutShort).toBeGreaterThan(0);

  const last = turns().at(-1).id;
  const gateway = await rig.gateway();
  const goesOn = ({ id }) => turns().some((turn) => turn.jobId === id && turn.id > last && isFinal(turn.fate));
  await until(() => store.jobs.count() === repeating.length && repeating.every(goesOn));
  await gateway.kill("SIGTERM");

  const all = turns();
  expect(oneShots.map(({ id }) => all.filter(({ jobId }) => jobId === id))).toMatchObject(
    oneShots.map(({ nextAt }) => [{ dueAt: nextAt, fate: "answered" }]),
  );
  // A send that was in flight at a kill is repeated.
  expect(oneShots.map(({ chat }) => [...new Set(rig.texts(chat))])).toEqual(oneShots.map(({ id }) => [id]));
  expect(new Set(all.map(({ jobId, dueAt }) => `${jobId} ${dueAt}`)).size).toBe(all.length);
  expect(all.filter(({ fate }) => isFinal(fate) && fate !== "answered")).toEqual([]);
});
