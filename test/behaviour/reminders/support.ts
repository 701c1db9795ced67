import { readSchedule } from "../../../src/rules/schedule.ts";
import { addJob } from "../../../src/schedules/jobs.ts";
import { OPEN } from "../../support/harness.ts";
import { textOf } from "../../support/scripted-model.ts";
import { start } from "../deletion/support.ts";
import { OWNED } from "../people/support.ts";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const cron = (args) => ({ calls: [{ name: "cron", args }] });
export const adding = (args) => cron({ action: "add", message: "Stretch.", ...args });
export const offered = (h) => h.model.requests.at(-1).tools.map(({ name }) => name);

/** An open bot in Paris whose guests have reminders and a session each. It is 13:00 there on Thursday 1 January 2026. */
export async function startWithReminders(more = {}, options) {
  const config = {
    ...OWNED,
    channels: { test: OPEN },
    session: { dmScope: "per-channel-peer" },
    agents: { defaults: { userTimezone: "Europe/Paris" } },
    guests: { cron: true },
    ...more,
  };
  const h = await start(config, options);
  h.model.script = () => "done";
  const lastResult = () => textOf(h.model.requests.at(-1).messages.at(-1));
  /** Has the model make one call in the turn that `write` starts, and returns what it is told. */
  async function call(reply, write = () => h.dm("go")) {
    h.model.queue(reply);
    await write();
    return lastResult();
  }
  return Object.assign(h, {
    config,
    call,
    lastResult,
    jobs: () => h.store().jobs.list(),
    add: (args, write) => call(adding(args), write),
    change: (changes) => h.reload({ ...config, ...changes }),
    /** An operator's job, which is fresh unless it has a session. */
    async addJob(id, when, { sessionKey, ...fields } = {}) {
      const schedule = readSchedule(when, h.clock.now());
      const job = { id, kind: "job", name: id, message: "Report.", delivery: "none", schedule, ...fields };
      const input = sessionKey ? job : { ...job, isFresh: true };
      await h.gateway.host.writer.request(sessionKey ?? `agent:main:cron:${id}`, addJob, input);
      await h.settle();
    },
  });
}
