import type { ContextMessage, EventBase, InboundMessage, Sender } from "../../machines/message.ts";
import { ChannelError } from "../contract.ts";
import { note } from "../shared/content.ts";
import { isShared, lines, sharedWordsOf, wordsOf } from "./blocks.ts";
import type { Directory } from "./directory.ts";
import {
  type Card,
  type Identity,
  isOwn,
  isWritten,
  type MessageCallback,
  type SlackMessage,
  threadIdOf,
  timeOf,
} from "./events.ts";
import { filesOf } from "./files.ts";
import { fromMrkdwn, usersIn } from "./mrkdwn.ts";

/** Each name is a request. Further people in one text keep their IDs. */
const MOST_NAMES = 10;

export interface Reader {
  accountId: string;
  me: Identity;
  directory: Directory;
}

/** A conversation as an event names it. */
export interface Where {
  channel: string;
  channel_type?: string;
}

export type Place = Pick<EventBase, "channel" | "accountId" | "peer" | "to" | "roomName">;

export function directPlace(userId: string, { accountId }: Reader): Place {
  return { channel: "slack", accountId, peer: { kind: "direct", id: userId }, to: `user:${userId}` };
}

/** `userId` is the person in it, if it is a direct chat. */
export async function placeOf({ channel, channel_type: type }: Where, userId: string, reader: Reader): Promise<Place> {
  const { accountId, directory } = reader;
  if (type === "im" || channel.startsWith("D")) {
    directory.noteDirectChat(userId, channel);
    return directPlace(userId, reader);
  }
  const room = await directory.conversation(channel, type);
  // A guess could make two turns of one message, or let a group DM in as a channel. Slack sends the event again.
  if (room.type === undefined) throw new ChannelError("transient", `Slack did not say what kind of room ${channel} is`);
  const kind = room.type === "mpim" ? "group" : "channel";
  return { channel: "slack", accountId, peer: { kind, id: channel }, to: `channel:${channel}`, roomName: room.name };
}

/**
 * A Slack message in the gateway's terms, or undefined if nobody wrote it or the bot did. Its `message` and its
 * `app_mention` come out with the same ID and conversation, so the gateway takes the later one for a redelivery.
 */
export async function toInbound(
  { event, team_id: teamId }: MessageCallback,
  reader: Reader,
): Promise<InboundMessage | undefined> {
  if (!isWritten(event)) return undefined;
  reader.directory.noteMessage(event.channel, event);
  // An edit's mention comes as `message_changed` too. As a message, an old one would be answered again.
  if (isOwn(event, reader.me) || (event.type === "app_mention" && event.edited)) return undefined;
  const message = await readMessage(event, { ...reader, teamId, where: event, now: event.ts });
  const isEmpty = message.Body === "" && !message.attachments && !event.attachments.some(isShared);
  return isEmpty ? { ...message, refusal: "it has no text or file that can be read" } : message;
}

/** `now` is the `ts` of the event that brought the message. */
export async function readMessage(
  message: SlackMessage,
  reader: Reader & { teamId: string | undefined; where: Where; now: string },
): Promise<InboundMessage & { Body: string }> {
  const { me, directory, teamId, where, now } = reader;
  const threadId = threadIdOf(message);
  const words = wordsOf(message);
  const shared = message.attachments.filter(isShared);
  const unaddressed = message.text.replace(
    /^\s*<@(\w+)[^<>]*>[,:]?\s*|<@(\w+)[^<>]*>\s*$/g,
    (whole, first?: string, last?: string) => ((first ?? last) === me.userId ? "" : whole),
  );
  const [place, sender, text, typed, { attachments, notes }, quote, thread] = await Promise.all([
    placeOf(where, authorOf(message), reader),
    senderOf(message, reader),
    readable(words, directory),
    readable(unaddressed, directory),
    filesOf(message.files, directory),
    shared.length > 0 ? sharedQuote(shared, directory) : undefined,
    threadId === undefined ? undefined : directory.thread(where.channel, threadId, now, me),
  ]);
  const others = thread?.earlier.filter(({ ts }) => ts !== message.ts) ?? [];
  const earlier = await Promise.all(others.map((other) => asContext(other, other.ts === threadId, reader)));
  const isDirect = place.peer.kind === "direct";
  const named = usersIn(words);
  return {
    ...place,
    id: message.ts,
    threadId,
    teamId,
    sender,
    sentAt: timeOf(now),
    Body: lines([text, ...notes]),
    BodyForCommands: typed.trimEnd(),
    ...(!isDirect && earlier.length > 0 && { recent: earlier }),
    // A thread in a direct chat has no session of its own, so its first message comes as a quote.
    ...(quote ?? (isDirect && quoteOf(earlier.find(({ id }) => id === threadId)))),
    ...(attachments.length > 0 && { attachments }),
    mentions: {
      bot: named.includes(me.userId),
      someoneElse: named.some((id) => id !== me.userId),
      replyToBot: message.parent_user_id === me.userId,
      threadParticipation: thread?.botHasPosted === true,
    },
  };
}

export const authorOf = ({ user, bot_id: botId }: SlackMessage): string => user ?? botId ?? "";

export async function readable(text: string, directory: Directory): Promise<string> {
  const names = usersIn(text)
    .slice(0, MOST_NAMES)
    .map(async (id) => [id, await directory.name(id)] as const);
  return fromMrkdwn(text, new Map(await Promise.all(names)));
}

async function senderOf(message: SlackMessage, { me, directory }: Reader): Promise<Sender> {
  const { user, bot_id: botId, username } = message;
  const isBot = botId !== undefined || user === "USLACKBOT";
  return {
    id: authorOf(message),
    name: user === undefined ? username : await directory.name(user),
    ...(isBot && { isBot }),
    ...(isOwn(message, me) && { isSelf: true }),
  };
}

/** The files of a thread's first message go to the model. Those of its replies are only named. */
async function asContext(message: SlackMessage, isFirst: boolean, reader: Reader): Promise<ContextMessage> {
  const shared = message.attachments.filter(isShared);
  const quotes = shared.map((card) => note("Shared message", card.author_name, sharedWordsOf(card)));
  const [sender, text, { attachments, notes }] = await Promise.all([
    senderOf(message, reader),
    readable(lines([wordsOf(message), ...quotes]), reader.directory),
    filesOf([...message.files, ...shared.flatMap((card) => card.files)], reader.directory),
  ]);
  const names = isFirst ? [] : attachments.map(({ fileName }) => note("File", fileName));
  return {
    id: message.ts,
    sender,
    text: lines([text, ...names, ...notes]),
    sentAt: timeOf(message.ts),
    ...(isFirst && attachments.length > 0 && { attachments }),
  };
}

function quoteOf(original: ContextMessage | undefined): Partial<InboundMessage> {
  if (!original) return {};
  const { id, text, sender, attachments } = original;
  return { ReplyToId: id, ReplyToBody: text, ReplyToSender: sender, ReplyToAttachments: attachments };
}

/** Several shared messages make one quote, in which each names its author. */
async function sharedQuote(cards: Card[], directory: Directory): Promise<Partial<InboundMessage>> {
  const only = cards.length === 1 ? cards[0] : undefined;
  const words = cards.map((card) =>
    only ? sharedWordsOf(card) : note("Shared message", card.author_name, sharedWordsOf(card)),
  );
  const files = cards.flatMap((card) => card.files);
  const [text, { attachments, notes }] = await Promise.all([
    readable(lines(words), directory),
    filesOf(files, directory),
  ]);
  return {
    ReplyToBody: lines([text, ...notes]),
    ReplyToSender: only?.author_id ? { id: only.author_id, name: only.author_name } : undefined,
    ...(attachments.length > 0 && { ReplyToAttachments: attachments }),
  };
}
