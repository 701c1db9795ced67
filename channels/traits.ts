import type { PeerKind } from "../machines/message.ts";
import type { ExtraStyle } from "../machines/rich-text.ts";

/**
 * What an adapter can do beyond text. These belong in its definition, and not with its platform, since a plugin that
 * replaces the adapter may not have them.
 */
export interface Capabilities {
  /** What it hands over besides messages and presses. */
  reports?: readonly ("edit" | "deletion" | "reaction")[];
  /** It hands over people's files, and can download them. */
  receivesFiles?: boolean;
  /** It can send a picture. See also `sendsFiles`. */
  sendsPictures?: boolean;
  /** It can put an emoji on a message. */
  reacts?: boolean;
  /** It shows buttons, up to this many with labels of this length, and hands over presses. Otherwise they go as a list. */
  buttons?: { most: number; labelLength: number };
  /** It can tell a sender that their message was read. `sendReadReceipts` overrules the default. */
  readReceipts?: { byDefault: boolean };
  /** It lists the chat commands in the platform's own menu. */
  commandMenu?: boolean;
}

/** Facts about a platform that routing, gating and delivery need without loading its adapter. */
export interface ChannelTraits extends Capabilities {
  /** Prefixes besides the channel's ID that name it in a target or an allowlist, such as `tg`. */
  prefixes: readonly string[];
  /** How a thread extends its room's session key. With `none` the room has one session. */
  threads: "thread" | "topic" | "none";
  /** Room IDs that differ only by case are different rooms. */
  caseSensitiveRooms: boolean;
  /** Each account has its own session for a room. Only for platforms without threads. */
  roomsPerAccount?: boolean;
  /** What a sender ID looks like, where an allowlist may also hold things that are not one, such as usernames. */
  senderIdPattern?: RegExp;
  nativeMentions: boolean;
  /** Unmentioned messages can be submitted as room events. */
  roomEvents: boolean;
  /** `groupPolicy` also decides whether a room has to be listed. */
  policyListsRooms: boolean;
  /** Who may write in an allowlisted room that has no sender list: those in `allowFrom`, all its members or nobody. */
  roomSenders: "allowFrom" | "members" | "nobody";
  /** Without a policy, DMs and rooms are open until their sender list names someone, and then allowlisted. */
  openUntilListed?: boolean;
  /** A room listed by its own ID needs no mention unless it says so. */
  listedRoomsAlwaysOn: boolean;
  /** Broadcast replies open with the agent's name, and naming any participant is a mention. */
  namedBroadcasts: boolean;
  /** The default size of the pending history buffer. */
  historyLimit: number;
  /** How many recent DM messages join a prompt by default, and at most. */
  dmWindow: { default: number; max: number };
  /** The default chunk size, and the platform's cap on it. */
  textLimit: { default: number; max: number };
  /** With `false`, replies are sent as the model wrote them, Markdown and all. */
  parsesMarkdown: boolean;
  /** The styles that its adapter shows besides the usual ones. They belong in the definition's own traits. */
  styles?: readonly ExtraStyle[];
  /** On this platform `__text__` is underlined, and not bold. It needs `underline` in `styles`. */
  underscoresUnderline?: boolean;
  /** Any chat takes a document, so a reply that is too long for messages goes as one. Otherwise it is cut. */
  sendsFiles?: boolean;
  /** The preview mode when none is configured. Previews also need an adapter that can edit. */
  preview: "off" | "partial" | "block" | "progress";
  /** Replies stream as blocks unless `streaming.mode` is `off`, whatever the block settings say. */
  streamsBlocks?: boolean;
  /**
   * In these kinds of chat, only so many sends in answer to one message are sure to arrive. Blocks then stop early, and
   * a reply that would need more ends in a file, so those chats must take documents.
   */
  answersPerMessage?: Partial<Record<PeerKind, number>>;
  replyToMode: "off" | "all";
  /** `replyToMode: "off"` also overrules the model's reply tags. */
  strictReplyToOff?: boolean;
  /** To answer a message is to open a thread under it, whose ID is the message's. */
  repliesOpenThreads?: boolean;
  /** A direct chat's target is a name that anyone can take once it is free. `locate` says who has it. */
  namesChangeHands?: boolean;
  /** The default of `maxLinesPerMessage`, on a platform that has that key. */
  linesPerMessage?: number;
  /** How long a message with `mayContinue` waits for the next, if not a second. */
  splitWindowMs?: number;
  /** How long the typing indicator lasts, if that is less than the default interval of renewing it. */
  typingLastsMs?: number;
  /** The queue's quiet window when none is configured. */
  queueDebounceMs: number;
  /** The least that the block coalescer sends, if not the block minimum. */
  coalesceMinChars?: number;
  /** The first delay between attempts at a send. */
  retryBaseMs: number;
}

export const DEFAULT_TRAITS: ChannelTraits = {
  prefixes: [],
  threads: "thread",
  caseSensitiveRooms: false,
  nativeMentions: true,
  roomEvents: false,
  policyListsRooms: false,
  roomSenders: "allowFrom",
  listedRoomsAlwaysOn: false,
  namedBroadcasts: true,
  historyLimit: 50,
  dmWindow: { default: 0, max: 200 },
  textLimit: { default: 4000, max: Infinity },
  parsesMarkdown: true,
  preview: "off",
  replyToMode: "off",
  queueDebounceMs: 500,
  retryBaseMs: 400,
};
