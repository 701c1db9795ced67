import { chatMessageId, sourceKey } from "../../machines/message.ts";
import type { Stores } from "../decisions/stores.ts";
import type { Acknowledgements } from "../outbound/acknowledgements.ts";
import type { Transmitter } from "../outbound/transmit.ts";
import type { Setups } from "./setups.ts";
import { Turn } from "./turn.ts";

export interface ReactionPorts {
  stores: Stores;
  setups: Setups;
  acknowledgements: Pick<Acknowledgements, "takeOff">;
  transmitter: Pick<Transmitter, "react">;
}

/** The bot's emoji on a message after it has been acknowledged. */
export class Reactions {
  constructor(private readonly ports: ReactionPorts) {}

  /** The message has its final fate. */
  settled(key: string, id: number): void {
    const { stores, setups } = this.ports;
    if (!setups.current.config.messages?.removeAckAfterReply) return;
    const store = stores.ofSession(key);
    const stored = store.messages.find(id);
    // An edit that was applied has a prompt, and was never acknowledged.
    if (stored?.prompt && stored.fate !== "applied") void this.#takeAckOff(Turn.ofStored(setups, store, stored));
  }

  /** The model's reaction to a message of the turn's conversation. */
  async react(turn: Turn, request: { messageId: string; emoji: string; remove?: boolean }): Promise<void> {
    const { stores, setups, transmitter } = this.ports;
    const store = stores.ofSession(turn.key);
    const [stored] = store.messages.versions(sourceKey(turn.message), request.messageId);
    if (stored?.prompt && turn.config.messages?.removeAckAfterReply)
      await this.#takeAckOff(Turn.ofStored(setups, store, stored));
    await transmitter.react(turn.address, { ...request, senderId: stored?.message.sender?.id });
  }

  async #takeAckOff({ message, address, ackEmoji }: Turn): Promise<void> {
    const messageId = chatMessageId(message);
    if (messageId === undefined || ackEmoji === undefined) return;
    await this.ports.acknowledgements.takeOff({ address, messageId, senderId: message.sender?.id }, ackEmoji);
  }
}
