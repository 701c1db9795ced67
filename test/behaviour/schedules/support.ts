import { readSchedule } from "../../../src/rules/schedule.ts";
import { addJob } from "../../../src/schedules/jobs.ts";
import { OPEN, startGateway } from "../../support/harness.ts";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const MAIN = "agent:main:main";
export const chat = (to) => ({ channel: "test", accountId: "default", to });

/** An open bot with a session for each sender, whose owner is `boss`. Its clock starts at noon UTC on 1 January 2026. */
export async function startWithJobs(config = {}, options = {}) {
  const whole = {
    channels: { test: OPEN },
    session: { dmScope: "per-channel-peer" },
    commands: { ownerAllowFrom: ["test:boss"] },
    ...config,
  };
  const h = await startGateway(whole, options);
  h.model.script = () => "done";
  let count = 0;
  return Object.assign(h, {
    config: whole,
    job: (id = "job1") => h.store().jobs.find(id),

    /** By default it runs in a fresh session and answers to the chat `9`. The IDs are `job1`, `job2` and so on. */
    async add(when, { sessionKey, ...fields } = {}) {
      const id = `job${++count}`;
      const job = { id, kind: "job", name: "report", message: "Write the report.", delivery: chat("9") };
      const schedule = readSchedule(when, h.clock.now());
      const where = sessionKey ? {} : { isFresh: true };
      const input = { ...job, ...where, schedule, ...fields };
      const added = await h.gateway.host.writer.request(sessionKey ?? `agent:main:cron:${id}`, addJob, input);
      await h.settle();
      return added;
    },

    /** Sets the clock. Timers keep their length, as real ones do. */
    step(ms) {
      const { now, at } = h.clock;
      Object.assign(h.clock, { now: () => now() + ms, at: (time, callback) => at(time - ms, callback) });
    },

    /** Kills the gateway, and has it running again after `ms`. An overdue job waits a moment for its channel. */
    async downFor(ms) {
      await h.restart({ meanwhile: () => h.advance(ms - 1000) });
      await h.advance(1000);
    },

    /** From now on it notes when the model is called, as `MM-DDThh:mm` in UTC. */
    timesOfCalls(reply = () => "done") {
      const times = [];
      h.model.script = (request) => {
        times.push(new Date(h.clock.now()).toISOString().slice(5, 16));
        return reply(request);
      };
      return times;
    },
  });
}
