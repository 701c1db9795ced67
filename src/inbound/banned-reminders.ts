import { setImmediate as nextTurn } from "node:timers/promises";
import type { AgentStore } from "../../storage/agent/store.ts";
import { unlessDamaged } from "../../storage/damage.ts";
import type { SessionPorts } from "../agent/ports.ts";
import type { Writer } from "../decisions/decision.ts";
import { removeJob } from "../decisions/jobs.ts";

const SLICE_ROWS = 200;

/**
 * Removes the reminders of banned senders from the sessions that pass `where`. Every reminder is read, since a ban may
 * name any of a sender's IDs, or a group. It ends early once `goesOn` is false.
 */
export async function removeBannedReminders(
  { setups, writer, log }: Pick<SessionPorts, "setups" | "log"> & { writer: Writer<SessionPorts> },
  { jobs }: AgentStore,
  { where, goesOn }: { where: (sessionKey: string) => boolean; goesOn: () => boolean },
): Promise<void> {
  let slice = unlessDamaged(() => jobs.makers(undefined, SLICE_ROWS)) ?? [];
  while (slice.length > 0) {
    const removals = slice.map(async ({ id, sessionKey, maker }) => {
      const ban = where(sessionKey) && setups.current.bans.of(maker);
      if (ban && (await writer.request(sessionKey, removeJob, { id })))
        log.warn({ session: sessionKey, job: id }, `a reminder has ended: ${ban.reason}`);
    });
    await Promise.all(removals);
    if (slice.length < SLICE_ROWS) return;
    await nextTurn();
    const last = slice.at(-1);
    slice = (goesOn() && unlessDamaged(() => jobs.makers(last, SLICE_ROWS))) || [];
  }
}
