import { z } from "zod";
import type { InboundMessage } from "../../machines/message.ts";
import { note } from "../shared/content.ts";
import { unescapeEntities } from "../shared/markers.ts";
import type { Quotes } from "../shared/quotes.ts";
import { attachmentOf, card, cardNote, file, listOf, spokenIn, text, withFaceNames } from "./content.ts";
import { messageIdOf, remember } from "./quoting.ts";
import type { Scene } from "./target.ts";

/** The events that hold a message, and whether QQ sends them only if the bot is mentioned. */
const EVENTS = new Map<string, { scene: Scene; mentioned: boolean }>([
  ["C2C_MESSAGE_CREATE", { scene: "c2c", mentioned: false }],
  ["GROUP_AT_MESSAGE_CREATE", { scene: "group", mentioned: true }],
  ["GROUP_MESSAGE_CREATE", { scene: "group", mentioned: false }],
  ["AT_MESSAGE_CREATE", { scene: "channel", mentioned: true }],
]);
const PLAIN = 0;
const QUOTING = 103;

const person = z.object({
  id: text,
  user_openid: text,
  member_openid: text,
  username: text,
  nickname: text,
  bot: z.boolean().nullish(),
  is_you: z.boolean().nullish(),
  scope: text,
});

const qqMessage = z.object({
  id: z.string(),
  author: person,
  content: text,
  timestamp: text,
  group_openid: text,
  channel_id: text,
  guild_id: text,
  member: z.object({ roles: listOf(z.string()) }).nullish(),
  mentions: listOf(person),
  attachments: listOf(file),
  message_type: z.number().nullish(),
  message_scene: z.object({ ext: listOf(z.string()) }).nullish(),
  msg_elements: listOf(z.object({ msg_idx: text, content: text, attachments: listOf(file) })),
  ark_data: card.nullish(),
  message_reference: z.object({ message_id: text }).nullish(),
});

type Message = z.output<typeof qqMessage>;
type Person = z.output<typeof person>;

export interface Surroundings {
  accountId: string;
  /** The bot's ID in guild channels. */
  botId: string | undefined;
  quotes: Quotes;
}

const idOf = ({ member_openid, user_openid, id }: Person): string | undefined => member_openid ?? user_openid ?? id;

/** An event in the gateway's terms, or undefined if it holds no message. */
export function toInbound(type: string, data: unknown, surroundings: Surroundings): InboundMessage | undefined {
  const { scene, mentioned } = EVENTS.get(type) ?? {};
  if (!scene) return undefined;
  const { accountId, botId, quotes } = surroundings;
  const message = qqMessage.parse(data);
  const { author, content = "", attachments, mentions } = message;
  const senderId = idOf(author);
  const chatId = { c2c: senderId, group: message.group_openid, channel: message.channel_id }[scene];
  if (!senderId || !chatId) throw new Error("it names no sender or no chat");
  const to = `${scene}:${chatId}`;
  const sender = {
    id: senderId,
    name: author.username,
    roles: message.member?.roles,
    ...(author.bot && { isBot: true }),
    ...(senderId === botId && { isSelf: true }),
  };

  const isBot = (one: Person): boolean => one.is_you === true || (botId !== undefined && one.id === botId);
  const botIds = [botId, ...mentions.filter(isBot).map(idOf)];
  const wording = (without: unknown[]): string => readable(content, scene, mentions, without);
  // Without a quote, the elements are the parts of a message, such as those of a forwarded chat.
  const isQuoting = message.message_type === QUOTING;
  const [quoted] = isQuoting ? message.msg_elements : [];
  const parts = isQuoting ? [] : message.msg_elements;
  const files = attachments.length > 0 ? attachments : parts.flatMap((part) => part.attachments);
  const texts = content.trim() === "" ? parts.map((part) => withFaceNames(part.content ?? "")) : [wording([])];
  const said = [...texts, cardNote(message.ark_data), ...spokenIn(files)].filter(Boolean).join("\n");
  const isUnknown = said === "" && files.length === 0 && !isQuoting && (message.message_type ?? PLAIN) !== PLAIN;
  const body = isUnknown ? note("Something that QQ does not show to bots") : said;

  remember(quotes, to, { id: message.id, index: sceneValue(message, "msg_idx") }, { text: body, sender });
  const index = quoted?.msg_idx ?? sceneValue(message, "ref_msg_idx");
  const reply = quotes.context(to, messageIdOf(quotes, to, index) ?? message.message_reference?.message_id ?? index);
  const quotedText = quoted && [withFaceNames(quoted.content ?? ""), ...spokenIn(quoted.attachments)].join("\n").trim();
  const quotedFiles = quoted?.attachments.flatMap(attachmentOf) ?? [];
  return {
    channel: "qqbot",
    accountId,
    id: message.id,
    peer: { kind: scene === "c2c" ? "direct" : scene, id: chatId },
    to,
    guildId: message.guild_id,
    sender,
    sentAt: Date.parse(message.timestamp ?? "") || undefined,
    Body: body,
    BodyForCommands: wording(botIds),
    ...reply,
    ReplyToBody: quotedText || reply.ReplyToBody,
    ReplyToAttachments: quotedFiles.length > 0 ? quotedFiles : undefined,
    attachments: files.flatMap(attachmentOf),
    mentions: {
      bot: mentioned || mentions.some(isBot),
      someoneElse: mentions.some((one) => !isBot(one) && one.scope !== "all"),
      replyToBot: reply.ReplyToSender?.isSelf === true,
    },
  };
}

function sceneValue({ message_scene }: Message, key: string): string | undefined {
  return message_scene?.ext.find((entry) => entry.startsWith(`${key}=`))?.slice(key.length + 1);
}

/** The text as its sender saw it, less the mentions of those in `without`. */
function readable(content: string, scene: Scene, mentions: Person[], without: unknown[]): string {
  const named = withFaceNames(content)
    .replace(/<@!?([\w-]+)>/g, (_, id: string) => {
      const one = mentions.find((mention) => idOf(mention) === id);
      return without.includes(id) ? "" : `@${one?.username ?? one?.nickname ?? id}`;
    })
    .trim();
  return scene === "channel" ? unescapeEntities(named) : named;
}
