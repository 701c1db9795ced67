import { z } from "zod";

const optional = z.string().optional().catch(undefined);
const flag = z.boolean().optional().catch(undefined);

export const slackFile = z.object({
  id: optional,
  url_private_download: optional,
  url_private: optional,
  mimetype: optional,
  name: optional,
  title: optional,
  size: z.number().optional().catch(undefined),
  subtype: optional,
  mode: optional,
  file_access: optional,
});

const files = z.array(slackFile).default([]).catch([]);
const blocks = z
  .array(z.looseObject({ type: z.string() }))
  .default([])
  .catch([]);

/** A bot's card, a pasted table, the preview of a link, or a message that was shared. */
const card = z.object({
  pretext: optional,
  title: optional,
  text: optional,
  fields: z
    .array(z.object({ title: optional, value: optional }))
    .default([])
    .catch([]),
  fallback: optional,
  blocks,
  from_url: optional,
  is_app_unfurl: flag,
  is_share: flag,
  is_msg_unfurl: flag,
  author_id: optional,
  author_name: optional,
  files,
  message_blocks: z
    .array(z.object({ message: z.object({ blocks }) }))
    .default([])
    .catch([]),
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
  edited: z.object({}).optional().catch(undefined),
  files,
  blocks,
  attachments: z.array(card).default([]).catch([]),
});

const place = { channel: z.string(), channel_type: optional };
const callback = <Event extends z.ZodType>(event: Event): z.ZodObject<{ team_id: typeof optional; event: Event }> =>
  z.object({ team_id: optional, event });

/** As much of a payload as tells what it is. A slash command has no type. */
export const outline = z.object({
  type: optional,
  command: optional,
  event: z.object({ type: optional, subtype: optional, ts: optional, channel: optional }).optional(),
});

/** The body of an event about a message. Slack sends both types for one that mentions the bot. */
export const messageCallback = callback(slackMessage.extend({ type: z.enum(["message", "app_mention"]), ...place }));

/** `ts` is when the message changed. One that was deleted has only `previous_message`. */
export const changeCallback = callback(
  z.object({ ts: z.string(), ...place, message: slackMessage.optional(), previous_message: slackMessage.optional() }),
);

export const reactionCallback = callback(
  z.object({
    type: z.enum(["reaction_added", "reaction_removed"]),
    user: z.string(),
    reaction: z.string(),
    item_user: optional,
    /** A file has neither. */
    item: z.object({ channel: optional, ts: optional }),
    event_ts: z.string(),
  }),
);

export const blockActions = z.object({
  team: z.object({ id: z.string() }).nullish(),
  user: z.object({ id: z.string() }),
  channel: z.object({ id: z.string() }),
  message: slackMessage,
  actions: z.tuple([z.object({ value: z.string(), action_ts: z.string() })]),
});

export const slashCommand = z.object({
  command: z.string(),
  text: z.string().catch(""),
  trigger_id: z.string(),
  user_id: z.string(),
  channel_id: z.string(),
  team_id: optional,
});

export type Card = z.output<typeof card>;
export type SlackFile = z.output<typeof slackFile>;
export type SlackMessage = z.output<typeof slackMessage>;
export type Block = SlackMessage["blocks"][number];
export type MessageCallback = z.output<typeof messageCallback>;
export type ChangeCallback = z.output<typeof changeCallback>;
export type ReactionCallback = z.output<typeof reactionCallback>;
export type BlockActions = z.output<typeof blockActions>;
export type SlashCommand = z.output<typeof slashCommand>;

/** The other subtypes are edits, deletions and Slack's own notes, such as "Ana joined". */
const WRITTEN = new Set([undefined, "file_share", "thread_broadcast", "me_message", "bot_message"]);

export const isWritten = ({ subtype }: SlackMessage): boolean => WRITTEN.has(subtype);

/** The thread that a message is a reply in. A thread's first message names itself. */
export const threadIdOf = ({ ts, thread_ts: thread }: SlackMessage): string | undefined =>
  thread === ts ? undefined : thread;

export const timeOf = (ts: string): number => Math.round(Number(ts) * 1000);

export interface Identity {
  userId: string;
  botId?: string;
}

export function isOwn({ user, bot_id: botId }: SlackMessage, me: Identity): boolean {
  return user === me.userId || (botId !== undefined && botId === me.botId);
}
