import mime from "mime/lite";
import { z } from "zod";
import type { Attachment, InboundMessage } from "../../machines/message.ts";
import { mediaKindOf, note } from "../shared/content.ts";
import { unescapeEntities } from "../shared/markers.ts";
import type { Quotes } from "../shared/quotes.ts";
import type { Scene } from "./target.ts";

/** The events that hold a message, and whether QQ sends them only if the bot is mentioned. */
const EVENTS = new Map<string, { scene: Scene; mentioned: boolean }>([
  ["C2C_MESSAGE_CREATE", { scene: "c2c", mentioned: false }],
  ["GROUP_AT_MESSAGE_CREATE", { scene: "group", mentioned: true }],
  ["GROUP_MESSAGE_CREATE", { scene: "group", mentioned: false }],
  ["AT_MESSAGE_CREATE", { scene: "channel", mentioned: true }],
]);
const QUOTING = 103;

const text = z
  .string()
  .nullish()
  .transform((value) => value || undefined);
const listOf = <T extends z.ZodType>(item: T): z.ZodType<z.output<T>[]> =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

const person = z.object({
  id: text,
  user_openid: text,
  member_openid: text,
  username: text,
  bot: z.boolean().nullish(),
  is_you: z.boolean().nullish(),
  scope: text,
});

const file = z.object({
  url: text,
  content_type: text,
  filename: text,
  size: z.number().optional(),
  voice_wav_url: text,
  asr_refer_text: text,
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
  msg_elements: listOf(z.object({ msg_idx: text, content: text })),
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
  const spoken = attachments.flatMap(({ asr_refer_text: words }) => (words ? note("Voice", words) : []));
  const body = [wording([]), ...spoken].filter(Boolean).join("\n");

  // Outside guild channels, a quote names a message by an index that is not its ID.
  const index = sceneValue(message, "msg_idx");
  const remembered = { text: body, sender, handle: scene === "channel" ? message.id : index };
  for (const key of [message.id, index]) if (key) quotes.remember(to, key, remembered);
  const [quoted] = message.message_type === QUOTING ? message.msg_elements : [];
  const quotedId = quoted?.msg_idx ?? sceneValue(message, "ref_msg_idx") ?? message.message_reference?.message_id;
  const reply = quotes.context(to, quotedId);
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
    ReplyToBody: quoted?.content ?? reply.ReplyToBody,
    attachments: attachments.flatMap(attachmentOf),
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
  const named = content
    .replace(/<@!?([\w-]+)>/g, (_, id: string) =>
      without.includes(id) ? "" : `@${mentions.find((one) => idOf(one) === id)?.username ?? id}`,
    )
    .replace(/<faceType=[^<>]*>/g, note("Emoji"))
    .trim();
  return scene === "channel" ? unescapeEntities(named) : named;
}

/** A file's type is just `file`, and a voice message's `voice`, in a codec that only its WAV copy makes playable. */
function attachmentOf({ url, voice_wav_url: wav, content_type, filename, size }: z.output<typeof file>): Attachment[] {
  if (wav) return [{ kind: "audio", ref: absolute(wav), mimeType: "audio/wav" }];
  const mimeType = content_type?.includes("/") ? content_type : (mime.getType(filename ?? "") ?? undefined);
  const kind = content_type === "voice" ? "audio" : mediaKindOf(mimeType);
  return url ? [{ kind, ref: absolute(url), mimeType, fileName: filename, bytes: size }] : [];
}

/** Some addresses come without a scheme. */
function absolute(url: string): string {
  return /^https?:/.test(url) ? url : `https://${url.replace(/^\/\//, "")}`;
}
