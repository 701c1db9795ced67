import { Sqlite } from "../../storage/sqlite.ts";
import { textOf } from "./scripted-model.ts";

export const HISTORY = "[Chat messages since your last reply - for context]";
export const CURRENT = "[Current message - respond to this]";

/** Every message of the model's latest request, as text. */
export const lastPrompt = (h) => h.model.requests.at(-1).messages.map(textOf);

/** The session of each model request so far. */
export const sessionsRun = (h) => h.model.requests.map(({ cacheKey }) => cacheKey);

/** Where each accepted send went, as `account>target`. */
export const destinations = (channel) => channel.sent.map(({ accountId, to }) => `${accountId}>${to}`);

/** Fails every commit of a database, as a crash just before it would, until the gateway is restarted. */
export function failCommits({ db }) {
  const run = db.run.bind(db);
  db.run = (sql, ...values) => {
    if (sql === "COMMIT") throw new Sqlite.SqliteError("disk I/O error", "SQLITE_IOERR");
    return run(sql, ...values);
  };
}

/** Delivers a message, and restarts the gateway once it has got as far as it can. Says whether it was acknowledged. */
export async function receiveThenCrash(h, message) {
  const receipt = h.channels[message.channel].link(message.accountId).receive([message]);
  const acknowledged = receipt.then(
    () => true,
    () => false,
  );
  await h.settle();
  await h.restart();
  return acknowledged;
}
