import { UnansweredError } from "../../channels/contract.ts";
import { type DeliveryEffect, deliveryMachine, type Parcel } from "../../machines/delivery.ts";
import { type Address, addressKey } from "../../machines/message.ts";
import type { StoredSend } from "../../storage/agent/outbox.ts";
import type { Services } from "../agent/services.ts";
import { asChannelError } from "../host/connection.ts";
import { scopeOfRow } from "../host/scopes.ts";
import { TimedActor } from "../host/timed-actor.ts";
import { skipsUncertain } from "./sends.ts";

type SendEffect = Extract<DeliveryEffect, { type: "send" }>;

/** One conversation's way out: performs what its delivery statechart decides, and records how each request went. */
export class Lane {
  readonly actor: TimedActor<typeof deliveryMachine>;
  /** The first parcel's row, if the transaction that wrote it has marked it `sending` already. */
  begun: StoredSend | undefined;
  #isClosed = false;

  constructor(
    readonly address: Address,
    private readonly services: Services,
    changed: () => void,
  ) {
    this.actor = new TimedActor(deliveryMachine, {
      actorId: addressKey(address),
      feed: services.feed,
      clock: services.clock,
      input: { retryBaseMs: services.channels.traits(address.channel).retryBaseMs },
      perform: (effect) => (effect.type === "send" ? this.#begin(effect) : this.#giveUp(effect.parcel)),
      changed,
    });
  }

  close(): void {
    this.#isClosed = true;
    this.actor.stop();
  }

  #rowOf({ agentId, id }: Parcel): StoredSend {
    return this.services.stores.agent(agentId).store.outbox.get(id);
  }

  /** No request leaves before its row says `sending`, so that a restart can tell which outcomes are unknown. */
  #begin(effect: SendEffect): void {
    const { begun } = this;
    this.begun = undefined;
    if (begun?.id === effect.parcel.id) return void this.#attempt(begun, effect);
    const send = this.#rowOf(effect.parcel);
    this.services.writer.submit(scopeOfRow(effect.parcel.agentId, send), "beginSend", { id: send.id }, (isWanted) => {
      if (isWanted) void this.#attempt(send, effect);
      else this.actor.send({ type: "sent", request: effect.request });
    });
  }

  async #attempt(send: StoredSend, { parcel, request, format }: SendEffect): Promise<void> {
    const { writer, transmitter, clock, log } = this.services;
    const { id, sessionKey, turn, address } = send;
    const scope = scopeOfRow(parcel.agentId, send);
    if (this.#isClosed)
      return writer.submit(scope, "recordFailure", { id, error: "it was left to another gateway", isUncertain: false });
    try {
      const { messageId } = await transmitter.transmit(address, send.letter, format);
      writer.submit(scope, "recordSent", { id, sessionKey, turn, messageId });
      this.actor.send({ type: "sent", request });
    } catch (error) {
      const { message, failure, retryAfterMs } = asChannelError(error);
      log.warn({ channel: address.channel, account: address.accountId }, `a send failed: ${message}`);
      const isUncertain = error instanceof UnansweredError;
      writer.submit(scope, "recordFailure", { id, error: message, isUncertain });
      if (isUncertain && skipsUncertain(this.services.config())) this.actor.send({ type: "skipped", request });
      else this.actor.send({ type: "failed", request, failure, retryAfterMs, chance: clock.random() });
    }
  }

  #giveUp(parcel: Parcel): void {
    this.services.writer.submit(scopeOfRow(parcel.agentId, this.#rowOf(parcel)), "giveUp", { id: parcel.id });
  }
}
