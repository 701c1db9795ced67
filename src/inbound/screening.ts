import type { Reason } from "../../machines/fate.ts";
import { type Address, addressOf, type InboundMessage } from "../../machines/message.ts";
import type { Pairing } from "../../storage/shared/pairing.ts";
import type { Setups } from "../agent/setups.ts";
import { type Clock, steadyTime } from "../clock.ts";
import type { Writer } from "../decisions/decision.ts";
import { SHARED_SCOPE } from "../decisions/scope-keys.ts";
import type { SharedScope } from "../decisions/scope.ts";
import { idsOf } from "../rules/access/bans.ts";
import { checkAccess } from "../rules/access/check-access.ts";
import { isApprover, takesDirect } from "../rules/people.ts";
import { type Authority, authorityOf } from "../rules/access/authority.ts";
import { BotLoopGuard } from "./access/bot-loop-guard.ts";
import { botRefusal } from "./access/bots.ts";
import { decidePairing, pairingReply } from "./access/pairing.ts";
import { type AnswerCommand, readAnswerCommand } from "./commands/answer.ts";
import { excerptOf } from "./excerpt.ts";
import { type Excess, SenderRates, textExcess } from "./limits.ts";
import { findMention } from "./mentions/find-mention.ts";

/** `answer` is set for an approver's command. */
export type Screened =
  | { admitted: true; authority: Authority; guest?: true; answer?: AnswerCommand }
  | ({ admitted: false; reply?: string } & Reason);

const TOO_OLD = "the sender is not paired, and it was written before the account connected, so it draws no code";

function sizeExcess(message: InboundMessage, isAddressed: () => boolean): Excess | undefined {
  const excess = textExcess(message);
  return !excess || isAddressed() ? excess : { reason: excess.reason };
}

/** Decides whether a message is let in at all. That is the same for every agent that it goes to. */
export class Screening {
  readonly #loops = new BotLoopGuard();
  readonly #rates = new SenderRates();
  readonly #now: () => number;

  constructor(private readonly ports: { setups: Setups; pairing: Pairing; writer: Writer; clock: Clock }) {
    this.#now = steadyTime(ports.clock);
  }

  /** The bot has written there, which counts towards a loop with another bot. */
  replied(address: Address): void {
    this.#loops.sent(address, this.#now());
  }

  /** Only a stranger's message takes a commit to decide. Any other is decided at once, and so keeps its place. */
  screen(message: InboundMessage, agentIds: readonly string[], isRedelivery: boolean): Screened | Promise<Screened> {
    if (message.unreadable) return { admitted: false, reason: "it could not be read, and the gateway's log says why" };
    if (message.refusal) return { admitted: false, reason: message.refusal };
    // It can touch only a message that was admitted, and platforms often do not say who did it.
    if (message.about?.type === "deletion") return { admitted: true, authority: "none" };
    const ban = this.ports.setups.current.bans.of(message);
    if (ban) return { admitted: false, ...ban };
    const { pairing, writer } = this.ports;
    const { config, channels } = this.ports.setups.current;
    const traits = channels.traits(message.channel);
    const { channel, accountId, sender, peer } = message;
    const isBot = sender.isBot === true || sender.isSelf === true;
    const asBot =
      isBot && botRefusal(config, message, { mentioned: findMention(config, traits, message, agentIds) !== undefined });
    if (asBot) return { admitted: false, ...asBot };

    const paired = peer.kind === "direct" && idsOf(sender).some((id) => pairing.isPaired(channel, accountId, id));
    const { outcome, ...reason } = checkAccess(config, traits, message, { paired });
    const answer = this.#answerIn(message);
    // An approver is asked in a direct chat, and may answer there though they may say nothing else.
    const mayAnswer = answer && (outcome === "admit" || (peer.kind === "direct" && takesDirect(config, message)));
    if (mayAnswer) return { admitted: true, authority: "none", answer };
    if (outcome === "pair" && message.predatesConnection) return { admitted: false, key: reason.key, reason: TOO_OLD };
    if (outcome === "pair" && !isRedelivery && (!message.about || message.about.type === "button"))
      return writer.request(SHARED_SCOPE, offerPairing, { message: excerptOf(message), key: reason.key });
    if (outcome !== "admit") return { admitted: false, ...reason };

    // In a room, what is not meant for the bot gets no complaint from it.
    const isAddressed = (): boolean =>
      peer.kind === "direct" || findMention(config, traits, message, agentIds) !== undefined;
    const excess = isRedelivery
      ? textExcess(message)
      : (this.#loops.received(config, message, this.#now()) ??
        this.#rates.excess(config, message, this.#now(), isAddressed) ??
        sizeExcess(message, isAddressed));
    if (excess) return { admitted: false, ...excess };
    const storedOwners = pairing.owners();
    return {
      admitted: true,
      authority: authorityOf(config, traits, message, { paired, storedOwners }),
      ...(this.ports.setups.current.isGuest(message, storedOwners) && { guest: true }),
    };
  }

  #answerIn(message: InboundMessage): AnswerCommand | undefined {
    const { setups, pairing } = this.ports;
    const command = readAnswerCommand(message);
    const counts = command && !textExcess(message) && isApprover(setups.current, () => pairing.owners(), message);
    return counts ? command : undefined;
  }
}

export function offerPairing(
  { pairing, records, now }: SharedScope,
  { message, key }: { message: InboundMessage; key?: string },
): Screened {
  const { channel, accountId, sender, id = null } = message;
  const requests = pairing.requests(channel, now).filter((request) => request.accountId === accountId);
  // The request is committed before its reply. After a crash in between, the same message comes again.
  const own = requests.find((request) => request.senderId === sender.id && id !== null && request.messageId === id);
  const others = requests.filter((request) => request !== own);
  const { offer, reason } = decidePairing(message, others, now);
  if (own) return { admitted: false, reason, key, reply: pairingReply(message, own.code) };
  if (offer) {
    const asker = { channel, accountId, senderName: sender.name ?? null, replyTo: addressOf(message).to };
    records.push({ type: "pairingRequest", request: { ...offer.request, ...asker, messageId: id }, at: now });
  }
  return { admitted: false, reason, key, reply: offer?.reply };
}
