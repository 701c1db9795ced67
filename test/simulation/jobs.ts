import { removeJob } from "../../src/decisions/jobs.ts";
import { addJob } from "../../src/schedules/jobs.ts";
import { CHATS } from "./scenario.ts";

const MOST_REPEATING = 3;
const LOOK_AGAIN_MS = 60_000;
const SESSIONS = ["agent:main:main", "agent:main:telegram:group:ambient", "agent:main:plain:default:direct:1"];

/** An operator who adds jobs while there are faults, and then removes each repeating one once it has run again. */
export function startJobs(world, { asked }, { endHeartbeats, process }) {
  const repeating = new Set();
  const isUp = () => process().isStarted && !process().isDead && !process().isStopping;
  const request = (...values) => process().gateway.host.writer.request(...values);

  function add() {
    const id = `job${asked.size + 1}`;
    const now = process().gateway.clock.now();
    const repeats = repeating.size < MOST_REPEATING && world.random() < 0.3;
    const schedule = repeats
      ? world.pick([
          { kind: "every", everyMs: world.pick([2000, 20_000]), anchor: now },
          { kind: "cron", expression: "*/15 * * * * *", timeZone: "UTC" },
        ])
      : { kind: "at", at: now + world.below(world.pick([100, 30_000])) };
    const isFresh = world.random() < 0.4;
    const sessionKey = isFresh ? `agent:main:cron:${id}` : world.pick(SESSIONS);
    const chat = world.pick(CHATS);
    const delivery = { channel: chat.channel, accountId: chat.accountId, to: chat.peer.id, threadId: chat.threadId };
    const kind = `${repeats ? "repeating" : "once"} in ${isFresh ? "a fresh" : "a person's"} session`;
    const job = { id, sessionKey, kind, chat, turns: 0 };
    asked.set(id, job);
    if (repeats) repeating.add(job);
    const input = { id, kind: "job", name: id, message: id, schedule, delivery, ...(isFresh && { isFresh }) };
    // If the request fails, the job may be stored or not.
    request(sessionKey, addJob, input).then(
      () => (job.isStored = true),
      () => {},
    );
  }

  function work() {
    if (!isUp()) return world.after(1000, work);
    if (world.hasFaults) {
      add();
      return world.after(world.below(8000), work);
    }
    endHeartbeats();
    for (const job of repeating) job.turnsInFaults = job.turns;
    return clearUp(1000);
  }

  function clearUp(pauseMs) {
    for (const job of repeating) {
      if (job.turns === job.turnsInFaults) continue;
      repeating.delete(job);
      void request(job.sessionKey, removeJob, { id: job.id });
    }
    if (repeating.size > 0) world.after(pauseMs, () => clearUp(Math.min(2 * pauseMs, LOOK_AGAIN_MS)));
  }

  work();
}
