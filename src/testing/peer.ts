import type { ChannelDefinition, Environment } from "../../channels/contract.ts";

type Awaitable<T> = T | Promise<T>;

/**
 * A stand-in for a platform, with one person in a direct chat with the bot. It delivers a message that was not
 * acknowledged again whenever its platform would. An optional member may be left out only with a reason in `cannot`.
 */
export interface ContractPeer {
  /** The keys of `channels.<id>` that reach this peer. Unless they say otherwise, everyone is admitted. */
  settings: Record<string, unknown>;
  env?: Environment;
  /** Keys to lay over `settings`, with credentials that the platform refuses. */
  badCredentials?: Record<string, unknown>;
  /** The person writes to the bot. It does not wait for an acknowledgement. */
  write(text: string): Awaitable<unknown>;
  /** The text of each message that the person has got, oldest first. */
  replies(): Awaitable<string[]>;
  /** Delivers the person's last message again, as the platform does when it has missed an acknowledgement. */
  redeliver?(): Awaitable<unknown>;
  /** Breaks the connection over which the bot receives. */
  disconnect?(): Awaitable<unknown>;
  /** Turns the next send away for its rate. Returns the wait that it will ask for in milliseconds, or 0. */
  limitNextSend?(): Awaitable<number>;
  /** Turns the next send away for good, as for a person who has blocked the bot. */
  refuseNextSend?(): Awaitable<unknown>;
  close(): Awaitable<unknown>;

  // The rest is needed only for the capabilities that the channel's traits claim.

  /** The person sends a photo with no caption. */
  sendPhoto?(png: Uint8Array): Awaitable<unknown>;
  /** The person records a voice message. */
  sendVoice?(audio: Uint8Array): Awaitable<unknown>;
  sendDocument?(pdf: Uint8Array, fileName: string): Awaitable<unknown>;
  /** The person writes in reply to their own last message, or in the thread under it. */
  quote?(text: string): Awaitable<unknown>;
  /** The bytes of each picture that the person has got. */
  pictures?(): Awaitable<Uint8Array[]>;
  /** The person changes the text of their last message. */
  edit?(text: string): Awaitable<unknown>;
  /** The person deletes their last message. */
  delete?(): Awaitable<unknown>;
  /** The person puts 👍 on the bot's last message. */
  react?(): Awaitable<unknown>;
  /** The emoji that the bot has on the person's last message. */
  reactions?(): Awaitable<string[]>;
  /** The labels of the buttons that the bot sent last. */
  buttons?(): Awaitable<string[]>;
  /** The person presses one of those, even if it has been taken off since. */
  press?(label: string): Awaitable<unknown>;
  /** Whether the person's last message is marked as read. */
  isRead?(): Awaitable<boolean>;
  /** The person picks a command, such as `help`, from the platform's menu. */
  command?(name: string): Awaitable<unknown>;
}

export type CheckId =
  | "receive"
  | "redelivery"
  | "crash"
  | "reconnect"
  | "longReply"
  | "rateLimit"
  | "permanentError"
  | "badCredentials"
  | "photo"
  | "voice"
  | "document"
  | "quote"
  | "picture"
  | "edit"
  | "deletion"
  | "reaction"
  | "react"
  | "buttons"
  | "readReceipt"
  | "commandMenu";

export interface ContractSubject {
  definition: ChannelDefinition;
  /** Starts a fresh peer. `gatewayUrl` gives the origin for webhooks, which changes when the gateway restarts. */
  startPeer(context: { gatewayUrl: () => string }): Awaitable<ContractPeer>;
  /** The checks that this platform or peer has no means for, each with the reason. They are skipped. */
  cannot?: Partial<Record<CheckId, string>>;
  /** Why the platform never sends again what a crash interrupted. The crash check then expects that loss. */
  losesOnCrash?: string;
  /** How long to wait for any one thing to happen. The default is 10 seconds. */
  patienceMs?: number;
}
