import type { Message, Update, UserFromGetMe } from "grammy/types";
import type { InboundMessage } from "../../machines/message.ts";
import type { AccountContext, Link } from "../contract.ts";
import { unreadable } from "../shared/unreadable.ts";
import type { TelegramClient } from "./client.ts";
import { toInbound } from "./inbound.ts";

/** Edits, reactions and the like start no turn, so they are not asked for. */
export const WANTED_UPDATES = ["message"] as const;

/** What polling and the webhook both work with. */
export interface Connection {
  account: AccountContext;
  client: TelegramClient;
  link: Link;
  me: UserFromGetMe;
}

/** Resolves once the updates may be acknowledged. */
export async function store(updates: Update[], connection: Connection): Promise<void> {
  const messages = updates.flatMap((update) => convert(update, connection) ?? []);
  if (messages.length > 0) await connection.link.receive(messages);
}

function convert(update: Update, { account, me }: Connection): InboundMessage | undefined {
  try {
    const message = update.message && toInbound(update.message, me, account.accountId);
    if (!message) account.log.debug(`Telegram update ${update.update_id} holds no new message`);
    return message;
  } catch (error) {
    // The update may be malformed, so no field is assumed.
    const { chat, message_id: id } = (update.message ?? {}) as Partial<Message>;
    return unreadable("telegram", account, error, { id, chat: chat?.id });
  }
}
