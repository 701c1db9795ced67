import { z } from "zod";
import {
  ackReactionScope,
  blockChunk,
  blockCoalesce,
  count,
  exactSender,
  lenient,
  nativeCommands,
  platformId,
  positive,
  toolPolicy,
  toolsBySender,
} from "./fields.ts";

const senders = z.array(platformId);
const groupPolicy = z.enum(["allowlist", "open", "disabled"]);
const replyToMode = z.enum(["off", "first", "all", "batched"]);

const reactionNotifications = lenient(z.enum(["off", "own", "all", "allowlist"]));

/** The object is how OpenClaw's WhatsApp block has it. */
const ackReaction = z.union(
  [
    z.string(),
    z.object({ emoji: z.string(), direct: z.boolean(), group: z.enum(["always", "mentions", "never"]) }).partial(),
  ],
  { error: "expected an emoji, or {emoji, direct, group}" },
);

const botLoopProtection = z
  .object({ enabled: z.boolean(), maxEventsPerWindow: positive, windowSeconds: positive, cooldownSeconds: count })
  .partial();

export const roomFields = z
  .object({
    enabled: z.boolean(),
    requireMention: z.boolean(),
    spokenMentions: z.boolean(),
    reactionNotifications,
    groupPolicy,
    allowFrom: senders,
    systemPrompt: z.string(),
    reviewReplies: z.boolean(),
    replyToMode,
    tools: toolPolicy,
    toolsBySender,
    botLoopProtection,
  })
  .partial();

const topic = roomFields.extend({ agentId: platformId.optional() });
const room = roomFields.extend({ topics: z.record(z.string(), topic).optional() });

export const channelDefaults = z
  .object({
    groupPolicy,
    contextVisibility: z.enum(["all", "allowlist", "allowlist_quote"]),
    implicitMentions: z
      .object({ replyToBot: z.boolean(), quotedBot: z.boolean(), threadParticipation: z.boolean() })
      .partial(),
    botLoopProtection,
  })
  .partial();

const streaming = z
  .object({
    mode: z.enum(["off", "partial", "block", "progress"]),
    chunkMode: z.enum(["length", "newline"]),
    block: z.object({ enabled: z.boolean(), coalesce: blockCoalesce }).partial(),
    preview: z.object({ chunk: blockChunk }).partial(),
  })
  .partial();

/** The keys that every channel has, at its root and under each account. */
export const sharedSettings = channelDefaults
  .extend({
    enabled: z.boolean(),
    name: z.string(),
    dmPolicy: z.enum(["pairing", "allowlist", "open", "disabled"]),
    allowFrom: senders,
    groupAllowFrom: senders,
    denyFrom: z.array(exactSender),
    groups: z.record(z.string(), room),
    allowBots: z.union([z.boolean(), z.literal("mentions")], { error: 'expected true, false or "mentions"' }),
    selfChatMode: z.boolean(),
    reviewReplies: z.boolean(),
    historyLimit: count,
    dmHistoryLimit: count,
    dms: z.record(z.string(), z.object({ historyLimit: count.optional() })),
    textChunkLimit: positive,
    streaming,
    responsePrefix: z.string(),
    ackReaction: lenient(ackReaction),
    ackReactionScope,
    reactionNotifications,
    reactionAllowlist: lenient(z.array(platformId)),
    actions: lenient(z.object({ reactions: z.boolean() }).partial()),
    sendReadReceipts: lenient(z.boolean()),
    commands: lenient(z.object({ native: nativeCommands }).partial()),
    replyToMode,
    replyToModeByChatType: z.object({ direct: replyToMode, group: replyToMode, channel: replyToMode }).partial(),
  })
  .partial();

export type SharedSettings = z.output<typeof sharedSettings>;
export type TopicSettings = z.output<typeof topic>;
export type ChannelDefaults = z.output<typeof channelDefaults>;
