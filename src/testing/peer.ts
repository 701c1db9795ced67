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
}

export type CheckId =
  | "receive"
  | "redelivery"
  | "crash"
  | "reconnect"
  | "longReply"
  | "rateLimit"
  | "permanentError"
  | "badCredentials";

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
