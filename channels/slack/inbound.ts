import type { Attachment, ContextMessage, InboundMessage, Sender } from "../../machines/message.ts";
import { ChannelError } from "../contract.ts";
import { fileAt } from "../shared/content.ts";
import type { Directory } from "./directory.ts";
import { type Card, type Identity, isOwn, isWritten, type MessageCallback, type SlackMessage } from "./events.ts";
import { fromMrkdwn, usersIn } from "./mrkdwn.ts";

/** Each name is a request. Further people in one text keep their IDs. */
const MOST_NAMES = 10;

export interface Reader {
  accountId: string;
  me: Identity;
  directory: Directory;
}

/**
 * A Slack message in the gateway's terms, or undefined if nobody wrote it or the bot did. Its `message` and its
 * `app_mention` come out with the same ID and conversation, so the gateway takes the later one for a redelivery.
 */
export async function toInbound(
  { event, team_id: teamId }: MessageCallback,
  reader: Reader,
): Promise<InboundMessage | undefined> {
  const { accountId, me, directory } = reader;
  if (!isWritten(event) || isOwn(event, me)) return undefined;
  const { channel, ts } = event;
  const threadId = event.thread_ts === ts ? undefined : event.thread_ts;
  const isDirect = event.channel_type === "im" || channel.startsWith("D");
  const unaddressed = event.text.replace(
    /^\s*<@(\w+)[^<>]*>[,:]?\s*|<@(\w+)[^<>]*>\s*$/g,
    (whole, first?: string, last?: string) => ((first ?? last) === me.userId ? "" : whole),
  );
  const [{ sender, text, sentAt }, typed, room, thread] = await Promise.all([
    read(event, reader),
    readable(unaddressed, directory),
    isDirect ? undefined : directory.conversation(channel, event.channel_type),
    threadId === undefined ? undefined : directory.thread(channel, threadId, ts, me),
  ]);
  // A guess could make two turns of one message, or let a group DM in as a channel. Slack sends the event again.
  if (room && room.type === undefined)
    throw new ChannelError("transient", `Slack did not say what kind of room ${channel} is`);
  const attachments = event.files.flatMap(attachmentOf);
  const shared = event.attachments.find((card) => card.is_share);
  if (text === "" && attachments.length === 0 && !shared) return undefined;

  const earlier = await Promise.all(thread?.earlier.map((message) => read(message, reader)) ?? []);
  if (isDirect) directory.noteDirectChat(sender.id, channel);
  const kind = room?.type === "mpim" ? "group" : "channel";
  const named = usersIn(event.text);
  return {
    channel: "slack",
    accountId,
    id: ts,
    peer: isDirect ? { kind: "direct", id: sender.id } : { kind, id: channel },
    to: isDirect ? `user:${sender.id}` : `channel:${channel}`,
    threadId,
    teamId,
    roomName: room?.name,
    sender,
    sentAt,
    Body: text,
    BodyForCommands: typed.trimEnd(),
    // A thread in a direct chat has no session of its own, so its first message comes as a quote.
    ...(isDirect ? quoteOf(earlier[0]) : earlier.length > 0 && { recent: earlier }),
    ...(shared && sharedQuote(shared, await readable(shared.text ?? "", directory))),
    ...(attachments.length > 0 && { attachments }),
    mentions: {
      bot: named.includes(me.userId),
      someoneElse: named.some((id) => id !== me.userId),
      replyToBot: event.parent_user_id === me.userId,
      threadParticipation: thread?.botHasPosted === true,
    },
  };
}

async function readable(text: string, directory: Directory): Promise<string> {
  const names = usersIn(text)
    .slice(0, MOST_NAMES)
    .map(async (id) => [id, await directory.name(id)] as const);
  return fromMrkdwn(text, new Map(await Promise.all(names)));
}

/** Bots often say everything in cards. Those with a `from_url` only preview a link. */
async function read(message: SlackMessage, { me, directory }: Reader): Promise<ContextMessage> {
  const { ts, user, bot_id: botId, username, attachments } = message;
  const cards = attachments
    .filter((card) => !card.from_url && !card.is_share)
    .map((card) => card.text ?? card.fallback);
  const [name, text] = await Promise.all([
    user === undefined ? username : directory.name(user),
    readable([message.text, ...cards].filter(Boolean).join("\n"), directory),
  ]);
  const isBot = botId !== undefined || user === "USLACKBOT";
  const sender: Sender = {
    id: user ?? botId ?? "",
    name,
    ...(isBot && { isBot }),
    ...(isOwn(message, me) && { isSelf: true }),
  };
  return { id: ts, sender, text, sentAt: Math.round(Number(ts) * 1000) };
}

function quoteOf(original: ContextMessage | undefined): Partial<InboundMessage> {
  return original ? { ReplyToId: original.id, ReplyToBody: original.text, ReplyToSender: original.sender } : {};
}

function sharedQuote({ author_id: id, author_name: name }: Card, text: string): Partial<InboundMessage> {
  return { ReplyToId: undefined, ReplyToBody: text, ReplyToSender: id ? { id, name } : undefined };
}

/** A file that was deleted, or that a free plan hides, has no address. */
function attachmentOf(file: SlackMessage["files"][number]): Attachment[] {
  const ref = file.url_private_download ?? file.url_private;
  return ref === undefined ? [] : [fileAt(ref, file.mimetype, file.name, file.size)];
}
