import { setTimeout as sleep } from "node:timers/promises";
import { newText } from "../../test/support/fake-model.ts";
import { user } from "../../test/support/fake-telegram.ts";
import { now, percentile, print, range, waitFor } from "../rig/figures.ts";
import { withRig } from "../rig/rig.ts";

const MODEL_MS = 1000;
const [POLITE, FAST, ROOM] = [7, 666, -100];
const UNLIMITED = { messages: { inbound: { maxPerMinute: 0 } } };
const SHARED = { session: { dmScope: "main" } };

/** It names each question that is new to it, but not those that it only has a line about. */
const answerTo = (body) =>
  newText(body)
    .replaceAll(/^>.*/gm, "")
    .match(/\bq\d+\b/g)
    ?.join(" ") ?? "pong";
const mention = ({ telegram }, room, from, text) =>
  telegram.group(room, user(from), `@${telegram.me.username} ${text}`);

/** Everyone but the polite sender goes to an agent whose provider fails. */
function besideFailing(failure) {
  const entries = { main: { default: true, model: "fake/dead" }, healthy: {} };
  const bindings = [{ agentId: "healthy", match: { channel: "telegram", peer: { kind: "direct", id: `${POLITE}` } } }];
  let last = 1000;
  return {
    config: { agents: { defaults: { model: "fake/echo", maxConcurrent: 8 }, entries }, bindings },
    failure,
    atFirst: ({ telegram }) => range(300).forEach(() => telegram.dm(user(++last), "hello")),
    each: ({ telegram }) => telegram.dm(user(++last), "hello"),
  };
}

/** `each` happens every 300 ms. */
const SCENES = {
  calm: {},
  "flood in the same room": { inRoom: true, each: (rig) => mention(rig, ROOM, FAST, "noise") },
  "flood in the same session": { config: SHARED, each: ({ telegram }) => telegram.dm(user(FAST), "noise") },
  "flood in 16 rooms": { each: (rig) => range(16).forEach((nth) => mention(rig, ROOM - 1 - nth, FAST, "noise")) },
  "provider gives 500": besideFailing({ status: 500 }),
  "provider asks for an hour": besideFailing({ status: 429, retryAfter: 3600 }),
};

function measure({ config, inRoom, failure, atFirst, each }, turns) {
  return withRig("chartroom", { config: { ...UNLIMITED, ...config } }, async (rig) => {
    const { telegram, model, gateway } = rig;
    model.script = (body) => (body.model === "dead" ? failure : sleep(MODEL_MS, answerTo(body)));
    await gateway.start();
    await rig.turn(POLITE);
    atFirst?.(rig);
    const timer = each && setInterval(() => each(rig), 300);
    const times = [];
    for (const nth of range(turns)) {
      await sleep(600 + Math.random() * MODEL_MS);
      const [question, seen] = [`q${nth}`, telegram.sent.length];
      const { at } = inRoom ? mention(rig, ROOM, POLITE, question) : telegram.dm(user(POLITE), question);
      const isAnswer = ({ text }) => text.split(" ").includes(question);
      times.push((await waitFor("an answer", () => telegram.sent.slice(seen).find(isAnswer), 60_000)).at - at);
    }
    clearInterval(timer);
    return {
      "p50, ms": Math.round(percentile(times, 50)),
      "p99, ms": Math.round(percentile(times, 99)),
      "calls to the failing provider": model.requests.filter(({ body }) => body.model === "dead").length,
    };
  });
}

/** A polite sender asks, waits for the answer, and asks again. The scenes mostly wait, so they run side by side. */
export async function fairness({ quick }) {
  const turns = quick ? 15 : 100;
  const figures = await Promise.all(Object.values(SCENES).map((scene) => measure(scene, turns)));
  console.log(`\nFrom a polite sender's question to its answer, ${turns} times, with a model that takes 1 s`);
  console.table(Object.fromEntries(Object.keys(SCENES).map((name, index) => [name, figures[index]])));
}

function drain(config, modelMs, people) {
  return withRig("chartroom", { config, probed: true }, async ({ telegram, model, gateway }) => {
    const count = people * 10;
    model.script = (body) => sleep(modelMs, answerTo(body));
    for (const nth of range(count)) telegram.dm(user(1000 + (nth % people)), `q${nth}`);
    const startedAt = await gateway.start();
    const answered = new Set();
    let [seen, calls, rssMb] = [0, 0, 0];
    const isDone = () => {
      for (const { chatId, text } of telegram.sent.slice(seen))
        for (const word of text.split(" ")) if (Number(word.slice(1)) % people === chatId - 1000) answered.add(word);
      seen = telegram.sent.length;
      calls += model.requests.splice(0).length;
      rssMb = Math.max(rssMb, gateway.usage().rssMb);
      return answered.size === count;
    };
    await waitFor("every answer", isDone, 3_600_000);
    return {
      answered: answered.size,
      "model calls": calls,
      seconds: (now() - startedAt) / 1000,
      "CPU a message, ms": gateway.usage().cpuMs / count,
      "peak RSS, MB": rssMb,
    };
  });
}

/**
 * Ten messages from each person are waiting when the gateway starts. One session takes a turn at a time, and
 * its prompt grows until it is compacted, so its model has a small window.
 */
export async function backlog({ quick }) {
  for (const [title, config, modelMs] of [
    ["A backlog in a session for each person, with 8 slots and a model that takes 1 s", {}, MODEL_MS],
    ["A backlog in one session, with an instant model", { ...SHARED, contextWindow: 32_000 }, 0],
  ]) {
    const columns = {};
    for (const people of quick ? [50, 200] : [250, 1000])
      columns[`${people * 10} messages`] = await drain(config, modelMs, people);
    print(title, columns);
  }
}
