import { z } from "zod";
import type { EventBase, InboundMessage, Mentions } from "../../machines/message.ts";
import type { Link } from "../contract.ts";
import { note } from "../shared/content.ts";
import { chatMessage, contentOf, isApp, type Message, senderOf, text, timeOf, user } from "./content.ts";
import type { GoogleChatSettings } from "./settings.ts";

const space = z.object({ name: z.string(), displayName: text, spaceType: text, type: text });
const anything = z.unknown().optional();

const payload = z.object({
  space: anything,
  message: anything,
  thread: z.object({ name: text }).optional(),
  appCommandMetadata: z.object({ appCommandId: z.coerce.string().optional(), appCommandType: text }).optional(),
});

const origin = { user: anything, space: anything, eventTime: text };

/** A Chat app gets everything at the top, and a Workspace add-on under `chat`. */
const chatEvent = payload.extend({
  ...origin,
  type: text,
  chat: z.object({ ...origin, messagePayload: payload.optional(), appCommandPayload: payload.optional() }).optional(),
});

/** A card click also carries a message, which is the app's own. */
const WITH_NEW_MESSAGE = new Set<unknown>(["MESSAGE", "ADDED_TO_SPACE", "APP_COMMAND"]);

type Interaction = z.output<typeof payload> & { user?: unknown; eventTime?: string };

export interface Surroundings extends Pick<GoogleChatSettings, "botUser" | "appCommands"> {
  accountId: string;
  link: Pick<Link, "warn">;
}

/** With what is needed to fetch the message that its thread hangs from. */
export type ChatInbound = InboundMessage & { isThreadReply?: true };

/** An interaction event in the gateway's terms, or undefined if it holds no new message and no command. */
export function toInbound(body: unknown, surroundings: Surroundings): ChatInbound | undefined {
  const { type, chat, ...event } = chatEvent.parse(body);
  const found: Interaction = WITH_NEW_MESSAGE.has(type)
    ? event
    : { ...chat, ...(chat?.messagePayload ?? chat?.appCommandPayload) };
  const command = found.appCommandMetadata;
  const isSlash = command?.appCommandType === "SLASH_COMMAND";
  const isPicked = ["QUICK_COMMAND", "MESSAGE_ACTION"].includes(command?.appCommandType ?? "");
  if (command && (isPicked || found.message === undefined)) return fromMenu(found, surroundings);
  return found.message === undefined ? undefined : fromMessage(found, isSlash, surroundings);
}

function placeOf(
  found: Interaction,
  author: z.output<typeof user>,
  { thread, threadReply }: Pick<Message, "thread" | "threadReply">,
  { accountId, botUser }: Surroundings,
): EventBase {
  const room = space.parse(found.space);
  const isDirect = room.spaceType ? room.spaceType === "DIRECT_MESSAGE" : room.type === "DM";
  const isNamed = room.spaceType ? room.spaceType === "SPACE" : !isDirect;
  return {
    channel: "googlechat",
    accountId,
    peer: isDirect ? { kind: "direct", id: author.name } : { kind: "group", id: room.name },
    to: room.name,
    // Every message has a thread, but outside a named space an answer is expected below it, not inside it.
    threadId: isNamed || threadReply ? thread?.name : undefined,
    roomName: room.displayName,
    sender: senderOf(author, botUser),
  };
}

function fromMessage(found: Interaction, isSlashCommand: boolean, surroundings: Surroundings): ChatInbound {
  const message = chatMessage.parse(found.message);
  const isSlash = isSlashCommand || message.slashCommand !== undefined;
  const quote = message.quotedMessageMetadata;
  const { sender: author = "", text: quoted } = quote?.quotedMessageSnapshot ?? {};
  const isForward = quote?.quoteType === "FORWARD";
  const { text: written, attachments } = contentOf(message);
  const mentions = mentionsIn(message, surroundings.botUser);
  return {
    ...placeOf(found, message.sender, message, surroundings),
    id: message.name,
    sentAt: timeOf(message.createTime),
    Body: written || (attachments.length > 0 ? "" : note("A kind of message that Chat does not show to apps")),
    // `argumentText` lacks the mention of the app, and a slash command's name too.
    BodyForCommands: ((isSlash ? message.text : (message.argumentText ?? message.text)) ?? "").trim(),
    ...(isForward ? { forwardedFrom: author } : { ReplyToId: quote?.name, ReplyToBody: quoted }),
    ...(!isForward &&
      author && { ReplyToSender: author.startsWith("users/") ? { id: author } : { id: "", name: author } }),
    attachments,
    mentions: { ...mentions, bot: isSlash || mentions.bot },
    ...(message.threadReply && { isThreadReply: true }),
  };
}

/** A quick command or a message action has a number and no text. The message of an action may be anybody's. */
function fromMenu(found: Interaction, surroundings: Surroundings): InboundMessage {
  const { appCommands = {}, botUser, link } = surroundings;
  const { appCommandId: id = "", appCommandType } = found.appCommandMetadata ?? {};
  const command = Object.hasOwn(appCommands, id) ? appCommands[id] : undefined;
  if (command === undefined) {
    link.warn?.(`command ${id}`, `The app's command ${id} has no text. Give it one in channels.googlechat.appCommands`);
  }
  const target = appCommandType === "MESSAGE_ACTION" ? chatMessage.optional().parse(found.message) : undefined;
  const place = placeOf(found, user.parse(found.user), target ?? found, surroundings);
  const content = target && contentOf(target);
  return {
    ...place,
    id: found.eventTime && `${place.to}/commands/${id}/${place.sender.id}/${found.eventTime}`,
    sentAt: timeOf(found.eventTime),
    isFromMenu: true,
    Body: command ?? note("App command that has not been set up", id),
    ReplyToId: target?.name,
    ReplyToBody: content?.text,
    ReplyToSender: target && senderOf(target.sender, botUser),
    ReplyToAttachments: content?.attachments,
    mentions: { bot: true },
  };
}

/** Nothing tells an app its own ID. Without `botUser`, a mentioned app is taken for this one, which got the event. */
function mentionsIn({ annotations }: Message, botUser: string | undefined): Mentions {
  const people = annotations.flatMap(({ userMention }) => userMention?.user ?? []);
  const isUs = people.map(({ name, type }) => isApp(name, botUser) || (botUser === undefined && type === "BOT"));
  return { bot: isUs.includes(true), someoneElse: isUs.includes(false) };
}
