import type { EventBase, InboundEvent } from "../../machines/message.ts";
import type { AccountContext } from "../contract.ts";
import { predates } from "../shared/backlog.ts";
import { ChatOrder } from "../shared/chat-order.ts";
import { unreadable } from "../shared/unreadable.ts";
import { type Data, type Envelope, event } from "./envelope.ts";
import { authorOf, type Memory, toEvent } from "./inbound.ts";
import type { Trust } from "./trust.ts";

export interface Surroundings extends Memory {
  account: AccountContext;
  trust: Trust;
  store: (event: InboundEvent) => void;
}

/** Turns what one connection receives into the gateway's events, in the order of each chat. */
export class Receiver {
  readonly #connectedAt = Date.now();
  readonly #order = new ChatOrder();

  constructor(private readonly around: Surroundings) {}

  /** It passes over receipts, typing, calls, stories and what the account's other devices sent. */
  take(json: string): void {
    this.#orRefuse(() => {
      const { people, trust, store } = this.around;
      const { account, envelope, exception } = event.parse(JSON.parse(json));
      if (account && account !== people.self.number) throw new Error(`it is for the account ${account}`);
      if (envelope) people.learn(authorOf(envelope), envelope.sourceName);
      const data = envelope?.editMessage?.dataMessage ?? envelope?.dataMessage;
      if (envelope && data) return this.#read(envelope, data);
      if (!exception) return;
      if (!envelope || exception.type !== "UntrustedIdentityException")
        throw new Error(exception.message ?? "signal-cli could not decrypt it");
      const origin = this.#originOf(envelope, { timestamp: envelope.timestamp ?? Date.now() });
      // signal-cli tries it again once the sender is trusted, and then it must not count as a duplicate.
      store({ ...origin, id: `${origin.id}:untrusted`, refusal: trust.lost(authorOf(envelope)) });
    });
  }

  #read(envelope: Envelope, data: Data): void {
    const { people, trust, store } = this.around;
    const origin = this.#originOf(envelope, data);
    trust.regained(authorOf(envelope));
    // The sender's own clock may be wrong.
    const isOld = predates(this.#connectedAt, envelope.serverReceivedTimestamp);
    const names = people.lookUp([...(data.mentions ?? []), ...(data.quote?.mentions ?? [])]);
    const deliver = (): void => {
      const read = toEvent(origin, envelope, data, this.around);
      if (read) store(isOld && read.type === undefined ? { ...read, predatesConnection: true } : read);
    };
    void this.#order.add(origin.peer.id, names, () => this.#orRefuse(deliver));
  }

  #originOf(envelope: Envelope, { timestamp, groupInfo: group }: Data): EventBase {
    const { account, people, messages } = this.around;
    const sender = people.sender(authorOf(envelope));
    if (!sender) throw new Error("it has no sender");
    return {
      channel: "signal",
      accountId: account.accountId,
      id: messages.idOf(timestamp, authorOf(envelope)),
      peer: group ? { kind: "group", id: group.groupId } : { kind: "direct", id: sender.id },
      to: group ? `group:${group.groupId}` : undefined,
      roomName: group?.groupName ?? undefined,
      sender,
      sentAt: timestamp,
    };
  }

  #orRefuse(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.around.store(unreadable("signal", this.around.account, error));
    }
  }
}
