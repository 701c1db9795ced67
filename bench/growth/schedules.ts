import { setTimeout as sleep } from "node:timers/promises";
import { firstOccurrence } from "../../src/rules/schedule.ts";
import { AgentStore } from "../../storage/agent/store.ts";
import { newText } from "../../test/support/fake-model.ts";
import { user } from "../../test/support/fake-telegram.ts";
import { medians, now, percentile, print, range, waitFor } from "../rig/figures.ts";
import { withRig } from "../rig/rig.ts";
import { seededChat } from "./seed.ts";

const DAY_MS = 86_400_000;
const MOST_GROWTH = 1.1;
const MODEL_MS = 200;
/** Jobs get three quarters of them, which is more than one core can keep busy. */
const SLOTS = 64;
const PERSON = 1;
const PAUSE_MS = 600;
/** The gateway has this long to start before the jobs fall due. */
const LEAD_MS = 4000;

const CONFIG = {
  cron: { enabled: true },
  defaults: { maxConcurrent: SLOTS },
  telegram: { dmHistoryLimit: 20 },
  messages: { inbound: { debounceMs: 0, maxPerMinute: 0 } },
};

const chatAt = (chat) => ({ channel: "telegram", accountId: "default", to: String(chat) });
const sessionOf = (chat) => `agent:main:telegram:direct:${chat}`;
const inFresh = (id, chat) => ({ sessionKey: `agent:main:cron:${id}`, isFresh: true, delivery: chatAt(chat) });

function reminderIn(chat) {
  const id = String(chat);
  const maker = { channel: "telegram", accountId: "default", peer: { kind: "direct", id }, sender: { id } };
  return { kind: "reminder", sessionKey: sessionOf(chat), delivery: chatAt(chat), maker };
}

function withStore({ stateDir }, work) {
  const store = new AgentStore(stateDir, "main");
  try {
    return store.db.atomically(() => work(store));
  } finally {
    store.db.close();
  }
}

/** `fieldsOf(id, nth)` gives a job's schedule and place. */
function seed(rig, count, fieldsOf) {
  const createdAt = Date.now();
  const firsts = new Map();
  withStore(rig, ({ jobs }) => {
    for (const nth of range(count)) {
      const id = `job${seededChat(nth)}`;
      const fields = fieldsOf(id, nth);
      if (!firsts.has(fields.schedule)) firsts.set(fields.schedule, firstOccurrence(fields.schedule, createdAt));
      const times = { createdAt, plannedAt: createdAt, nextAt: firsts.get(fields.schedule) };
      jobs.save({ id, kind: "job", name: id, message: "Write the report.", failures: 0, ...times, ...fields });
    }
  });
}

/** A third each of one-shots, intervals and expressions, and half of each are reminders. None is due for a day. */
function seedWaiting(rig, count) {
  const later = Date.now() + DAY_MS;
  const month = 1 + ((new Date().getUTCMonth() + 6) % 12);
  const expressions = range(60).map((minute) => ({
    kind: "cron",
    expression: `${minute} 9 * ${month} 1-5`,
    timeZone: "Europe/Berlin",
  }));
  seed(rig, count, (id, nth) => ({
    ...(nth % 2 ? reminderIn(seededChat(nth)) : inFresh(id, seededChat(nth))),
    schedule: [
      { kind: "at", at: later + nth * 1000 },
      { kind: "every", everyMs: 7 * DAY_MS, anchor: later + nth * 1000 },
      expressions[nth % expressions.length],
    ][nth % 3],
  }));
}

function stored({ repeats, quick }) {
  const count = quick ? 10_000 : 100_000;
  return withRig("chartroom", { config: CONFIG }, (full) =>
    withRig("chartroom", { config: CONFIG }, async (empty) => {
      const rigs = [full, empty];
      for (const rig of rigs) await rig.startUp().then(() => rig.gateway.stop());
      seedWaiting(full, count);
      // A start is short and varies much, so it is repeated more.
      const starts = await medians(rigs, 3 * repeats, async (rig) => ({
        "start to first reply, ms": await rig.startUp().finally(() => rig.gateway.stop()),
      }));
      const idle = await medians(rigs, repeats, async (rig) => {
        await rig.startUp();
        await sleep(quick ? 1000 : 4000);
        const { rssMb } = rig.gateway.usage();
        await rig.gateway.stop();
        return { "idle RSS, MB": rssMb };
      });
      const [withJobs, without] = starts.map((figures, nth) => ({ ...figures, ...idle[nth] }));
      print(
        "Jobs that are not due",
        { [`${count.toLocaleString("en")} stored`]: withJobs, none: without },
        { ratio: true },
      );
      return Object.keys(withJobs).filter((name) => withJobs[name] > MOST_GROWTH * without[name]);
    }),
  );
}

/** The person asks, waits for the answer and a moment more, and asks again, for as long as `goesOn` says. */
async function converse({ telegram, gateway }, goesOn) {
  const times = [];
  while (goesOn(times.length)) {
    const seen = telegram.sent.length;
    const { at } = telegram.dm(user(PERSON), "ping");
    const isAnswer = ({ text }) => text === "pong";
    times.push((await waitFor("an answer", () => telegram.sent.slice(seen).find(isAnswer), 60_000)).at - at);
    await sleep(PAUSE_MS * (0.5 + Math.random()));
  }
  return {
    "the person's messages": times.length,
    "message to reply p50, ms": percentile(times, 50),
    "message to reply p95, ms": percentile(times, 95),
    "message to reply worst, ms": percentile(times, 100),
    "peak RSS, MB": gateway.peakRssMb(),
  };
}

const TURNS = `SELECT count(*) AS turns, count(DISTINCT prompt ->> '$.trigger.jobId') AS jobs,
               total(fate = 'answered') AS answered FROM messages WHERE prompt ->> '$.trigger' NOT NULL`;

/** `count` one-shots fall due within a second. The scene ends when all are delivered, or after `limitMs`. */
function scene({ count, placeOf, limitMs, mustEnd }) {
  return withRig("chartroom", { config: CONFIG }, async (rig) => {
    const { telegram, model, gateway } = rig;
    let calls = 0;
    model.script = (body) => {
      // The rig would keep every prompt.
      model.requests.length = 0;
      const isJob = !/^ping$/m.test(newText(body));
      if (isJob) calls++;
      return sleep(MODEL_MS, isJob ? "The report." : "pong");
    };
    for (const nth of range(count)) telegram.earlierDm(user(seededChat(nth)));
    const [dueAt, began] = [Date.now() + LEAD_MS, now() + LEAD_MS];
    seed(rig, count, (id, nth) => ({
      ...placeOf(id, nth),
      schedule: { kind: "at", at: dueAt + Math.floor((nth * 1000) / count) },
    }));
    await rig.startUp();
    await sleep(began - now());
    const reports = () => telegram.sent.filter(({ text }) => text !== "pong");
    const before = gateway.usage();
    const figures = await converse(rig, () => now() - began < limitMs && (count === 0 || reports().length < count));
    const [sent, cpuMs] = [reports(), gateway.usage().cpuMs - before.cpuMs];
    await gateway.stop();

    const { turns, jobs, answered } = withStore(rig, ({ db }) => db.get(TURNS));
    const delivered = reports().length;
    if (turns !== jobs || calls > turns || delivered !== answered || turns - answered > SLOTS)
      throw new Error(`${jobs} jobs had ${turns} turns, ${calls} calls, ${answered} answers and ${delivered} sends`);
    if (mustEnd && delivered < count) throw new Error(`Only ${delivered} of ${count} jobs have run`);
    return {
      ...figures,
      "jobs that ran, each once": sent.length,
      "until the last of them, s": count && (sent.at(-1).at - began) / 1000,
      "CPU per job, ms": count && cpuMs / sent.length,
    };
  });
}

async function dueAtOnce({ quick }) {
  const count = quick ? 1000 : 10_000;
  const limitMs = quick ? 5000 : 15_000;
  const fresh = (id, nth) => inFresh(id, seededChat(nth));
  const own = () => ({ sessionKey: sessionOf(PERSON), delivery: chatAt(PERSON) });
  print(`${count.toLocaleString("en")} jobs due in one second, with ${SLOTS} slots and a model of ${MODEL_MS} ms`, {
    "no jobs": await scene({ count: 0, limitMs }),
    "in fresh sessions": await scene({ count, placeOf: fresh, limitMs: 900_000, mustEnd: true }),
    // A session runs one at a time, so all of them would take most of an hour.
    "in the person's session": await scene({ count, placeOf: own, limitMs }),
  });
}

export async function schedules(options) {
  const grown = await stored(options);
  await dueAtOnce(options);
  if (grown.length === 0) return;
  console.error(`Stored jobs add more than a tenth to: ${grown.join("; ")}`);
  process.exitCode = 1;
}
