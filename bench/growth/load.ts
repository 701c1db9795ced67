import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { agentDatabaseFile } from "../../storage/agent/store.ts";
import { createHold, newText } from "../../test/support/fake-model.ts";
import { user } from "../../test/support/fake-telegram.ts";
import { now, percentile, print, range, waitFor } from "../rig/figures.ts";
import { withRig } from "../rig/rig.ts";

const chatsFrom = (first, count) => range(count).map((index) => first + index);

/** The model holds every answer back until all the runs are open, and then gives them over half a minute. */
export function runs({ quick }) {
  const [count, stops, answeringMs] = [quick ? 2000 : 10_000, 20, quick ? 6000 : 30_000];
  return withRig("chartroom", { config: { defaults: { maxConcurrent: count } }, probed: true }, async (rig) => {
    const { telegram, model, gateway } = rig;
    await rig.startUp();
    await rig.burst(chatsFrom(100, 200), 2);
    const [before, { rssMb }, asked, seen] = [
      await gateway.probe(),
      gateway.usage(),
      model.requests.length,
      telegram.sent.length,
    ];
    const hold = createHold();
    model.script = () => hold.promise.then(() => sleep(Math.random() * answeringMs, "pong"));

    const chats = chatsFrom(100_000, count);
    const startedAt = now();
    for (const chat of chats) telegram.dm(user(chat), "ping");
    await waitFor("the runs to open", () => model.requests.length - asked === count);
    const [openingMs, opening, open] = [now() - startedAt, await gateway.probe(), gateway.usage()];

    const stopMs = [];
    for (const chat of chats.slice(0, stops)) stopMs.push([await rig.turn(chat, "/stop"), await sleep(500)][0]);
    const holding = await gateway.probe({ collect: false });
    hold.release();
    await waitFor("every answer", () => telegram.sent.length - seen >= count);
    const answering = await gateway.probe();
    const answered = new Set(telegram.sent.slice(seen).flatMap(({ chatId, text }) => (text === "pong" ? chatId : [])));
    const figures = {
      "seconds to open them all": openingMs / 1000,
      "heap for each, with its socket, KB": ((opening.heapMb - before.heapMb) * 1024) / count,
      "RSS for each, with its socket, KB": ((open.rssMb - rssMb) * 1024) / count,
      "event-loop delay p99 while opening, ms": opening.delayP99Ms,
      "event-loop delay p99 while open, ms": holding.delayP99Ms,
      "event-loop delay p99 while answering, ms": answering.delayP99Ms,
      "/stop to its confirmation p50, ms": percentile(stopMs, 50),
      "/stop to its confirmation max, ms": Math.max(...stopMs),
      stopped: stops,
      answered: answered.size,
    };
    print(`${count.toLocaleString("en")} runs open at once`, { chartroom: figures });
  });
}

/** Fifty people mention the bot in one room, 500 times a second in all, while five others talk to it directly. */
export const flood = ({ quick }) =>
  withRig("chartroom", { config: { messages: { inbound: { maxPerMinute: 0 } } } }, async (rig) => {
    const { telegram, model } = rig;
    const turns = quick ? 40 : 200;
    model.script = (body) => sleep(newText(body).includes("flood") ? 200 : 0, "pong");
    await rig.startUp();
    await rig.burst(chatsFrom(100, 200), 2);
    const calm = await rig.latency(turns, undefined, 50);
    const startedAt = now();
    let written = 0;
    const timer = setInterval(() => {
      while (written < (now() - startedAt) / 2)
        telegram.group(-100, user(500 + (written++ % 50)), `@${telegram.me.username} flood`);
    }, 10);
    const flooded = await rig.latency(turns, undefined, 50);
    const backlog = telegram.unconfirmed();
    clearInterval(timer);
    const figuresOf = ({ p50, p99 }, waiting) => ({
      "message to reply p50, ms": p50,
      "message to reply p99, ms": p99,
      "updates not yet taken": waiting,
    });
    print("Other chats, beside a flooded room", { flood: figuresOf(flooded, backlog), calm: figuresOf(calm, 0) });
  });

/** A hundred turns a second: half in 200 lasting chats with a window of 20 turns, and half in chats that never return. */
export const soak = ({ quick }) =>
  withRig("chartroom", { config: { telegram: { dmHistoryLimit: 20 } }, probed: true }, async (rig) => {
    const { telegram, model, gateway } = rig;
    const [samples, sampleMs] = [{}, quick ? 6000 : 60_000];
    await rig.startUp();
    let written = 0;
    const startedAt = now();
    const timer = setInterval(() => {
      for (; written < (now() - startedAt) / 10; written++)
        telegram.dm(user(written % 2 ? 1000 + (written % 400) : 10_000 + written), "ping");
    }, 10);
    for (const minute of chatsFrom(1, 10)) {
      await sleep(startedAt + minute * sampleMs - now());
      const { heapMb } = await gateway.probe();
      samples[`${(minute * sampleMs) / 1000} s`] = {
        "heap, MB": heapMb,
        "RSS, MB": gateway.usage().rssMb,
        "WAL, MB": statSync(`${agentDatabaseFile(rig.stateDir, "main")}-wal`).size / 2 ** 20,
        replies: telegram.sent.length - 1,
      };
      model.requests.length = telegram.calls.length = 0;
    }
    clearInterval(timer);
    print("A soak at 100 turns a second", samples);
  });
