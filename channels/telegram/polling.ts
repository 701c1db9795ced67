import { type Connection, store, WANTED_UPDATES } from "./connection.ts";
import { failedBecause } from "./errors.ts";

const POLL_SECONDS = 30;
const SAVE_AFTER_MS = 200;
/** Telegram answers even an empty poll when its time is up, so a longer silence means a dead connection. */
export const POLL_STALL_MS = (POLL_SECONDS + 15) * 1000;

/** Long-polls until the link aborts. A leftover webhook is removed only when met, which spares start-up a request. */
export async function poll(connection: Connection): Promise<void> {
  const { account, client } = connection.bot;
  try {
    await pollOn(connection);
  } catch (error) {
    if (!failedBecause(error, "webhook is active")) throw error;
    account.log.warn("Removing this bot's webhook in order to poll. Set webhookUrl to use a webhook instead");
    await client.call("deleteWebhook", { drop_pending_updates: false }, connection.link.signal);
    await pollOn(connection);
  }
}

/**
 * The next poll confirms the updates at once, so the saved cursor matters only if that fails, and dedupe covers the
 * moments until it is saved. Its sync to disk can therefore wait until the reply is out.
 */
async function pollOn(connection: Connection): Promise<void> {
  const { bot, cursor, link } = connection;
  let isUnsaved = false;
  const save = (): void => {
    if (isUnsaved) cursor.save().catch(() => {});
    isUnsaved = false;
  };
  // A gateway that stops closes its databases straight after the abort.
  link.signal.addEventListener("abort", save);
  try {
    while (!link.signal.aborted) {
      const request = { offset: cursor.offset(Date.now()), timeout: POLL_SECONDS, allowed_updates: WANTED_UPDATES };
      const updates = await bot.client.call("getUpdates", request, link.signal);
      link.alive();
      // The next poll's offset makes Telegram forget these updates, so they go to disk first.
      await store(updates, connection);
      const ids = updates.map((update) => update.update_id);
      const hasMoved = cursor.advance(ids, Date.now());
      if (hasMoved && !isUnsaved) setTimeout(save, SAVE_AFTER_MS).unref();
      isUnsaved ||= hasMoved;
    }
  } finally {
    save();
  }
}
