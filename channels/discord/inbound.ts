import {
  type APIEmbed,
  type APIMessage,
  type APIRole,
  type APIUser,
  type GatewayMessageCreateDispatchData,
  MessageType,
} from "discord-api-types/v10";
import type { InboundMessage, Mentions, Sender } from "../../machines/message.ts";
import type { AccountContext } from "../contract.ts";
import { fileAt, note } from "../shared/content.ts";
import type { Directory, Place } from "./directory.ts";

type Message = GatewayMessageCreateDispatchData;

/** The other types are Discord's own notes, such as "Ana pinned a message". */
const WRITTEN = new Set([
  MessageType.Default,
  MessageType.Reply,
  MessageType.ChatInputCommand,
  MessageType.ContextMenuCommand,
]);

export interface Reader {
  account: AccountContext;
  botId: string;
  directory: Directory;
}

/** A Discord message in the gateway's terms, or undefined if nobody wrote it or the bot did. */
export async function toInbound(
  message: Message,
  { account, botId, directory }: Reader,
): Promise<InboundMessage | undefined> {
  const { guild_id: guildId, member, author, referenced_message: original } = message;
  if (!WRITTEN.has(message.type) || author.id === botId) return undefined;
  const forwarded = message.message_snapshots?.[0]?.message;
  const roles = guildId && message.mention_roles.length > 0 ? await directory.roles(guildId) : [];
  const body = bodyOf(forwarded ?? message, roles);
  const { attachments: files } = forwarded ?? message;
  const attachments = files.map((file) => fileAt(file.url, file.content_type, file.filename, file.size));
  if (body === "" && attachments.length === 0) return undefined;

  const where = conversationOf(message, await directory.place(message.channel_id));
  if (where.peer.kind === "direct") directory.noteDirectChat(author.id, message.channel_id);
  // Discord gives each bot a role of the same name, and people pick it from the list by mistake.
  const ownRole = roles.find(({ tags }) => tags?.bot_id === botId);
  const ownTags = [`<@${botId}>`, `<@!${botId}>`, ...(ownRole ? [`<@&${ownRole.id}>`] : [])];
  const unaddressed = message.content.replace(
    /^\s*(<@[!&]?\d+>)[,:]?\s*|(<@[!&]?\d+>)\s*$/g,
    (whole, first?: string, last?: string) => (ownTags.includes(first ?? last ?? "") ? "" : whole),
  );
  return {
    channel: "discord",
    accountId: account.accountId,
    id: message.id,
    ...where,
    guildId,
    sender: {
      ...senderOf(message, botId),
      ...(member && { name: member.nick ?? nameOf(author), roles: member.roles }),
    },
    sentAt: Date.parse(message.timestamp),
    Body: body,
    BodyForCommands: readable({ ...message, content: unaddressed }, roles).trimEnd(),
    ...(original && {
      ReplyToId: original.id,
      ReplyToBody: bodyOf(original, roles) || original.attachments.map(({ filename }) => `[${filename}]`).join(" "),
      ReplyToSender: senderOf(original, botId),
    }),
    // Discord does not say who wrote a forwarded message.
    ...(forwarded && { forwardedFrom: "an unnamed author" }),
    ...(attachments.length > 0 && { attachments }),
    mentions: { ...mentionsIn(message, ownTags), replyToBot: original?.author.id === botId },
  };
}

function conversationOf(
  { guild_id: guildId, channel_id: channelId, author }: Message,
  { name, parentId, isGroupDm }: Place,
): Pick<InboundMessage, "peer" | "to" | "threadId" | "roomName"> {
  if (!guildId && !isGroupDm) return { peer: { kind: "direct", id: author.id }, to: `user:${author.id}` };
  const id = parentId ?? channelId;
  const peer = { kind: guildId ? "channel" : "group", id } as const;
  return { peer, to: `channel:${id}`, threadId: parentId && channelId, roomName: name };
}

function senderOf({ author, webhook_id: webhook }: Pick<APIMessage, "author" | "webhook_id">, botId: string): Sender {
  return {
    id: author.id,
    name: nameOf(author),
    ...((author.bot || webhook !== undefined) && { isBot: true }),
    ...(author.id === botId && { isSelf: true }),
  };
}

/** `mentions` also lists the author of the message that a reply answers, so a name has to be in the text as well. */
function mentionsIn({ content, mentions, mention_roles: roles }: Message, ownTags: readonly string[]): Mentions {
  const tags = [...mentions.flatMap(({ id }) => [`<@${id}>`, `<@!${id}>`]), ...roles.map((id) => `<@&${id}>`)];
  const named = tags.filter((tag) => content.includes(tag));
  return { bot: named.some((tag) => ownTags.includes(tag)), someoneElse: named.some((tag) => !ownTags.includes(tag)) };
}

type Written = Pick<APIMessage, "content" | "mentions">;
type Shown = Written & Pick<APIMessage, "embeds" | "sticker_items" | "poll">;

const nameOf = (user: APIUser): string => user.global_name ?? user.username;

/** The text with names in place of Discord's tags for people, roles and custom emoji. */
function readable({ content, mentions }: Written, roles: readonly APIRole[]): string {
  return content.replace(/<a?(:\w+:)\d+>/g, "$1").replace(/<@([!&]?)(\d+)>/g, (tag, kind: string, id: string) => {
    const user = mentions.find((mentioned) => mentioned.id === id);
    const name = kind === "&" ? roles.find((role) => role.id === id)?.name : user && nameOf(user);
    return name === undefined ? tag : `@${name}`;
  });
}

/** All that a reader sees of a message, apart from its files and the previews of its links. */
function bodyOf(message: Shown, roles: readonly APIRole[]): string {
  const { embeds, sticker_items: stickers = [], poll } = message;
  const choices = poll?.answers.map((answer) => answer.poll_media.text) ?? [];
  return [
    readable(message, roles),
    ...embeds.filter(({ url }) => !url || !message.content.includes(url)).flatMap(wordsOf),
    ...stickers.map(({ name }) => note("Sticker", name)),
    poll && note("Poll", poll.question.text, ...choices),
  ]
    .filter(Boolean)
    .join("\n");
}

function wordsOf({ title, description, fields = [] }: APIEmbed): (string | undefined)[] {
  return [title, description, ...fields.map(({ name, value }) => `${name}: ${value}`)];
}
