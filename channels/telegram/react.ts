import type { ReactionTypeEmoji } from "grammy/types";
import { ChannelError, type ReactRequest } from "../contract.ts";
import { withoutVariants } from "../shared/emoji.ts";
import { chatOf, messageOf, toLiveChat } from "./address.ts";
import type { Bot } from "./bot.ts";
import { failedBecause, unless } from "./errors.ts";

/** All that a bot may react with, as Telegram spells them. */
// oxfmt-ignore
const EMOJI: readonly ReactionTypeEmoji["emoji"][] = [
  "👍", "👎", "❤", "🔥", "🥰", "👏", "😁", "🤔", "🤯", "😱", "🤬", "😢", "🎉", "🤩", "🤮",
  "💩", "🙏", "👌", "🕊", "🤡", "🥱", "🥴", "😍", "🐳", "❤‍🔥", "🌚", "🌭", "💯", "🤣", "⚡",
  "🍌", "🏆", "💔", "🤨", "😐", "🍓", "🍾", "💋", "🖕", "😈", "😴", "😭", "🤓", "👻", "👨‍💻",
  "👀", "🎃", "🙈", "😇", "😨", "🤝", "✍", "🤗", "🫡", "🎅", "🎄", "☃", "💅", "🤪", "🗿",
  "🆒", "💘", "🙉", "🦄", "😘", "💊", "🙊", "😎", "👾", "🤷‍♂", "🤷", "🤷‍♀", "😡",
];

/** A bot has one reaction on a message, so a new one replaces the last. */
export async function react(bot: Bot, request: ReactRequest): Promise<void> {
  const { remove, signal } = request;
  const wanted = withoutVariants(request.emoji.trim());
  const emoji = EMOJI.find((known) => known === wanted);
  if (!emoji) {
    if (remove) return;
    throw new ChannelError("permanent", `Telegram takes only these reactions: ${EMOJI.join(" ")}`);
  }
  const message = messageOf(request);
  const { chat_id: chat, message_id: id } = message;
  if (chat !== chatOf(request)) await checkUpgrade(bot, request, chat);

  if (remove) {
    // Taking off an acknowledgement must not take off the reaction that has replaced it.
    if ((bot.recall(chat, id).emoji ?? emoji) !== emoji) return;
    await bot.client
      .call("setMessageReaction", { ...message, reaction: [] }, signal)
      .catch(unless("REACTION_EMPTY", "message to react not found"));
    return;
  }
  const subject = `reaction ${emoji} in ${chat}`;
  try {
    await bot.client.call("setMessageReaction", { ...message, reaction: [{ type: "emoji", emoji }] }, signal);
  } catch (error) {
    if (!failedBecause(error, "REACTION_INVALID")) throw error;
    const problem = `The chat ${chat} does not allow the reaction ${emoji}. An admin can allow it under Reactions in its settings`;
    bot.link?.warn?.(subject, problem);
    throw new ChannelError("permanent", problem);
  }
  bot.remember(chat, id, { emoji });
  bot.link?.clearWarning?.(subject);
}

/**
 * The model can name the message, and must not reach another chat through its ID. A gateway that does not know of the
 * upgrade learns of it from a harmless request.
 */
async function checkUpgrade(bot: Bot, request: ReactRequest, named: number | string): Promise<void> {
  await toLiveChat(bot, request, async (chat) => {
    if (chat === named) return;
    await bot.client.call("sendChatAction", { chat_id: chat, action: "typing" }, request.signal);
    throw new ChannelError("permanent", `The message ${request.messageId} is not in this chat`);
  });
}
