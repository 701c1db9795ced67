import { z } from "zod";
import type { Attachment, InboundMessage, Mentions } from "../../machines/message.ts";
import { fileAt, note } from "../shared/content.ts";

const text = z.string().optional();
const user = z.object({ name: z.string(), displayName: text, type: text });
const space = z.object({ name: z.string(), displayName: text, spaceType: text, type: text });

const file = z.object({
  contentName: text,
  contentType: text,
  attachmentDataRef: z.object({ resourceName: text }).optional(),
  driveDataRef: z.object({ driveFileId: text }).optional(),
});

const chatMessage = z.object({
  name: z.string(),
  sender: user,
  createTime: text,
  text,
  argumentText: text,
  thread: z.object({ name: text }).optional(),
  threadReply: z.boolean().optional(),
  slashCommand: z.object({}).optional(),
  annotations: z.array(z.object({ userMention: z.object({ user: user.partial() }).partial().optional() })).default([]),
  attachment: z.array(file).default([]),
  quotedMessageMetadata: z
    .object({ name: text, quoteType: text, quotedMessageSnapshot: z.object({ sender: text, text }).optional() })
    .optional(),
});

const payload = z.object({ space: z.unknown().optional(), message: z.unknown().optional() });

/** A Chat app gets the space and the message at the top, and a Workspace add-on under `chat`. */
const chatEvent = payload.extend({
  type: text,
  chat: z.object({ messagePayload: payload.optional(), appCommandPayload: payload.optional() }).optional(),
});

/** A card click also carries a message, which is the app's own. */
const WITH_NEW_MESSAGE = new Set<unknown>(["MESSAGE", "ADDED_TO_SPACE", "APP_COMMAND"]);

type Message = z.output<typeof chatMessage>;
type File = z.output<typeof file>;

/** An interaction event in the gateway's terms, or undefined if it holds no new message. */
export function toInbound(body: unknown, accountId: string, botUser: string | undefined): InboundMessage | undefined {
  const event = chatEvent.parse(body);
  const found = WITH_NEW_MESSAGE.has(event.type)
    ? event
    : (event.chat?.messagePayload ?? event.chat?.appCommandPayload);
  if (found?.message === undefined) return undefined;
  const room = space.parse(found.space);
  const message = chatMessage.parse(found.message);
  const { sender, quotedMessageMetadata: quote } = message;
  const isDirect = room.spaceType ? room.spaceType === "DIRECT_MESSAGE" : room.type === "DM";
  const isNamed = room.spaceType ? room.spaceType === "SPACE" : !isDirect;
  const { sender: author = "", text: quoted } = quote?.quotedMessageSnapshot ?? {};
  const isForward = quote?.quoteType === "FORWARD";
  return {
    channel: "googlechat",
    accountId,
    id: message.name,
    peer: isDirect ? { kind: "direct", id: sender.name } : { kind: "group", id: room.name },
    to: room.name,
    // Every message has a thread, but outside a named space an answer is expected below it, not inside it.
    threadId: isNamed || message.threadReply ? message.thread?.name : undefined,
    roomName: room.displayName,
    sender: {
      id: sender.name,
      name: sender.displayName,
      ...(sender.type === "BOT" && { isBot: true }),
      ...(isApp(sender.name, botUser) && { isSelf: true }),
    },
    sentAt: Date.parse(message.createTime ?? "") || undefined,
    Body: [message.text, isForward && quoted, ...message.attachment.map(driveNote)].filter(Boolean).join("\n"),
    // `argumentText` lacks the mention of the app, and a slash command's name too.
    BodyForCommands: ((message.slashCommand ? message.text : (message.argumentText ?? message.text)) ?? "").trim(),
    ...(isForward ? { forwardedFrom: author } : { ReplyToId: quote?.name, ReplyToBody: quoted }),
    ...(!isForward &&
      author && { ReplyToSender: author.startsWith("users/") ? { id: author } : { id: "", name: author } }),
    attachments: message.attachment.flatMap(attachmentOf),
    mentions: mentionsIn(message, botUser),
  };
}

function isApp(name: string | undefined, botUser: string | undefined): boolean {
  return name !== undefined && (name === "users/app" || name === botUser);
}

/** Nothing tells an app its own ID. Without `botUser`, a mentioned app is taken for this one, which got the event. */
function mentionsIn({ annotations, slashCommand }: Message, botUser: string | undefined): Mentions {
  const people = annotations.flatMap(({ userMention }) => userMention?.user ?? []);
  const isUs = people.map(({ name, type }) => isApp(name, botUser) || (botUser === undefined && type === "BOT"));
  return { bot: slashCommand !== undefined || isUs.includes(true), someoneElse: isUs.includes(false) };
}

function attachmentOf({ attachmentDataRef, contentType, contentName }: File): Attachment[] {
  const ref = attachmentDataRef?.resourceName;
  return ref ? [fileAt(ref, contentType, contentName)] : [];
}

/** The app may not read Drive. */
function driveNote({ driveDataRef, contentName }: File): string | undefined {
  return driveDataRef && note("Drive file", contentName, driveDataRef.driveFileId);
}
