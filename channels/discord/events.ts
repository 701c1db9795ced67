import {
  GatewayDispatchEvents,
  type GatewayDispatchPayload,
  type GatewayMessageReactionAddDispatchData,
  type GatewayMessageUpdateDispatchData,
} from "discord-api-types/v10";
import type { Deletion, Edit, InboundEvent, Reaction, Sender } from "../../machines/message.ts";
import { PLATFORM } from "../contract.ts";
import type { Place } from "./directory.ts";
import { toInbound } from "./inbound.ts";
import { fromInteraction } from "./interactions.ts";
import type { Located, Reader } from "./reader.ts";

/** Far longer than Discord keeps a session's events for a resume. */
const OLD_EDIT_MS = 60 * 60_000;

type ReactionData = GatewayMessageReactionAddDispatchData;

const listed = <T>(one: T | undefined): T[] => (one ? [one] : []);

/** What one of Discord's events means to the gateway. */
export async function toEvents(
  event: GatewayDispatchPayload,
  sessionId: string,
  reader: Reader,
): Promise<InboundEvent[]> {
  switch (event.t) {
    case GatewayDispatchEvents.MessageCreate:
      return listed(await toInbound(event.d, reader));
    case GatewayDispatchEvents.MessageUpdate:
      return listed(await toEdit(event.d, reader));
    case GatewayDispatchEvents.MessageDelete:
      return toDeletions([event.d.id], event.d, reader);
    case GatewayDispatchEvents.MessageDeleteBulk:
      return toDeletions(event.d.ids, event.d, reader);
    case GatewayDispatchEvents.MessageReactionAdd:
    case GatewayDispatchEvents.MessageReactionRemove: {
      // It has no ID or time of its own, but a resume replays it under the same number.
      const id = `reaction:${sessionId}:${event.s}`;
      return listed(await toReaction(event.d, id, event.t === GatewayDispatchEvents.MessageReactionRemove, reader));
    }
    case GatewayDispatchEvents.InteractionCreate:
      return listed(await fromInteraction(event.d, reader));
    case GatewayDispatchEvents.ChannelUpdate:
    case GatewayDispatchEvents.ThreadUpdate:
      reader.directory.forgetPlace(event.d.id);
      return [];
    case GatewayDispatchEvents.GuildRoleCreate:
    case GatewayDispatchEvents.GuildRoleUpdate:
      reader.directory.forgetRoles(event.d.guild_id);
      return [];
    default:
      return [];
  }
}

/** A link preview, a pin or a new thread updates a message too, and repeats the time of its last edit, if any. */
async function toEdit(update: GatewayMessageUpdateDispatchData, reader: Reader): Promise<Edit | undefined> {
  const { id: messageId, edited_timestamp: editedAt } = update;
  if (!editedAt || reader.edits.get(messageId) === editedAt) return undefined;
  reader.starters.delete(messageId);
  const sentAt = Date.parse(editedAt);
  if (update.author.bot || update.webhook_id !== undefined || sentAt < Date.now() - OLD_EDIT_MS) return undefined;
  reader.edits.set(messageId, editedAt);
  const message = await toInbound(update, reader);
  return (
    message && {
      ...message,
      type: "edit",
      id: `edit:${messageId}:${editedAt}`,
      messageId,
      sentAt,
      firstSentAt: message.sentAt,
    }
  );
}

/** Discord does not say who deleted a message, and lets only its author and moderators do so. */
async function toDeletions(ids: readonly string[], located: Located, reader: Reader): Promise<Deletion[]> {
  for (const id of ids) reader.starters.delete(id);
  const others = ids.filter((id) => !reader.authors.get(id)?.isSelf);
  if (others.length === 0) return [];
  const place = await reader.directory.place(located.channel_id);
  return others.map((messageId) => {
    const author = reader.authors.get(messageId);
    const where = reader.whereIs(located, place, place.person?.id ?? author?.id);
    // A binding may have routed the message by its author's roles.
    const sender = author?.roles ? { ...PLATFORM, roles: author.roles } : PLATFORM;
    return { ...where, type: "deletion", id: `deletion:${messageId}`, messageId, sender };
  });
}

async function toReaction(
  reaction: ReactionData,
  id: string,
  removed: boolean,
  reader: Reader,
): Promise<Reaction | undefined> {
  const { user_id: userId, message_id: messageId, message_author_id: authorId, emoji } = reaction;
  if (userId === reader.botId) return undefined;
  const place = await reader.directory.place(reaction.channel_id);
  const named =
    authorId === undefined ? undefined : { id: authorId, ...(authorId === reader.botId && { isSelf: true }) };
  return {
    ...reader.whereIs(reaction, place, userId),
    type: "reaction",
    id,
    messageId,
    sender: (await reactorOf(reaction, place, reader)) ?? { id: userId },
    // A custom emoji that was deleted has no name.
    emoji: emoji.id || !emoji.name ? `:${emoji.name ?? "unknown"}:` : emoji.name,
    ...(removed && { removed }),
    ReplyToSender: reader.authors.get(messageId) ?? named,
  };
}

async function reactorOf(reaction: ReactionData, { person }: Place, reader: Reader): Promise<Sender | undefined> {
  const { guild_id: guildId, user_id: userId } = reaction;
  if (!guildId) return person?.id === userId ? reader.senderOf(person) : undefined;
  const key = `${guildId}:${userId}`;
  if (!reaction.member && reader.reactors.has(key)) return reader.reactors.get(key);
  const member = reaction.member ?? (await reader.optional(reader.directory.member(guildId, userId)));
  if (member) reader.reactors.set(key, reader.senderOf(member.user, member));
  return reader.reactors.get(key);
}
