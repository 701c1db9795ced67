import type { ZodObject } from "zod";
import type { Button } from "../machines/chunk.ts";
import type { ChannelFailure } from "../machines/failure.ts";
import type { Attachment, EventBase, InboundEvent, Peer, Sender } from "../machines/message.ts";
import type { Media } from "../machines/transcript.ts";
import type { RichText } from "../machines/rich-text.ts";
import { shareAcrossCopies } from "./shared-error.ts";
import type { ChannelTraits } from "./traits.ts";

/** A platform. The definition is small; `open` imports the client library, so an unused channel costs nothing. */
export interface ChannelDefinition {
  id: string;
  /** Where the platform differs from the defaults. */
  traits?: Partial<ChannelTraits>;
  /** The platform's own keys, valid under `channels.<id>` and under each of its accounts. Changing one reconnects. */
  settings: ZodObject;
  /** Keys that say which account this is. At the channel's root they serve the account `default` and no other. */
  ownKeys?: readonly string[];
  /** Whether the environment alone holds credentials for the account `default`. */
  configuredBy?(env: Environment): boolean;
  /** The size of a chunk as the platform counts it once rendered. Defaults to the length of its text. */
  measure?(chunk: RichText): number;
  /** Turns what a person typed into a target and thread. Throws an error that says what is accepted. */
  parseTarget?(target: string): Destination;
  /** The target that reaches a person privately, if it is not their sender ID. */
  directTarget?(senderId: string): string;
  /** The conversation behind a parsed target, as far as the target alone tells. */
  peerOf?(to: string): Peer | undefined;
  /** Makes no network call. Throws a `ChannelError` if the account cannot work as configured. */
  open(account: AccountContext): Promise<ChannelAdapter>;
  /** For an adapter that keeps the files that it has sent on disk: deletes those of these sends, which an operator has deleted. */
  discardFiles?(account: AccountContext, idempotencyKeys: readonly string[]): Promise<void>;
  /** For a platform where a person links the account by scanning a code. Resolves with who it is linked to. */
  login?(account: AccountContext, request: LoginRequest): Promise<string>;
}

export interface LoginRequest {
  /** Replace a link that exists already. */
  force: boolean;
  /** Shows a QR code, in place of any earlier one. */
  showCode(code: string, instructions: string): void;
}

export type Environment = Readonly<Record<string, string | undefined>>;

export interface ChannelLog {
  debug(message: string): void;
  info(message: string): void;
  warn(message: string): void;
}

export interface AccountContext {
  accountId: string;
  /** The channel's keys with the account's laid over them, secrets resolved. Parse them with your own schema. */
  settings: Readonly<Record<string, unknown>>;
  /** Empty unless this is the account `default`. */
  env: Environment;
  /** The gateway's state directory, for a platform whose client keeps files. */
  stateDir: string;
  /** The chat commands, for platforms that show a menu. Empty if the config wants no menu. */
  commands: readonly { name: string; description: string }[];
  log: ChannelLog;
}

/** One account on a platform. Reconnecting, retrying, chunking and queueing are the gateway's job. */
export interface ChannelAdapter {
  /** Receives until `link.signal` aborts. Settles when the connection is lost, and is then called again. */
  listen(link: Link): Promise<void>;
  /** Makes exactly one platform request. */
  send(request: SendRequest): Promise<SentMessage>;
  edit?(request: EditRequest): Promise<void>;
  delete?(request: MessageRequest): Promise<void>;
  typing?(request: TypingRequest): Promise<void>;
  /** For an indicator that would otherwise stay long after a turn that sends nothing. */
  stopTyping?(request: TypingRequest): Promise<void>;
  /** With the trait `reacts`. Adding what is there, or removing what is not, succeeds. */
  react?(request: ReactRequest): Promise<void>;
  /** With the trait `readReceipts`, for each message that is admitted. */
  markRead?(request: InboundMessageRequest): Promise<void>;
  /** With the trait `buttons`, where they would stay: takes them off a message once a press has been accepted. */
  removeButtons?(request: MessageRequest): Promise<void>;
  /**
   * Which conversation a target leads to, where `peerOf` cannot tell or can be wrong, as for a handle. With `undefined`,
   * the answer of `peerOf` stands. Rejects if the platform does not say.
   */
  locate?(request: PlatformRequest): Promise<Conversation | undefined>;
  /** Where a platform has no typing indicator: the text of a message that stands in, and is edited into the reply. */
  placeholder?: string;
  download?(attachment: Attachment, signal: AbortSignal): Promise<Uint8Array>;
  /** For `doctor --probe`: says who the account is. It must take no message, and disturb no running gateway. */
  identify?(signal: AbortSignal): Promise<string>;
  /** The connection counts as stalled after this long without `link.alive()`. Unset means never. */
  stallMs?: number;
  /** The platform calls a webhook, so any number of gateways can listen. Otherwise one does at a time. */
  listensAnywhere?: boolean;
  /** Its requests need no `listen`, so any gateway can make them. Otherwise the one that listens does. */
  sendsAnywhere?: boolean;
}

/** The gateway's end of one connection. */
export interface Link {
  signal: AbortSignal;
  /** The account can now send. */
  ready(): void;
  /** The platform showed a sign of life. */
  alive(): void;
  /**
   * Shows a problem that leaves the connection up, such as a room that was lost, in the log and in `status`. The gateway
   * always has this and `clearWarning`, which are optional for the links that plugins' tests make.
   */
  warn?(subject: string, problem: string): void;
  /** Takes back the warning about a subject. All end with the connection. */
  clearWarning?(subject: string): void;
  /** Resolves once the events are on disk. Acknowledge them to the platform only after that. */
  receive(events: InboundEvent[]): Promise<void>;
  /** Where the last connection left off, also across restarts. */
  cursor(): string | undefined;
  /** Call it after `receive` has resolved. */
  saveCursor(cursor: string): Promise<void>;
  /**
   * Answers POST requests to `path` on the gateway's port, for as long as this connection lasts. With `findFile` it also
   * answers GET requests whose query has `file`, for a platform that fetches media.
   */
  serve(path: string, handler: WebhookHandler, findFile?: FileFinder): void;
}

/** The sender of a deletion that the platform has authorised, and does not put down to the message's author. */
export const PLATFORM: Sender = { id: "" };

export interface WebhookRequest {
  headers: Headers;
  /** The bytes as they came, which is what platforms sign. */
  body: Uint8Array;
  /** The body, parsed. If it throws, let it: the sender is told why. */
  json(): unknown;
}

/** Nothing else authenticates the request. Answer 401 if it is not this account's, and 2xx only after `receive`. */
export type WebhookHandler = (request: WebhookRequest) => Promise<Response>;

/** Anyone may ask, so the query has to be unguessable. */
export type FileFinder = (query: URLSearchParams) => Promise<ServedFile | undefined>;

export interface ServedFile {
  /** Where it is on disk. */
  path: string;
  /** What it is saved as. Only common pictures, sound and video are shown in a browser, by their extension. */
  fileName: string;
}

export interface Destination {
  to: string;
  threadId?: string;
}

/** As a message from there would have it. */
export type Conversation = Pick<EventBase, "peer" | "threadId" | "formerly" | "guildId" | "teamId">;

export interface PlatformRequest extends Destination {
  signal: AbortSignal;
}

export interface SendRequest extends PlatformRequest {
  /** The text, or with `media` its caption, which may be empty. */
  content: RichText;
  media?: Media;
  /** Only with the trait `buttons`, within its limits, and under text that is not empty. */
  buttons?: Button[];
  /** The platform's ID of the message being answered. */
  replyTo?: string;
  /** The same on every attempt at this chunk, also after a restart. */
  idempotencyKey: string;
}

export interface MessageRequest extends PlatformRequest {
  messageId: string;
}

export interface TypingRequest extends PlatformRequest {
  /** The message that is being answered. */
  messageId?: string;
}

/** About a message that somebody sent. */
export interface InboundMessageRequest extends MessageRequest {
  /** Its sender's ID, if the gateway has the message. */
  senderId?: string;
}

export interface ReactRequest extends InboundMessageRequest {
  /** An emoji, or a platform's own name for one. */
  emoji: string;
  remove?: boolean;
}

export interface EditRequest extends MessageRequest {
  content: RichText;
}

export interface SentMessage {
  messageId?: string;
}

/** What an adapter throws to say how a failure should be treated. Any other error counts as `transient`. */
export class ChannelError extends Error {
  static {
    shareAcrossCopies(this, "ChannelError");
  }

  override readonly name = "ChannelError";

  /** `message` is logged and stored, so it must hold no credential. */
  constructor(
    readonly failure: ChannelFailure,
    message: string,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

/** A request may have reached the platform, but no answer came back, so nobody knows whether it took effect. */
export class UnansweredError extends ChannelError {
  static {
    shareAcrossCopies(this, "UnansweredError");
  }

  constructor(message: string) {
    super("transient", message);
  }
}
