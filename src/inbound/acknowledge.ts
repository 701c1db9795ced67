import { chatMessageId } from "../../machines/message.ts";
import type { Turn } from "../agent/turn.ts";
import { Account } from "../config/accounts.ts";
import type { Scope } from "../decisions/scope.ts";

function marksRead({ config, message, traits: { readReceipts } }: Turn): boolean {
  if (!readReceipts || message.about) return false;
  const account = new Account(config, message.channel, message.accountId);
  return account.first(({ sendReadReceipts }) => sendReadReceipts) ?? readReceipts.byDefault;
}

/** Has the sender shown, after the commit, that an admitted message was taken. A command gets its answer for that. */
export function acknowledge(scope: Scope, turn: Turn, runs = true): void {
  const { message, address } = turn;
  const signs = {
    emoji: runs ? turn.ackEmoji : undefined,
    marksRead: !message.revised && marksRead(turn),
    removesButtons: message.about?.type === "button",
  };
  const messageId = chatMessageId(message);
  if (messageId === undefined || !Object.values(signs).some(Boolean)) return;
  const acknowledgement = { address, messageId: String(messageId), senderId: message.sender?.id, ...signs };
  scope.effects.push({ type: "acknowledge", acknowledgement });
}
