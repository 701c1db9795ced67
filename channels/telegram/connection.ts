import type { Message, Update } from "grammy/types";
import type { InboundEvent } from "../../machines/message.ts";
import type { Link } from "../contract.ts";
import { unreadable } from "../shared/unreadable.ts";
import type { Cursor } from "./cursor.ts";
import { eventsIn } from "./events.ts";
import type { Reader } from "./place.ts";
import { upgradeIn, upgradeWarning } from "./supergroups.ts";

/** Reactions come only to a bot that names them here. */
export const WANTED_UPDATES = ["message", "edited_message", "message_reaction", "callback_query"] as const;

/** What polling and the webhook both work with. */
export interface Connection extends Reader {
  cursor: Cursor;
  link: Link;
}

/** Resolves once the updates may be acknowledged. */
export async function store(updates: Update[], connection: Connection): Promise<void> {
  const { bot, cursor, link } = connection;
  const upgrades = updates.flatMap(({ message }) => upgradeIn(message) ?? []);
  for (const upgrade of upgrades) {
    bot.supergroups.add(upgrade);
    link.warn?.(...upgradeWarning(upgrade));
  }
  if (upgrades.length > 0) await cursor.save();

  const events = updates.flatMap((update, index) => convert(update, updates[index + 1], connection));
  if (events.length > 0) await link.receive(events);
  for (const { callback_query: press } of updates) if (press) acknowledge(press.id, connection);
}

function convert(update: Update, next: Update | undefined, connection: Connection): InboundEvent[] {
  const { account } = connection.bot;
  try {
    const events = eventsIn(update, next, connection);
    if (events.length === 0) account.log.debug(`Telegram update ${update.update_id} holds nothing new`);
    return events;
  } catch (error) {
    // The update may be malformed, so no field is assumed.
    const about: Partial<Pick<Message, "chat">> | undefined =
      update.message ?? update.edited_message ?? update.message_reaction ?? update.callback_query?.message;
    const id = update.message ? update.message.message_id : `update:${update.update_id}`;
    return [unreadable("telegram", account, error, { id, chat: about?.chat?.id })];
  }
}

/** Stops the button's spinner. Telegram refuses that for a press which has waited, and nothing is lost by it. */
function acknowledge(id: string, { bot, link }: Connection): void {
  bot.client.call("answerCallbackQuery", { callback_query_id: id }, link.signal).catch((error: unknown) => {
    bot.account.log.debug(`Could not acknowledge a button press: ${String(error)}`);
  });
}
