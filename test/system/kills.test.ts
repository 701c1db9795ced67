import { setTimeout as sleep } from "node:timers/promises";
import { expect, it, vi } from "vitest";
import { isFinal } from "../../machines/fate.ts";
import { createWorld } from "../simulation/world.ts";
import { createHold } from "../support/fake-model.ts";
import { createTelegramInstall, until } from "../support/process.ts";
import { PAY_MS, startBank } from "./kills/bank.ts";
import { brokenRules } from "./kills/checks.ts";
import { count, tooRare } from "./kills/counts.ts";
import { gather } from "./kills/evidence.ts";
import { CHUNK_LIMIT, createModel } from "./kills/model.ts";
import { APPROVER, createTraffic, JOB_MS } from "./kills/traffic.ts";

const KILLS = Number(process.env.KILLS ?? 200);
const SEED = Number(process.env.SEED ?? 1);
if (!Number.isInteger(KILLS) || KILLS < 1 || !Number.isInteger(SEED))
  throw new Error("KILLS and SEED are whole numbers");

const SHARES = { "start-up": 3, ready: 2, answers: 4, effect: 1, denial: 1, job: 1 };
const AIMS = Object.entries(SHARES).flatMap(([aim, share]) => Array(share).fill(aim));
/** About as long as a denial takes to reach the model. */
const DENIAL_MS = 10;
/** The seventh death in one step rightly sets a turn aside. So a chat that has waited through this many gets a reply first. */
const MOST_KILLS_IN_A_WAIT = 6;

/** What does not happen in time is left to the checks, which say more than a timeout. */
const happens = (check, timeout = 30_000) => vi.waitUntil(check, { timeout, interval: 10 }).then(Boolean, () => false);
const complaintsOf = ({ stderr }) => stderr.split("\n").filter((line) => /"level":[56]0/.test(line));

/** The seed fixes the traffic and the aim of each kill. Where exactly it lands is up to the machine. */
it(`keeps the guarantees through ${KILLS} SIGKILLs under load`, { timeout: 300_000 + KILLS * 9000 }, async () => {
  const world = createWorld(SEED);
  const { below, pick } = world;
  const bank = await startBank();
  const rig = await createTelegramInstall({
    telegram: { dmPolicy: "open", allowFrom: ["*"], streaming: { mode: "off" }, textChunkLimit: CHUNK_LIMIT },
    messages: { queue: { mode: "followup", debounceMsByChannel: { telegram: 0 }, cap: 10_000 } },
    mcp: { servers: { bank: { url: bank.url } } },
    tools: { ask: ["bank__pay"] },
    approvals: { approvers: [`telegram:${APPROVER}`] },
  });
  const traffic = createTraffic(world, rig.telegram);
  const model = createModel(traffic);
  rig.model.script = model.script;
  const [kills, complaints] = [[], []];
  let startUpMs = 0;

  /** Waits for the moment of a kill in a gateway that has started. Says whether the gateway got that far. */
  async function reach(aim, share, owed, hasEnded) {
    const since = kills.at(-MOST_KILLS_IN_A_WAIT)?.at ?? 0;
    const overdue = traffic.open().filter((ask) => traffic.waitsSince(ask) < since);
    const isServed = (ask) => traffic.waitsSince(ask) > since;
    if (!(await happens(() => overdue.every(isServed) || hasEnded()))) return false;
    if (aim === "answers") return happens(() => traffic.delivered() > owed || hasEnded());
    if (aim !== "ready") {
      const { promise, release } = createHold();
      bank.onEffect = () => aim === "effect" && release(2 * PAY_MS);
      traffic.onVerdict = (verdict) => aim === "denial" && verdict === "deny" && release(DENIAL_MS);
      model.onCall = ({ isJob }) => aim === "job" && isJob && release(2.5 * JOB_MS);
      // In the call, around its result's commit, or as the next step starts. None may come in this life.
      await sleep(share * (await Promise.race([promise, sleep(1000, 0)])));
    }
    return true;
  }

  for (let isAlive = true; isAlive && kills.length < KILLS; traffic.killed()) {
    const [launchedAt, aim, share] = [performance.now(), pick(AIMS), below(100) / 100];
    for (let left = 4; left > 0; left--) traffic.writePlain();
    traffic.writeBusy();
    if (aim === "effect") traffic.writePayment("approve");
    if (aim === "denial") traffic.writePayment("deny");
    const owed = traffic.delivered() + Math.floor(traffic.owed() * share);
    const gateway = rig.launch(["gateway", "--port", "0"]);
    const hasEnded = () => gateway.child.exitCode !== null;
    const linkOf = () => /http:\/\/\S+/.exec(gateway.stdout)?.[0];
    let upDate;
    if (aim === "start-up" && kills.length > 0) await sleep(startUpMs * share);
    else {
      await until(() => linkOf() || hasEnded());
      [startUpMs, upDate] = [performance.now() - launchedAt, Date.now()];
      if (hasEnded()) throw new Error(`The gateway did not start:\n${gateway.stderr}`);
      if (kills.length === 0) await traffic.addRepeatingJobs(linkOf());
      void traffic.addJob(linkOf(), aim === "job");
      isAlive = await reach(aim, share, owed, hasEnded);
      if (aim === "ready" || aim === "answers")
        for (let left = below(4); left > 0; left--) await sleep(below(10)).then(traffic.writePlain);
    }
    const kill = { at: performance.now(), date: Date.now(), upDate, isStarting: gateway.stdout === "" };
    expect(await gateway.kill(), gateway.stderr).toBeNull();
    kills.push({ ...kill, endedAt: performance.now() });
    complaints.push(...complaintsOf(gateway));
  }
  const [delivered, owed] = [traffic.delivered(), traffic.owed()];

  const gateway = await rig.gateway();
  const why = () => rig.json(["why", "--limit", String(100 * KILLS + 1000)]);
  const listJobs = async () => (await rig.json(["cron", "list"])).jobs.map(({ message }) => message);
  traffic.end();
  await happens(() => traffic.open().every(({ repeats }) => repeats));
  let fates, jobsLeft;
  const isRepeating = ({ text }) => traffic.asks.get(text)?.repeats;
  const goesOn = ({ word }) =>
    fates.some(({ text, fate, receivedAt }) => text === word && isFinal(fate) && receivedAt > kills.at(-1).date);
  await happens(async () => {
    [jobsLeft, fates] = [await listJobs(), await why()];
    const isSettled = fates.every((one) => isFinal(one.fate) || isRepeating(one));
    return isSettled && jobsLeft.every((text) => isRepeating({ text })) && traffic.open().every(goesOn);
  });
  await gateway.kill("SIGTERM");
  traffic.look();

  const seen = gather({ telegram: rig.telegram, model, bank, traffic, kills, fates: await why(), jobsLeft });
  const counts = count(seen);
  console.info({ seed: SEED, ...counts });
  expect.soft(brokenRules(seen)).toEqual({});
  expect.soft([...complaints, ...complaintsOf(gateway)]).toEqual([]);
  expect.soft(kills.length, "every gateway does some work").toBe(KILLS);
  expect.soft(delivered, "most of the work is done by processes that are killed").toBeGreaterThan(owed);
  expect.soft(tooRare(counts)).toEqual([]);
});
