import {
  type APIMessage,
  ChannelType,
  type GatewayMessageCreateDispatchData,
  MessageType,
  RESTJSONErrorCodes,
} from "discord-api-types/v10";
import type { ContextMessage, InboundMessage, Mentions, Sender } from "../../machines/message.ts";
import { Refusal } from "../shared/http.ts";
import { shownIn, wordsOf, writtenIn } from "./content.ts";
import type { Place } from "./directory.ts";
import { filesOf } from "./files.ts";
import { namesIn, readable } from "./names.ts";
import type { Reader } from "./reader.ts";

type Message = GatewayMessageCreateDispatchData;

/** The other types are Discord's own notes, such as "Ana pinned a message". */
const WRITTEN = new Set([
  MessageType.Default,
  MessageType.Reply,
  MessageType.ChatInputCommand,
  MessageType.ContextMenuCommand,
]);
const FORUMS = new Set<ChannelType | undefined>([ChannelType.GuildForum, ChannelType.GuildMedia]);

/** A Discord message in the gateway's terms, or undefined if nobody wrote it or the bot did. */
export async function toInbound(
  message: Message,
  reader: Reader,
): Promise<(InboundMessage & { Body: string }) | undefined> {
  const { botId, directory } = reader;
  const { guild_id: guildId, author } = message;
  if (!WRITTEN.has(message.type)) return undefined;
  const sender = authorOf(message, reader);
  reader.authors.set(message.id, sender);
  if (sender.isSelf) return undefined;

  const place = await directory.place(message.channel_id);
  const roles = guildId && message.mention_roles.length > 0 ? await directory.roles(guildId) : [];
  // Discord gives each bot a role of the same name, and people pick it from the list by mistake.
  const ownRole = roles.find(({ tags }) => tags?.bot_id === botId);
  const ownTags = [`<@${botId}>`, `<@!${botId}>`, ...(ownRole ? [`<@&${ownRole.id}>`] : [])];
  const unaddressed = message.content.replace(
    /^\s*(<@[!&]?\d+>)[,:]?\s*|(<@[!&]?\d+>)\s*$/g,
    (whole, first?: string, last?: string) => (ownTags.includes(first ?? last ?? "") ? "" : whole),
  );
  const shown = shownIn(message);
  const words = wordsOf(shown);
  const names = await namesIn(words, shown.mentions, guildId, reader);
  const attachments = filesOf(message);
  const recent = await starterOf(message, place, reader);
  const where = reader.whereIs(message, place, author.id);
  if (where.peer.kind === "direct") directory.noteDirectChat(author.id, message.channel_id);
  return {
    ...where,
    id: message.id,
    sender,
    sentAt: Date.parse(message.timestamp),
    Body: readable(words, names),
    BodyForCommands: readable(unaddressed, names).trimEnd(),
    ...(await quoteIn(message, reader)),
    // Discord does not say who wrote a forwarded message, and sends a comment on it as the next message.
    ...(shown !== message && { forwardedFrom: "an unnamed author", mayContinue: true }),
    ...(attachments.length > 0 && { attachments }),
    ...(recent.length > 0 && { recent }),
    ...(words === "" && attachments.length === 0 && { refusal: "Discord gave nothing of it that can be read" }),
    mentions: { ...mentionsIn(message, ownTags), replyToBot: message.referenced_message?.author.id === botId },
  };
}

function authorOf({ author, member, webhook_id: webhook }: Message, reader: Reader): Sender {
  return { ...reader.senderOf(author, member), ...(webhook !== undefined && { isBot: true }) };
}

/** `mentions` also lists the author of the message that a reply answers, so a name has to be in the text as well. */
function mentionsIn(message: Message, ownTags: readonly string[]): Mentions {
  const { mentions, mention_roles: roles } = message;
  const tags = [...mentions.flatMap(({ id }) => [`<@${id}>`, `<@!${id}>`]), ...roles.map((id) => `<@&${id}>`)];
  const written = writtenIn(message);
  const named = tags.filter((tag) => written.includes(tag));
  return { bot: named.some((tag) => ownTags.includes(tag)), someoneElse: named.some((tag) => !ownTags.includes(tag)) };
}

async function asContext(message: APIMessage, guildId: string | undefined, reader: Reader): Promise<ContextMessage> {
  const shown = shownIn(message);
  const words = wordsOf(shown);
  const attachments = filesOf(message);
  const text = readable(words, await namesIn(words, shown.mentions, guildId, reader));
  return {
    id: message.id,
    sender: authorOf(message, reader),
    text: text || attachments.map(({ fileName }) => `[${fileName}]`).join(" "),
    sentAt: Date.parse(message.timestamp),
    ...(attachments.length > 0 && { attachments }),
  };
}

async function quoteIn(message: Message, reader: Reader): Promise<Partial<InboundMessage>> {
  const original = message.referenced_message;
  if (original) {
    const { id, text, sender, attachments } = await asContext(original, message.guild_id, reader);
    return { ReplyToId: id, ReplyToBody: text, ReplyToSender: sender, ReplyToAttachments: attachments };
  }
  // It is null if it was deleted, and missing if Discord did not fetch it.
  const isUnfetched = message.type === MessageType.Reply && original === undefined;
  return isUnfetched ? { ReplyToId: message.message_reference?.message_id } : {};
}

/** The message that a public thread hangs from, which has the thread's ID. */
async function starterOf(message: Message, { type, parentId }: Place, reader: Reader): Promise<ContextMessage[]> {
  const threadId = message.channel_id;
  if (!parentId || type === ChannelType.PrivateThread || message.id === threadId) return [];
  const known = reader.starters.get(threadId);
  if (known) return known;
  try {
    // A forum holds no messages, so the first of a post is in the thread itself.
    const holder = FORUMS.has((await reader.directory.place(parentId)).type) ? threadId : parentId;
    const starter = await reader.directory.message(holder, threadId);
    const found = WRITTEN.has(starter.type) ? [await asContext(starter, message.guild_id, reader)] : [];
    reader.starters.set(threadId, found);
    return found;
  } catch (error) {
    if (!(error instanceof Refusal)) {
      reader.account.log.warn(`Message ${message.id} goes on without the start of its thread: ${String(error)}`);
      return [];
    }
    reader.starters.set(threadId, []);
    if (error.code !== RESTJSONErrorCodes.UnknownMessage) {
      const advice = `Give the bot's role Read Message History in channel ${parentId}`;
      reader.link.warn?.(`threads of ${parentId}`, `The model is not shown what a thread was started from. ${advice}`);
    }
    return [];
  }
}
