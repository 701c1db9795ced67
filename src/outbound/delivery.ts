import { initialTransition, transition } from "xstate";
import { type ChannelError, UnansweredError } from "../../channels/contract.ts";
import type { ChannelRegistry } from "../../channels/registry.ts";
import type { ChannelTraits } from "../../channels/traits.ts";
import type { Poster } from "../../machines/chunk.ts";
import { type DeliveryEffect, deliveryMachine, type OutboxRef } from "../../machines/delivery.ts";
import { type Address, addressKey } from "../../machines/message.ts";
import { isUnsent, type OutboxEntry, type OutboxState } from "../../storage/agent/outbox.ts";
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
export interface Post extends Pick<OutboxEntry, "kind" | "address" | "chunk" | "createdAt"> {
  scope: string;
  poster: Poster;
  /** An operator may delete it while it is being prepared. */
  isStored(): boolean;
}

/** Called once the post has been sent, given up or withdrawn. */
export type PostEnded = (state: OutboxState) => void;

export interface DeliveryPorts extends OutboxPorts {
  channels: ChannelRegistry;
  stores: Stores;
  writer: Writer<OutboxPorts>;
  holds: (scope: string) => boolean;
  transmitter: Transmitter;
  /** Tells the chat's session of a post, or rejects if the chat is closed to it. */
  preparePost(this: void, post: Post): Promise<PostEnded>;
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
  /** Those that have been prepared and have not ended. */
  readonly #posts = new Map<string, { ref: OutboxRef; ended: PostEnded }>();

  constructor(
    readonly address: Address,
    private readonly ports: DeliveryPorts,
    private readonly drafts: Pick<DraftKeeper, "sweep" | "withoutStale">,
    private readonly onChange: () => void,
  ) {
    const { online, offline } = firstSnapshots(ports.channels.traits(address.channel));
    this.actor = new TimedActor(deliveryMachine, {
      actorId: addressKey(address),
      feed: ports.feed,
      clock: ports.clock,
      snapshot: ports.transmitter.isOnline(address) ? online : offline,
      perform: (effect) => (effect.type === "send" ? this.#begin(effect) : this.#giveUp(effect.parcel)),
      changed: () => this.#changed(),
    });
  }

  close(): void {
    this.#isClosed = true;
    this.#posts.clear();
    this.actor.stop();
  }

  #changed(): void {
    for (const [key, { ref, ended }] of this.#posts) {
      const state = unlessDamaged(() => this.ports.stores.agent(ref.agentId).outbox.stateOf(ref.id));
      if (!state || isUnsent(state)) continue;
      this.#posts.delete(key);
      ended(state);
    }
    this.onChange();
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
    const scope = scopeOfRow(agentId, entry);
    const begin = (refusal?: ChannelError): void => {
      const committed = (isWanted: boolean): void => {
        if (isWanted) void this.#attempt(entry, effect, refusal);
        else skip();
      };
      this.ports.writer.submit(scope, beginSend, { id }, committed, skip);
    };
    const { kind, chunk, createdAt } = entry;
    if (!chunk.postedBy || !isUnsent(entry)) return begin();
    // It stays `pending` meanwhile, so a stop leaves no doubt about it.
    const isStored = (): boolean => this.ports.stores.agent(agentId).outbox.stateOf(id) !== undefined;
    const post = { scope, kind, address: this.address, chunk, createdAt, poster: chunk.postedBy, isStored };
    void this.#prepare(effect.parcel, post).then((refusal) => this.#isClosed || begin(refusal));
  }

  async #prepare(ref: OutboxRef, post: Post): Promise<ChannelError | undefined> {
    try {
      this.#posts.set(`${ref.agentId}/${ref.id}`, { ref, ended: await this.ports.preparePost(post) });
      return undefined;
    } catch (error) {
      return asChannelError(error);
    }
  }

  async #attempt(
    entry: OutboxEntry,
    { parcel: ref, request, format }: SendEffect,
    refusal?: ChannelError,
  ): Promise<void> {
    const { writer, transmitter, clock, log } = this.ports;
    const { id, address } = entry;
    const scope = scopeOfRow(ref.agentId, entry);
    if (this.#isClosed)
      return writer.submit(scope, recordFailure, {
        id,
        error: "the gateway stopped before sending it",
        isUncertain: false,
      });
    try {
      if (refusal) throw refusal;
      const chunk = this.drafts.withoutStale(scope, address, entry.chunk);
      const { messageId } = await transmitter.transmit(address, chunk, format);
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
      this.#changed();
    };
    this.ports.writer.submit(scopeOfRow(agentId, entry), decide, input, done, done);
  }
}
