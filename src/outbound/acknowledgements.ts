import { LRUCache } from "lru-cache";
import { accountKey, type Address, addressKey } from "../../machines/message.ts";
import type { Acknowledgement } from "../decisions/decision.ts";
import { messageOf } from "../errors.ts";
import type { Log } from "../log.ts";
import type { Transmitter } from "./transmit.ts";

const MOST_REMEMBERED = 1000;

type Target = Pick<Acknowledgement, "address" | "messageId" | "senderId">;

const keyOf = ({ address, messageId }: Target): string => addressKey(address) + messageId;

/** Makes the small requests that accompany a turn. None holds up a reply, and a failure costs only a warning. */
export class Acknowledgements {
  /** By message: the request that adds its emoji, or `removed` once that has been taken off. */
  readonly #emojis = new LRUCache<string, Promise<void> | "removed">({ max: MOST_REMEMBERED });
  readonly #warned = new Set<string>();

  constructor(private readonly ports: { transmitter: Transmitter; log: Log }) {}

  show(acknowledgement: Acknowledgement): void {
    const { transmitter } = this.ports;
    const { address, messageId, senderId, emoji, marksRead, removesButtons } = acknowledgement;
    if (marksRead)
      void this.#try(address, "send a read receipt", transmitter.markRead(address, { messageId, senderId }));
    if (removesButtons) void this.#try(address, "take buttons off", transmitter.removeButtons(address, messageId));
    if (emoji === undefined) return;
    const adding = transmitter.react(address, { messageId, senderId, emoji });
    this.#emojis.set(keyOf(acknowledgement), this.#try(address, "react with messages.ackReaction", adding));
  }

  /** Does so once. Where a bot has one reaction on a message, a second time would take off the model's. */
  async takeOff(target: Target, emoji: string): Promise<void> {
    const { address, messageId, senderId } = target;
    const adding = this.#emojis.get(keyOf(target));
    if (adding === "removed") return;
    this.#emojis.set(keyOf(target), "removed");
    await adding;
    const removing = this.ports.transmitter.react(address, { messageId, senderId, emoji, remove: true });
    await this.#try(address, "take messages.ackReaction off", removing);
  }

  async #try(address: Address, what: string, request: Promise<void>): Promise<void> {
    try {
      await request;
    } catch (error) {
      // A missing permission would fail at every message.
      const kind = accountKey(address) + what;
      const level = this.#warned.has(kind) ? "debug" : "warn";
      this.#warned.add(kind);
      this.ports.log[level](
        { channel: address.channel, account: address.accountId },
        `could not ${what}: ${messageOf(error)}`,
      );
    }
  }
}
