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
  forwardedFrom?: string;

  attachments?: Attachment[];
  /** Messages that share an album ID make one turn. */
  albumId?: string;
  mentions?: Mentions;
  /** Recent messages that the platform supplied, oldest first. */
  recent?: ContextMessage[];
  /** With `false`, the message may update an existing session's route but never creates a session. */
  createIfMissing?: boolean;
  /** The adapter could not read it, and hands over only what names it. It is refused, with a fate. */
  unreadable?: true;
}

/** Something that was done to the earlier message `messageId`. */
type AboutMessage<Type, Fields = object> = EventBase & { type: Type; messageId: string } & Fields;

/** What an adapter hands over. One without a `type` is a message. */
export type InboundEvent =
  | (InboundMessage & { type?: "message" })
  | AboutMessage<"edit", { Body: string }>
  | AboutMessage<"deletion">
  | AboutMessage<"reaction", { emoji: string; removed?: boolean }>
  | AboutMessage<"button", { value: string }>;

/** Who or what asked for a turn. */
export type TurnOrigin = "chat" | "schedule" | "webhook" | "operator";

/** A message as it is stored. Nobody sends that of a schedule or a webhook. */
export type Incoming = Omit<InboundMessage, "sender"> & { sender?: Sender };

export const hasSender = (message: Incoming): message is InboundMessage => Boolean(message.sender);

const fallbackText = (message: Incoming): string => message.CommandBody ?? message.RawBody ?? message.Body ?? "";

/** The current text for the model. */
export const agentText = (message: Incoming): string => message.BodyForAgent ?? fallbackText(message);

/** The text that is searched for commands and directives. */
export const commandText = (message: Incoming): string => message.BodyForCommands ?? fallbackText(message);

export function addressOf({ channel, accountId, to, peer, threadId }: Incoming): Address {
  return { channel, accountId, to: to ?? peer.id, ...(threadId !== undefined && { threadId }) };
}

/** Identifies an address. JSON keeps IDs that contain separators apart. */
export function addressKey({ channel, accountId, to, threadId }: Address): string {
  return JSON.stringify([channel, accountId, to, threadId ?? null]);
}

export function accountKey({ channel, accountId }: Pick<Address, "channel" | "accountId">): string {
  return `${channel}/${accountId}`;
}

/** Identifies the conversation that a message came from. */
export function sourceKey({ channel, accountId, peer, threadId }: Incoming): string {
  return JSON.stringify([channel, accountId, peer.kind, peer.id, threadId ?? null]);
}
