import { z } from "zod";

const optional = z.string().optional().catch(undefined);

const file = z.object({
  url_private_download: optional,
  url_private: optional,
  mimetype: optional,
  name: optional,
  size: z.number().optional(),
});

/** A bot's card, the preview of a link, or a message that was shared. */
const card = z.object({
  text: optional,
  fallback: optional,
  from_url: optional,
  is_share: z.boolean().optional(),
  author_id: optional,
  author_name: optional,
});

/** A message, as an event or as part of a thread's history. */
export const slackMessage = z.object({
  ts: z.string(),
  text: z.string().catch(""),
  subtype: optional,
  user: optional,
  bot_id: optional,
  username: optional,
  thread_ts: optional,
  parent_user_id: optional,
  files: z.array(file).catch([]),
  attachments: z.array(card).catch([]),
});

const messageType = z.enum(["message", "app_mention"]);
export const aboutMessage = z.object({ event: z.object({ type: messageType, ts: optional, channel: optional }) });

/** The body of an event about a message. Slack sends both types for one that mentions the bot. */
export const messageCallback = z.object({
  team_id: optional,
  event: slackMessage.extend({ type: messageType, channel: z.string(), channel_type: optional }),
});

export type Card = z.output<typeof card>;
export type SlackMessage = z.output<typeof slackMessage>;
export type MessageCallback = z.output<typeof messageCallback>;

/** The other subtypes are edits, deletions and Slack's own notes, such as "Ana joined". */
const WRITTEN = new Set([undefined, "file_share", "thread_broadcast", "me_message", "bot_message"]);

export const isWritten = ({ subtype }: SlackMessage): boolean => WRITTEN.has(subtype);

export interface Identity {
  userId: string;
  botId?: string;
}

export function isOwn({ user, bot_id: botId }: SlackMessage, me: Identity): boolean {
  return user === me.userId || (botId !== undefined && botId === me.botId);
}
