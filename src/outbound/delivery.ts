import { initialTransition, transition } from "xstate";
import { type SentMessage, UnansweredError } from "../../channels/contract.ts";
import type { ChannelRegistry } from "../../channels/registry.ts";
import type { ChannelTraits } from "../../channels/traits.ts";
import type { Chunk, Poster } from "../../machines/chunk.ts";
import { type DeliveryEffect, deliveryMachine, type OutboxRef } from "../../machines/delivery.ts";
import { type Address, addressKey } from "../../machines/message.ts";
import type { OutboxEntry } from "../../storage/agent/outbox.ts";
import { unlessDamaged } from "../../storage/damage.ts";
import type { Feed } from "../actors/feed.ts";
import { TimedActor } from "../actors/timed-actor.ts";
import type { Clock } from "../clock.ts";
import { oncePer } from "../config/setting.ts";
import { asChannelError } from "../connections/connection.ts";
import type { Decide, Writer } from "../decisions/decision.ts";
import type { Scope } from "../decisions/scope.ts";
import { scopeOfRow } from "../decisions/scope-keys.ts";
import type { Stores } from "../decisions/stores.ts";
import type { Log } from "../log.ts";
import type { DraftKeeper } from "./draft-keeper.ts";
import { draftsNamedBy } from "./draft-records.ts";
import { beginSend, giveUp, type OutboxPorts, recordFailure, recordSent, skipsUncertain } from "./outbox.ts";
import type { Transmitter } from "./transmit.ts";

/** A chunk that a scope sends to a chat which may not be its own. */
export interface Post {
  scope: string;
  address: Address;
  chunk: Chunk;
  poster: Poster;
}

export interface DeliveryPorts extends OutboxPorts {
  channels: ChannelRegistry;
  stores: Stores;
  writer: Writer<OutboxPorts>;
  holds: (scope: string) => boolean;
  transmitter: Transmitter;
  /** Calls `transmit` unless the chat is closed to the poster, and tells the chat's session. */
  sendPost(this: void, post: Post, transmit: () => Promise<SentMessage>): Promise<SentMessage>;
  feed: Feed;
  clock: Clock;
  log: Log;
}

/** Each reply needs an actor, and working out its first snapshot costs more than the rest of starting it. */
const firstSnapshots = oncePer(({ retryBaseMs }: ChannelTraits) => {
  const [offline] = initialTransition(deliveryMachine, { retryBaseMs });
  return { offline, online: transition(deliveryMachine, offline, { type: "online", at: 0 })[0] };
});

const OVERFLOWS = {
  file: "a reply was too long for its chat, and goes as a file",
  cut: "a reply was too long for its chat, and was cut",
};

type SendEffect = Extract<DeliveryEffect, { type: "send" }>;

/** Sends one conversation's outbox entries as its delivery statechart decides, and records how each request went. */
export class Delivery {
  readonly actor: TimedActor<typeof deliveryMachine>;
  /** The first entry, if the decision that stored it has marked it `sending` already. */
  begun: OutboxEntry | undefined;
  /** How many results of its requests are still waiting for their commit. */
  unrecorded = 0;
  #isClosed = false;

  constructor(
    readonly address: Address,
    private readonly ports: DeliveryPorts,
    private readonly drafts: Pick<DraftKeeper, "sweep" | "withoutStale">,
    private readonly changed: () => void,
  ) {
    const { online, offline } = firstSnapshots(ports.channels.traits(address.channel));
    this.actor = new TimedActor(deliveryMachine, {
      actorId: addressKey(address),
      feed: ports.feed,
      clock: ports.clock,
      snapshot: ports.transmitter.isOnline(address) ? online : offline,
      perform: (effect) => (effect.type === "send" ? this.#begin(effect) : this.#giveUp(effect.parcel)),
      changed,
    });
  }

  close(): void {
    this.#isClosed = true;
    this.actor.stop();
  }

  #entryOf({ agentId, id }: OutboxRef): OutboxEntry | undefined {
    const { outbox } = this.ports.stores.agent(agentId);
    // It may have gone with a scope that this process no longer holds.
    return unlessDamaged(() => outbox.find(id));
  }

  /** No request leaves before its entry says `sending`, so that a restart can tell which outcomes are unknown. */
  #begin(effect: SendEffect): void {
    const { begun } = this;
    const { agentId, id } = effect.parcel;
    this.begun = undefined;
    if (begun?.id === id && this.ports.holds(scopeOfRow(agentId, begun))) return void this.#attempt(begun, effect);
    const entry = this.#entryOf(effect.parcel);
    // A damaged entry must not hold up the rest of its conversation.
    const skip = (): void => this.actor.send({ type: "sent", request: effect.request });
    if (!entry) return this.ports.clock.soon(skip);
    const committed = (isWanted: boolean): void => {
      if (isWanted) void this.#attempt(entry, effect);
      else skip();
    };
    this.ports.writer.submit(scopeOfRow(agentId, entry), beginSend, { id }, committed, skip);
  }

  async #attempt(entry: OutboxEntry, { parcel: ref, request, format }: SendEffect): Promise<void> {
    const { writer, transmitter, sendPost, clock, log } = this.ports;
    const { id, address } = entry;
    const scope = scopeOfRow(ref.agentId, entry);
    if (this.#isClosed)
      return writer.submit(scope, recordFailure, {
        id,
        error: "the gateway stopped before sending it",
        isUncertain: false,
      });
    try {
      const chunk = this.drafts.withoutStale(scope, address, entry.chunk);
      const transmit = (): Promise<SentMessage> => transmitter.transmit(address, chunk, format);
      const { postedBy: poster } = chunk;
      const { messageId } = await (poster ? sendPost({ scope, address, chunk, poster }, transmit) : transmit());
      if (chunk.overflow) log.warn({ channel: address.channel, session: entry.sessionKey }, OVERFLOWS[chunk.overflow]);
      const messageIds = draftsNamedBy(chunk).filter((draft) => draft !== messageId);
      const stale = messageIds.length > 0 ? { address, messageIds } : undefined;
      this.#record(ref, entry, recordSent, { id, messageId, stale });
      this.actor.send({ type: "sent", request });
    } catch (error) {
      const { message, failure, retryAfterMs } = asChannelError(error);
      log.warn({ channel: address.channel, account: address.accountId }, `a send failed: ${message}`);
      const isUncertain = error instanceof UnansweredError;
      this.#record(ref, entry, recordFailure, { id, error: message, isUncertain });
      if (isUncertain && skipsUncertain(this.ports.config())) this.actor.send({ type: "skipped", request });
      else this.actor.send({ type: "failed", request, failure, retryAfterMs, chance: clock.random() });
    }
  }

  #giveUp(ref: OutboxRef): void {
    const entry = this.#entryOf(ref);
    if (entry) this.#record(ref, entry, giveUp, { id: ref.id });
  }

  #record<Input>(
    { agentId }: OutboxRef,
    entry: OutboxEntry,
    decide: Decide<Scope, Input, void, OutboxPorts>,
    input: NoInfer<Input>,
  ): void {
    this.unrecorded++;
    const done = (): void => {
      this.unrecorded--;
      if (draftsNamedBy(entry.chunk).length > 0) this.drafts.sweep();
      this.changed();
    };
    this.ports.writer.submit(scopeOfRow(agentId, entry), decide, input, done, done);
  }
}
