import { addressOf } from "../../machines/message.ts";
import { type Job, makerKey } from "../../storage/agent/jobs.ts";
import type { SessionPorts } from "../agent/ports.ts";
import { checkStep, type ReminderRequest } from "../agent/steps/step.ts";
import { jobIn, removeJob } from "../decisions/jobs.ts";
import type { Scope } from "../decisions/scope.ts";
import { UserError } from "../errors.ts";
import { checkFrequency, mostReminders } from "../rules/reminders.ts";
import { readSchedule } from "../rules/schedule.ts";
import { addJob } from "./jobs.ts";

/** One that is disabled takes no place, or it could lock its sender out. It goes when the limit is reached. */
function makeRoom(scope: Scope, maker: ReminderRequest["maker"], most: number): void {
  const theirs = scope.stored.jobs.list({ maker: makerKey(maker) });
  const disabled = theirs.filter((job) => job.disabled !== undefined);
  if (theirs.length - disabled.length >= most)
    throw new UserError(
      `action: a sender may have ${most} reminders over all their chats, so this one cannot be added`,
    );
  const [oldest] = disabled.filter((job) => job.sessionKey === scope.key).sort((a, b) => a.createdAt - b.createdAt);
  if (oldest && theirs.length >= most) removeJob(scope, oldest);
}

/** The decision of the cron tool. A repeat changes nothing, even once the reminder's time has passed. */
export function addReminder(scope: Scope, request: ReminderRequest, { setups }: SessionPorts): Job {
  const { step, id, name, message, maker, when, zone } = request;
  const { config, bans } = setups.current;
  checkStep(scope, step);
  const known = jobIn(scope, id);
  if (known) return known;
  // A run that also answers others goes on after a ban.
  if (bans.of(maker)) throw new UserError("action: this sender cannot have reminders");
  const schedule = readSchedule(when, scope.now, zone);
  checkFrequency(config, schedule, scope.now);
  makeRoom(scope, maker, mostReminders(config));
  return addJob(scope, { id, kind: "reminder", name, message, schedule, delivery: addressOf(maker), maker });
}
