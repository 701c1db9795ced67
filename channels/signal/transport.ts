import type { RichText } from "../../machines/rich-text.ts";
import type { Lifetime } from "../shared/lifetime.ts";
import type { Recipient } from "./target.ts";

export interface Outgoing {
  content: RichText;
  /** A data URI. */
  attachment?: string;
  quote?: MessageName & { text?: string };
}

/** Signal knows a message by its time and its author together. */
export interface MessageName {
  timestamp: number;
  author: string;
}

/** People may hide their number, and then have only their UUID. */
export interface Person {
  number?: string | null;
  uuid?: string | null;
}

export interface Contact extends Person {
  name: string;
  username?: string | null;
}

export interface Sent {
  timestamp?: number;
  /** The members of a group who did not get it, because their safety number has changed. */
  untrusted: Person[];
}

export interface Events {
  opened(): void;
  alive(): void;
  /** One event, as JSON. */
  received(json: string): void;
}

/** One way of reaching signal-cli. */
export interface Transport {
  /** Settles when the stream of events ends. */
  listen(events: Events, lifetime: Lifetime): Promise<void>;
  /** Rejects unless the daemon has the account. It takes no message. */
  check(signal: AbortSignal): Promise<unknown>;
  /** The message is out once there is an answer, so one of another shape must not reject. */
  send(to: Recipient, message: Outgoing, signal: AbortSignal): Promise<Sent>;
  typing(to: Recipient, isTyping: boolean, signal: AbortSignal): Promise<void>;
  react(to: Recipient, target: MessageName, emoji: string, remove: boolean, signal: AbortSignal): Promise<void>;
  markRead(message: MessageName, signal: AbortSignal): Promise<void>;
  /** What the account's contacts and their profiles say of these people, or without `ids` of everyone. */
  contacts(ids: string[] | undefined, signal: AbortSignal): Promise<Contact[]>;
  download(id: string, signal: AbortSignal): Promise<Uint8Array>;
}
