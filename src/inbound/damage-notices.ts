import { LRUCache } from "lru-cache";
import { type Address, addressKey, type Incoming } from "../../machines/message.ts";
import { unlessDamaged } from "../../storage/damage.ts";
import { isDamage } from "../../storage/database.ts";
import { OUT_OF_ORDER } from "../agent/notices.ts";
import type { SessionPorts } from "../agent/ports.ts";
import type { Clock } from "../clock.ts";
import type { Writer } from "../decisions/decision.ts";
import type { Stores } from "../decisions/stores.ts";
import { messageOf } from "../errors.ts";
import { post } from "../outbound/outbox.ts";
import { chunkOptions, chunksOf } from "../outbound/reply-chunks.ts";
import type { Transmitter } from "../outbound/transmit.ts";
import { sendPolicy } from "../routing/send-policy.ts";
import { isOpenToGuests, restrictionsOn } from "../rules/guests.ts";

const NOTICE =
  "I cannot answer that, because some of my stored data is damaged. Whoever runs this bot needs to repair it.";
const BETWEEN_NOTICES_MS = 60_000;
const MOST_CONVERSATIONS = 2000;

type Source = Pick<Incoming, "channel" | "peer">;

export interface DamageNoticePorts extends Pick<SessionPorts, "setups" | "log"> {
  stores: Stores;
  writer: Writer<SessionPorts>;
  transmitter: Pick<Transmitter, "transmit">;
  clock: Clock;
}

/** Tells people that damage keeps them from an answer. It needs neither their session nor, if need be, the outbox. */
export class DamageNotices {
  /** When each conversation was last told. */
  readonly #toldAt = new LRUCache<string, number>({ max: MOST_CONVERSATIONS });

  constructor(private readonly ports: DamageNoticePorts) {}

  /** Resolves once the notice is stored, or is on its way without. It never rejects. */
  async tell(sessionKey: string, source: Source, address: Address): Promise<void> {
    const { setups, writer, transmitter, log } = this.ports;
    const failed = (error: unknown): void => log.debug(`could not send a notice of damage: ${messageOf(error)}`);
    try {
      if (!this.#maySend(sessionKey, source) || !this.#isDue(address)) return;
      const { config, channels } = setups.current;
      const isOpen = isOpenToGuests(config, channels.traits(source.channel), { ...address, ...source });
      const markdown = restrictionsOn(config, isOpen).hidesDetails ? OUT_OF_ORDER : NOTICE;
      const chunks = chunksOf({ markdown }, chunkOptions(config, channels, address));
      const sendUnstored = async (): Promise<void> => {
        for (const chunk of chunks) await transmitter.transmit(address, chunk, "plain");
      };
      await writer
        .request(sessionKey, post, { kind: "notice", address, turn: null, callKey: null, chunks })
        .catch((error: unknown) => (isDamage(error) ? void sendUnstored().catch(failed) : failed(error)));
    } catch (error) {
      failed(error);
    }
  }

  #maySend(sessionKey: string, { channel, peer }: Source): boolean {
    const { setups, stores } = this.ports;
    const override = unlessDamaged(() => stores.ofSession(sessionKey).sessions.overridesOf(sessionKey))?.sendPolicy;
    return sendPolicy(setups.current.config, { sessionKey, channel, chatType: peer.kind, override }).allowed;
  }

  #isDue(address: Address): boolean {
    const now = this.ports.clock.now();
    const key = addressKey(address);
    if (Math.abs(now - (this.#toldAt.get(key) ?? -Infinity)) < BETWEEN_NOTICES_MS) return false;
    this.#toldAt.set(key, now);
    return true;
  }
}
