import { z } from "zod";
import type { Deletion, EventBase, Reaction } from "../../machines/message.ts";
import { PLATFORM } from "../contract.ts";
import type { Surroundings } from "./inbound.ts";
import { emojiOf } from "./reactions.ts";

const user = z.object({ id: z.string() });
const place = z.object({ channel_id: z.string(), guild_id: z.string() });
const deletion = z.object({
  message: place.extend({ id: z.string(), author: user.nullish() }),
  op_user: user.nullish(),
});
const reaction = place.extend({
  user_id: z.string(),
  target: z.object({ id: z.string(), type: z.union([z.number(), z.string()]) }),
  emoji: z.object({ id: z.string(), type: z.number() }),
});

/** People also react to the posts and comments of a forum. The type comes as a number or as its name. */
const ON_A_MESSAGE = new Set<unknown>([0, "ReactionTargetType_MSG"]);

function placeOf(
  { channel_id: id, guild_id: guildId }: z.output<typeof place>,
  accountId: string,
): Omit<EventBase, "sender"> {
  return { channel: "qqbot", accountId, peer: { kind: "channel", id }, to: `channel:${id}`, guildId };
}

/** A deletion or a reaction, which QQ reports in guild channels only. Undefined for the bot's own, and for other events. */
export function toGuildEvent(
  type: string,
  data: unknown,
  eventId: string,
  surroundings: Surroundings,
): Deletion | Reaction | undefined {
  if (type === "PUBLIC_MESSAGE_DELETE") return toDeletion(deletion.parse(data), surroundings);
  const removed = type === "MESSAGE_REACTION_REMOVE";
  if (!removed && type !== "MESSAGE_REACTION_ADD") return undefined;
  const { user_id: id, target, emoji, ...where } = reaction.parse(data);
  const { accountId, botId, quotes } = surroundings;
  if (id === botId || !ON_A_MESSAGE.has(target.type)) return undefined;
  return {
    ...placeOf(where, accountId),
    type: "reaction",
    id: eventId,
    messageId: target.id,
    sender: { id },
    emoji: emojiOf(emoji),
    ...(removed && { removed }),
    ReplyToSender: quotes.find(`channel:${where.channel_id}`, target.id)?.sender,
  };
}

function toDeletion(
  { message, op_user: by }: z.output<typeof deletion>,
  surroundings: Surroundings,
): Deletion | undefined {
  const { accountId, botId, quotes } = surroundings;
  const author = quotes.find(`channel:${message.channel_id}`, message.id)?.sender ?? message.author;
  if (botId !== undefined && (by?.id === botId || message.author?.id === botId)) return undefined;
  return {
    ...placeOf(message, accountId),
    type: "deletion",
    id: `deleted:${message.id}`,
    messageId: message.id,
    // Anyone else who can delete it is a moderator.
    sender: author && author.id === by?.id ? author : PLATFORM,
  };
}
