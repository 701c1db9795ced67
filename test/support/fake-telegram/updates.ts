// The getUpdates queue: long polling, with updates kept until a later offset confirms them.
import { ApiError } from "./errors.ts";
import { structured } from "./params.ts";

export function createUpdateQueue() {
  let pending = [];
  let replays = [];
  let nextId = 1000;
  let waiter;
  let allowed = [];

  /** Telegram keeps the last list. With an empty one it sends all but reactions. */
  const allow = (kinds) => void (allowed = structured(kinds) ?? allowed);
  const isAllowed = (kind) => (allowed.length > 0 ? allowed.includes(kind) : kind !== "message_reaction");

  async function poll({ offset = 0, limit = 100, timeout = 0, allowed_updates: kinds }, response) {
    allow(kinds);
    waiter?.(
      new ApiError(
        409,
        "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running",
      ),
    );
    const from = Number(offset);
    pending = from < 0 ? pending.slice(from) : pending.filter((update) => update.update_id >= from);
    if (pending.length + replays.length === 0 && Number(timeout) > 0) {
      const conflict = await new Promise((resolve) => {
        const wake = (error) => {
          clearTimeout(timer);
          if (waiter === wake) waiter = undefined;
          resolve(error);
        };
        const timer = setTimeout(wake, Math.min(Number(timeout), 50) * 1000);
        response.once("close", () => wake());
        waiter = wake;
      });
      if (conflict) throw conflict;
    }
    const batch = [...replays, ...pending].slice(0, Math.min(Math.max(Number(limit), 1), 100));
    replays = replays.filter((update) => !batch.includes(update));
    return batch;
  }

  return {
    poll,
    allow,
    push(payload) {
      const update = { update_id: nextId++, ...payload };
      if (!Object.keys(payload).every(isAllowed)) return update;
      pending.push(update);
      waiter?.();
      return update;
    },
    replay(update) {
      replays.push(update);
      waiter?.();
    },
    /** Answers the open poll with nothing, as if its timeout had passed. */
    expirePoll: () => waiter?.(),
    restartIds: (id) => void (nextId = id),
    isPolling: () => waiter !== undefined,
    clear: () => void (pending = []),
    size: () => pending.length,
  };
}
