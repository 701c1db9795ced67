import {
  type ChannelAdapter,
  type Conversation,
  type InboundMessageRequest,
  type PlatformRequest,
  type ReactRequest,
  ChannelError,
  type SentMessage,
  UnansweredError,
} from "../../channels/contract.ts";
import type { ChannelRegistry } from "../../channels/registry.ts";
import type { Chunk } from "../../machines/chunk.ts";
import type { Address } from "../../machines/message.ts";
import type { RichText } from "../../machines/rich-text.ts";
import { type Clock, withTimeout } from "../clock.ts";
import type { Config } from "../config/schema.ts";
import { asChannelError } from "../connections/connection.ts";
import type { Connections } from "../connections/connections.ts";
import { messageOf } from "../errors.ts";
import type { Log } from "../log.ts";
import { chunkOptions } from "./reply-chunks.ts";
import { plainText } from "./text/markdown.ts";

const REQUEST_TIMEOUT_MS = 30_000;
const UPLOAD_TIMEOUT_MS = 120_000;
/** Short, since all sends to its chat wait behind it. */
const LOCATE_TIMEOUT_MS = 5000;

export interface TransmitterPorts {
  connections: Connections;
  channels: ChannelRegistry;
  config(): Config;
  clock: Clock;
  log: Log;
}

type Call<T> = (
  adapter: ChannelAdapter,
  request: { to: string; threadId?: string; signal: AbortSignal },
) => Promise<T> | undefined;

/** Makes single requests to the platforms, each with a deadline. */
export class Transmitter {
  constructor(private readonly ports: TransmitterPorts) {}

  isOnline(address: Address): boolean {
    return this.ports.connections.online(address) !== undefined;
  }

  canPreview(address: Address): boolean {
    const adapter = this.ports.connections.online(address);
    return adapter?.edit !== undefined && adapter.delete !== undefined;
  }

  placeholder(address: Address): string | undefined {
    return this.ports.connections.online(address)?.placeholder;
  }

  /** Delivers one chunk, as an edit of the draft that it replaces if that can be done. */
  async transmit(address: Address, chunk: Chunk, format: "rich" | "plain"): Promise<SentMessage> {
    const { media, buttons, replyTo, replaces, idempotencyKey } = chunk;
    const content = format === "plain" ? this.#plain(address, chunk.content) : chunk.content;
    const edited = replaces !== undefined && (await this.#editInto(address, replaces, content));
    const send: Call<SentMessage> = (adapter, to) =>
      adapter.send({ content, media, replyTo, idempotencyKey, ...to, ...(buttons && { buttons }) });
    const sent = edited ? { messageId: replaces } : await this.#call(address, send, media && UPLOAD_TIMEOUT_MS);
    return sent ?? {};
  }

  async edit(address: Address, messageId: string, content: RichText): Promise<void> {
    await this.#call(address, (adapter, to) => adapter.edit?.({ ...to, messageId, content }));
  }

  async delete(address: Address, messageId: string): Promise<void> {
    await this.#call(address, (adapter, to) => adapter.delete?.({ ...to, messageId }));
  }

  async react(address: Address, request: Omit<ReactRequest, keyof PlatformRequest>): Promise<void> {
    await this.#call(address, (adapter, to) => adapter.react?.({ ...to, ...request }));
  }

  async markRead(address: Address, request: Omit<InboundMessageRequest, keyof PlatformRequest>): Promise<void> {
    await this.#call(address, (adapter, to) => adapter.markRead?.({ ...to, ...request }));
  }

  async removeButtons(address: Address, messageId: string): Promise<void> {
    await this.#call(address, (adapter, to) => adapter.removeButtons?.({ ...to, messageId }));
  }

  async locate(address: Address): Promise<Conversation | undefined> {
    const found = await this.#call(address, (adapter, to) => adapter.locate?.(to), LOCATE_TIMEOUT_MS);
    // Relayed by another gateway, no answer is an empty object.
    return found?.peer && found;
  }

  showTyping(address: Address, messageId?: string): void {
    this.#try(address, "show typing", (adapter, to) => adapter.typing?.({ ...to, messageId }));
  }

  stopTyping(address: Address, messageId?: string): void {
    if (this.ports.connections.online(address)?.stopTyping)
      this.#try(address, "stop typing", (adapter, to) => adapter.stopTyping?.({ ...to, messageId }));
  }

  #try(address: Address, what: string, call: Call<void>): void {
    this.#call(address, call).catch((error: unknown) => {
      this.ports.log.debug({ channel: address.channel }, `could not ${what}: ${messageOf(error)}`);
    });
  }

  /** Returns false if the chunk should be sent as a new message instead. A `retry_after` is passed on and obeyed. */
  async #editInto(address: Address, messageId: string, content: RichText): Promise<boolean> {
    try {
      await this.edit(address, messageId, content);
      return true;
    } catch (error) {
      if (asChannelError(error).retryAfterMs !== undefined) throw error;
      return false;
    }
  }

  #plain(address: Address, content: RichText): RichText {
    const { limit, measure } = chunkOptions(this.ports.config(), this.ports.channels, address);
    return plainText(content, limit, measure);
  }

  async #call<T>(address: Address, call: Call<T>, timeoutMs = REQUEST_TIMEOUT_MS): Promise<T | undefined> {
    const adapter = this.ports.connections.online(address);
    if (!adapter) throw new ChannelError("transient", "the channel is not connected");
    const { to, threadId } = address;
    const expired = (): Error => new UnansweredError(`the platform did not answer within ${timeoutMs / 1000} s`);
    return withTimeout(this.ports.clock, timeoutMs, expired, async (signal) => call(adapter, { to, threadId, signal }));
  }
}
