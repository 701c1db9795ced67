export type PeerKind = "direct" | "group" | "channel";

/** A conversation. Any peer that is not `direct` is a room. */
export interface Peer {
  kind: PeerKind;
  id: string;
}

/** Where a send goes. IDs are the platform's own, never parsed back out of a session key. */
export interface Address {
  channel: string;
  accountId: string;
  /** A target in the channel's grammar. */
  to: string;
  threadId?: string;
}

export interface Sender {
  /** The platform's stable ID, which allowlists are matched against. */
  id: string;
  name?: string;
  /** The handle that people know them by. They can change it, so it only serves to find them. */
  username?: string;
  /** Other stable IDs of the same person, such as a UUID beside a phone number. */
  aliases?: string[];
  roles?: string[];
  isBot?: boolean;
  /** The platform echoed this account's own message back. */
  isSelf?: boolean;
}

export type MediaKind = "image" | "audio" | "video" | "document";

export interface Attachment {
  kind: MediaKind;
  /** What the adapter needs to download it later. It is stored, so it holds no credential. */
  ref: string;
  mimeType?: string;
  fileName?: string;
  bytes?: number;
  /** Set by the gateway on a recording: what was said, or why the model is not told. */
  transcript?: "awaited" | { text: string } | { problem: string };
}

/** What the platform itself says about who a message addresses. */
export interface Mentions {
  bot?: boolean;
  someoneElse?: boolean;
  replyToBot?: boolean;
  quotedBot?: boolean;
  threadParticipation?: boolean;
}

/** An earlier message of the conversation, shown to the model as context. */
export interface ContextMessage {
  id?: string;
  sender: Sender;
  text: string;
  sentAt?: number;
  /** Files that the model is given with it. Only for the message that a thread hangs from. */
  attachments?: Attachment[];
}

/** What every event from a platform says: where it happened and who caused it. */
export interface EventBase {
  channel: string;
  accountId: string;
  /** The platform's ID of the message, or of the event. Without one, a redelivery cannot be recognised. */
  id?: string;
  /** For a thread or topic, the room that holds it. */
  peer: Peer;
  threadId?: string;
  /**
   * For a room that the platform has given a new ID: the conversation that this one continues, whose session, history
   * and settings it keeps. The IDs of its messages must differ from those of that one.
   */
  formerly?: { peerId: string; threadId?: string };
  /** The target that replies go to, if it is not the peer's ID. */
  to?: string;
  guildId?: string;
  teamId?: string;
  roomName?: string;
  sender: Sender;
  /** The account's own sender ID. Set it only where the account can be a person's own number, as on WhatsApp. */
  selfId?: string;
  sentAt?: number;
}

/** One platform message, as an adapter hands it over. It is plain JSON. */
export interface InboundMessage extends EventBase {
  /** The current text for the model. Falls back to `CommandBody`, `RawBody`, then `Body`. */
  BodyForAgent?: string;
  /** The text searched for commands and directives, with the same fallbacks. */
  BodyForCommands?: string;
  CommandBody?: string;
  /** An older name for `CommandBody`. */
  RawBody?: string;
  /** The whole prompt, with any wrappers the adapter added. Most adapters set only this. */
  Body?: string;

  ReplyToId?: string;
  ReplyToBody?: string;
  ReplyToSender?: Sender;
  /** The files of the message that it replies to. Unset, they are those of the stored message `ReplyToId`. */
  ReplyToAttachments?: Attachment[];
  forwardedFrom?: string;

  attachments?: Attachment[];
  /** Messages that share an album ID make one turn. */
  albumId?: string;
  /** The platform may have split it from what follows, so the sender's next message joins its turn if it comes at once. */
  mayContinue?: boolean;
  /** It was chosen from the platform's command menu, so the chat has no message with its ID to answer or react to. */
  isFromMenu?: boolean;
  /** It was written before the account connected, and so draws no pairing code. */
  predatesConnection?: boolean;
  mentions?: Mentions;
  /** Recent messages that the platform supplied, oldest first. */
  recent?: ContextMessage[];
  /** With `false`, the message may update an existing session's route but never creates a session. */
  createIfMissing?: boolean;
  /** The adapter could not read it, and hands over only what names it. It is refused, with a fate. */
  unreadable?: true;
  /** For an edit: when its message was first sent. */
  firstSentAt?: number;
  /** Why the adapter knows that it is not to be answered, as one clause for an operator. It is refused with that reason. */
  refusal?: string;
  /** Set by the gateway on the message that it makes of any other event. `value` is a button's, or an emoji. */
  about?: { type: "edit" | "deletion" | "reaction" | "button"; messageId: string; value?: string; removed?: boolean };
  /** Set by the gateway once the stored message has changed. */
  revised?: "transcribed" | "edited" | "deleted";
  /** Set by the gateway on chatter: the other session that was shown it as history. */
  shownIn?: string;
  /** Set by the gateway: the `sentAt` of the last edit that changed it. */
  editedAt?: number;
  /** Set by the gateway on an excerpt: what the model would have been given, and was not kept. */
  omitted?: ("text" | "files" | "quote")[];
}

/**
 * Something that was done to the earlier message `messageId`. Its own `id` is the same in a redelivery, and differs
 * from that of any other such event. `sentAt` is when it was done.
 */
type AboutMessage<Type, Fields> = { type: Type; messageId: string } & Fields;

/** The whole message as it reads now. */
export type Edit = AboutMessage<"edit", InboundMessage & { Body: string }>;
/** Its sender is who deleted it, or `PLATFORM`. */
export type Deletion = AboutMessage<"deletion", EventBase>;
/** `ReplyToSender` is the author of the message, if the platform says. */
export type Reaction = AboutMessage<
  "reaction",
  EventBase & Pick<InboundMessage, "ReplyToSender"> & { emoji: string; removed?: boolean }
>;
/** `value` and `label` are those of the button as it was sent, and `ReplyToBody` is the text above it, if known. */
export type Press = AboutMessage<
  "button",
  EventBase & Pick<InboundMessage, "ReplyToBody"> & { value: string; label?: string }
>;

/** What an adapter hands over. One without a `type` is a message. */
export type InboundEvent = (InboundMessage & { type?: "message" }) | Edit | Deletion | Reaction | Press;

/** Who or what asked for a turn. */
export type TurnOrigin = "chat" | "schedule" | "webhook" | "operator";

/** A message as it is stored. Nobody sends that of a schedule or a webhook. */
export type Incoming = Omit<InboundMessage, "sender"> & {
  sender?: Sender;
  /** Nobody typed it, and neither its target nor the platform says which chat that is. */
  isChatGuessed?: true;
};

export const hasSender = (message: Incoming): message is InboundMessage => Boolean(message.sender);

const fallbackText = (message: Incoming): string => message.CommandBody ?? message.RawBody ?? message.Body ?? "";

/** The current text for the model. */
export const agentText = (message: Incoming): string => message.BodyForAgent ?? fallbackText(message);

/** The text that is searched for commands and directives. */
export const commandText = (message: Incoming): string => message.BodyForCommands ?? fallbackText(message);

/** The ID of the message in the chat that stands for it, if there is one. For an edit or a press it is not its own. */
export function chatMessageId(message: Incoming): string | undefined {
  return message.isFromMenu ? undefined : (message.about?.messageId ?? message.id);
}

/** Its own files, then those of the message that it replies to. */
export const filesOf = ({ attachments = [], ReplyToAttachments = [] }: Incoming): Attachment[] => [
  ...attachments,
  ...ReplyToAttachments,
];

export const awaitsTranscript = (message: Incoming): boolean =>
  filesOf(message).some(({ transcript }) => transcript === "awaited");

export const spokenText = ({ transcript }: Attachment): string | undefined =>
  typeof transcript === "object" && "text" in transcript ? transcript.text : undefined;

export function addressOf({ channel, accountId, to, peer, threadId }: Incoming): Address {
  return { channel, accountId, to: to ?? peer.id, ...(threadId !== undefined && { threadId }) };
}

/** Identifies an address. JSON keeps IDs that contain separators apart. */
export function addressKey({ channel, accountId, to, threadId }: Address): string {
  return JSON.stringify([channel, accountId, to, threadId ?? null]);
}

/** Whatever the thread. */
export const isSameChat = (a: Address, b: Address): boolean =>
  a.channel === b.channel && a.accountId === b.accountId && a.to === b.to;

export function accountKey({ channel, accountId }: Pick<Address, "channel" | "accountId">): string {
  return `${channel}/${accountId}`;
}

/** Identifies the conversation that a message came from. */
export function sourceKey({ channel, accountId, peer, threadId, formerly }: Incoming): string {
  const place = formerly ?? { peerId: peer.id, threadId };
  return JSON.stringify([channel, accountId, peer.kind, place.peerId, place.threadId ?? null]);
}

/** The same with all its threads. It is what a person takes over. */
export function chatKey({ channel, accountId, peer, formerly }: Incoming): string {
  return sourceKey({ channel, accountId, peer: { kind: peer.kind, id: formerly?.peerId ?? peer.id } });
}
