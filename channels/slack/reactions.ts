import type { Reaction } from "../../machines/message.ts";
import { ChannelError, type ReactRequest } from "../contract.ts";
import { Refusal } from "../shared/http.ts";
import type { SlackClient } from "./client.ts";
import { emojiNamed, nameOfEmoji } from "./emoji.ts";
import { type ReactionCallback, timeOf } from "./events.ts";
import { placeOf, type Reader } from "./inbound.ts";

/** Undefined for the bot's own reaction, and for one to anything but a message. */
export async function toReaction(
  { event, team_id: teamId }: ReactionCallback,
  reader: Reader,
): Promise<Reaction | undefined> {
  const { me, directory } = reader;
  const { user, item_user: author, item } = event;
  if (user === me.userId || item.channel === undefined || item.ts === undefined) return undefined;
  const [place, name, threadId, emoji] = await Promise.all([
    placeOf({ channel: item.channel }, user, reader),
    directory.name(user),
    directory.threadOf(item.channel, item.ts),
    emojiNamed(event.reaction),
  ]);
  return {
    ...place,
    type: "reaction",
    id: [item.ts, event.type, user, event.reaction, event.event_ts].join(":"),
    messageId: item.ts,
    threadId,
    teamId,
    sender: { id: user, name },
    sentAt: timeOf(event.event_ts),
    emoji,
    ...(event.type === "reaction_removed" && { removed: true }),
    ...(author && { ReplyToSender: { id: author, ...(author === me.userId && { isBot: true, isSelf: true }) } }),
  };
}

export async function react(client: SlackClient, channel: string, request: ReactRequest): Promise<void> {
  const { emoji, messageId, signal } = request;
  const reaction = { channel, timestamp: messageId, name: await nameOfEmoji(emoji) };
  const method = request.remove ? "remove" : "add";
  try {
    await client.call(`reactions.${method}`, signal, (api) => api.reactions[method](reaction));
  } catch (error) {
    const code = error instanceof Refusal && error.code;
    if (code === "already_reacted" || code === "no_reaction") return;
    if (code !== "invalid_name") throw error;
    const advice = "It takes one standard emoji, or the name of one of the workspace's own, such as :shipit:";
    throw new ChannelError("permanent", `Slack has no emoji ${JSON.stringify(emoji)}. ${advice}`);
  }
}
