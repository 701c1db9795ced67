import {
  addressOf,
  chatMessageId,
  hasSender,
  type InboundEvent,
  type InboundMessage,
  sourceKey,
} from "../../machines/message.ts";
import type { MessageRef, StoredMessage } from "../../storage/agent/messages.ts";
import type { AgentStore } from "../../storage/agent/store.ts";
import { ignoreDamage, unlessDamaged } from "../../storage/damage.ts";
import { isDamage } from "../../storage/database.ts";
import { keepUnstored } from "../../storage/unstored.ts";
import { agentIds } from "../config/agents.ts";
import type { AccountRef } from "../connections/connection.ts";
import { DAMAGED, isOutage, type Reader } from "../decisions/decision.ts";
import { agentOfScope } from "../decisions/scope-keys.ts";
import { messageOf, UserError } from "../errors.ts";
import { pressId } from "../outbound/buttons.ts";
import { type BroadcastTeam, broadcastGroupFor } from "../routing/broadcast.ts";
import { type Route, routeMessage, routeTo } from "../routing/route.ts";
import { admit, readmit, setMessageAside, storeOnly } from "./admit.ts";
import { inAnswerThread } from "./answer-thread.ts";
import { takeAnswer } from "./answering.ts";
import { readAnswerCommand } from "./commands/answer.ts";
import { asksForUsage, readUsage, usageScopes } from "./commands/usage.ts";
import { type DamageNoticePorts, DamageNotices } from "./damage-notices.ts";
import { originalOf } from "./dedupe.ts";
import { withoutDeleted } from "./deleted.ts";
import { versionsOf } from "./events/versions.ts";
import { excerptOf } from "./excerpt.ts";
import { textExcess } from "./limits.ts";
import { namedAgents } from "./mentions/find-mention.ts";
import { gateMention } from "./mentions/gate.ts";
import type { Placement, Receipt } from "./placement.ts";
import { malformed, readEvent } from "./read-event.ts";
import type { Screened, Screening } from "./screening.ts";
import { startTurn, type TurnRequest } from "./start-turn.ts";

export interface IntakePorts extends DamageNoticePorts {
  screening: Screening;
  reader: Reader;
}

const UNSCREENED = { admitted: false, reason: "its sender could not be checked, since a database is damaged" } as const;

/** The way in. It resolves only when every copy of a message is on disk, and only then may a transport acknowledge. */
export class Intake {
  readonly #notices: DamageNotices;

  constructor(private readonly ports: IntakePorts) {
    this.#notices = new DamageNotices(ports);
  }

  async receive(events: readonly InboundEvent[], account: AccountRef): Promise<void> {
    const keys = events.flatMap((event) => [...this.#sessionsToRead(event, account), ...this.#usageToRead(event)]);
    await this.ports.reader.read(keys, () => Promise.all(events.map((event) => this.#receiveEvent(event, account))));
  }

  startTurn(sessionKey: string, request: TurnRequest): Promise<Receipt> {
    return this.ports.writer.request(sessionKey, startTurn, request);
  }

  /** For an operator's message, whose session is chosen rather than routed. */
  receiveInto(sessionKey: string, message: InboundMessage): Promise<Receipt> {
    const excess = textExcess(message);
    const answer = excess ? undefined : readAnswerCommand(message);
    if (answer) return takeAnswer(this.ports, sessionKey, message, answer);
    const screened: Screened = excess ? { admitted: false, ...excess } : { admitted: true, authority: "owner" };
    const place = (): Promise<Receipt> => this.#place({ ...this.#into(sessionKey, message), screened });
    return asksForUsage(message) ? Promise.resolve(this.ports.reader.read(this.#usageToRead(message), place)) : place();
  }

  /** Hands a copy of an unanswered message to its session. One that never got as far is admitted from the start. */
  async retry({ id, sessionKey, message, prompt }: StoredMessage): Promise<Receipt> {
    const { writer, screening } = this.ports;
    if (prompt) return writer.request(sessionKey, readmit, { id });
    if (!hasSender(message)) throw new UserError("That message has no sender, so it cannot be tried again.");
    const into = this.#into(sessionKey, message);
    const screened = await screening.screen(message, into.listeners, true);
    return writer.request(sessionKey, readmit, { id, placement: { ...into, screened, isRetry: true } });
  }

  #into(sessionKey: string, message: InboundMessage): Omit<Placement, "screened"> {
    const agentId = agentOfScope(sessionKey);
    return { message, route: { ...this.#route(message, agentId), sessionKey }, listeners: [agentId] };
  }

  /** Where a message goes depends on what is stored only if it may open a thread, be broadcast, or be a deletion or a press. */
  #sessionsToRead(event: InboundEvent, account: AccountRef): string[] {
    const { config, channels } = this.ports.setups.current;
    const opensThreads = channels.traits(account.channel).repliesOpenThreads;
    const hasHolders = event?.type === "deletion" || event?.type === "button";
    if (!opensThreads && !config.broadcast && !hasHolders) return [];
    try {
      const { message } = readEvent(event, account);
      const mayMove = opensThreads && message.peer.kind !== "direct" && message.threadId === undefined;
      const copies = mayMove ? [message, { ...message, threadId: chatMessageId(message) }] : [message];
      if (hasHolders)
        return agentIds(config).flatMap((agentId) => copies.map((copy) => this.#route(copy, agentId).sessionKey));
      return mayMove || broadcastGroupFor(config, message) ? copies.map((copy) => this.#route(copy).sessionKey) : [];
    } catch {
      // It is refused, with the reason, when it is received.
      return [];
    }
  }

  #usageToRead(event: InboundEvent): string[] {
    const { setups, clock } = this.ports;
    return event && asksForUsage(event) ? usageScopes(setups.current, clock.now()) : [];
  }

  #receiveEvent(event: InboundEvent, account: AccountRef): Promise<unknown> {
    const { setups, stores, clock, log } = this.ports;
    let read = readEvent(event, account);
    try {
      if (read.refusal === undefined) {
        const asRead = withoutDeleted(stores.shared.deletions, read.message, clock.now());
        if (!asRead) return Promise.resolve(log.info({ channel: account.channel }, "a deleted message came again"));
        const message = unlessDamaged(() => inAnswerThread(asRead, setups.current, stores, clock.now())) ?? asRead;
        return this.#receiveMessage(message, this.#route(message));
      }
      // One that is refused is stored under its session too, so it has to have one.
      this.#route(read.message);
    } catch (error) {
      if (isOutage(error)) throw error;
      read = malformed(event, account, `it cannot be routed: ${messageOf(error)}`);
    }
    const { message, refusal: reason = "" } = read;
    log.warn({ channel: account.channel, account: account.accountId }, `refused an event: ${reason}`);
    return this.#take({ message, route: this.#route(message), screened: { admitted: false, reason }, listeners: [] });
  }

  async #receiveMessage(message: InboundMessage, routed: Route): Promise<unknown> {
    const { setups, stores, clock } = this.ports;
    const team = broadcastGroupFor(setups.current.config, message);
    // In a broadcast an event has to follow its message from agent to agent.
    const holders = message.about && !team && !message.refusal ? this.#holdersOf(message) : [];
    if (message.about?.type === "deletion" && holders.length > 0) {
      const screened = { admitted: true, authority: "none" } as const;
      return Promise.all(holders.map((key) => this.#take({ ...this.#into(key, message), screened })));
    }
    const route = holders[0] === undefined ? routed : this.#into(holders[0], message).route;
    const listeners = [route.agentId, ...(team?.agents ?? [])];
    const isRedelivery = listeners.some(
      (id) => unlessDamaged(() => originalOf(stores.agent(id), message, clock.now())) !== undefined,
    );

    let screening: Screened | Promise<Screened>;
    try {
      screening = this.ports.screening.screen(message, listeners, isRedelivery);
    } catch (error) {
      if (!isDamage(error)) return this.#setAside({ message, route }, error);
      screening = UNSCREENED;
    }
    const screened = (screening instanceof Promise ? await screening.catch(ignoreDamage) : screening) ?? UNSCREENED;
    if (screened.admitted && screened.answer && !isRedelivery) {
      const taken = await takeAnswer(this.ports, route.sessionKey, message, screened.answer).catch(ignoreDamage);
      return taken ?? this.#keepDespiteDamage({ message, route, screened, listeners });
    }
    if (
      team &&
      screened.admitted &&
      !screened.answer &&
      !(isRedelivery && unlessDamaged(() => this.#wasScreenedOut(message, route)))
    )
      return this.#broadcast({ message, screened, listeners }, team);
    return this.#take({ message, route, screened, listeners });
  }

  /** The sessions that have the deleted message, or an earlier press. The bindings may have gone by another sender. */
  #holdersOf(event: InboundMessage): string[] {
    const { setups, stores } = this.ports;
    const { about } = event;
    const heldBy = (store: AgentStore): string[] => {
      if (about?.type === "deletion") return versionsOf(store, event).map(({ sessionKey }) => sessionKey);
      const pressed = about?.type === "button" && store.messages.original(sourceKey(event), pressId(about), 0);
      return pressed ? [store.messages.contentOf(pressed).sessionKey] : [];
    };
    return [
      ...new Set(agentIds(setups.current.config).flatMap((id) => unlessDamaged(() => heldBy(stores.agent(id))) ?? [])),
    ];
  }

  /**
   * Each agent commits its own copy and remembers it for dedupe. After a crash between two of those commits the
   * platform delivers the message again, and only the agents that lack it take it.
   */
  async #broadcast(shared: Omit<Placement, "route">, team: BroadcastTeam): Promise<void> {
    const { agents, mentionGating, isNamed, strategy } = team;
    const { message } = shared;
    const isSelective = mentionGating || message.about?.type === "button";
    const named = isSelective ? namedAgents(this.ports.setups.current.config, message, agents) : [];
    const chosen = named.length > 0 ? named : agents;
    const place = (agentId: string, after?: MessageRef): Promise<Receipt | undefined> => {
      const part = {
        participants: isNamed ? agents.length : undefined,
        isFirst: agentId === chosen[0],
        sitsOut: !chosen.includes(agentId),
      };
      return this.#take({ ...shared, route: this.#route(message, agentId), broadcast: { ...part, after } });
    };

    if (strategy === "parallel") {
      await Promise.all(agents.map((agentId) => place(agentId)));
      return;
    }
    let after: MessageRef | undefined;
    for (const agentId of agents) {
      const receipt = await place(agentId, after);
      if (receipt && chosen.includes(agentId))
        after = { agentId, id: receipt.id, sessionKey: this.#route(message, agentId).sessionKey };
    }
  }

  /** Only the routed agent stores a refusal, so a broadcast's others would take its redelivery for news. */
  #wasScreenedOut(message: InboundMessage, { agentId }: Route): boolean {
    const store = this.ports.stores.agent(agentId);
    const original = originalOf(store, message, this.ports.clock.now());
    return original !== undefined && store.messages.get(original).timeline[0]?.fate === "refused";
  }

  /** To `agentId`, or else where the bindings say. */
  #route(message: InboundMessage, agentId?: string): Route {
    const { config, channels } = this.ports.setups.current;
    const traits = channels.traits(message.channel);
    return agentId === undefined ? routeMessage(config, traits, message) : routeTo(config, traits, message, agentId);
  }

  /** Places a platform's message. One that is never acknowledged would hold up all behind it, so damage must not throw. */
  async #take(placement: Placement): Promise<Receipt | undefined> {
    try {
      return await this.#place(placement);
    } catch (error) {
      ignoreDamage(error);
      return this.#keepDespiteDamage(placement);
    }
  }

  /** Stores the message without its session. If even that meets damage, it goes to a plain file. */
  async #keepDespiteDamage(placement: Placement): Promise<Receipt | undefined> {
    const { writer, stores, clock } = this.ports;
    const {
      screened,
      route: { sessionKey },
    } = placement;
    const message = screened.admitted ? placement.message : excerptOf(placement.message);
    const verdict = screened.admitted
      ? DAMAGED
      : ({ fate: "refused", reason: screened.reason, key: screened.key } as const);
    const receipt =
      (await writer.request(sessionKey, storeOnly, { message, verdict }).catch(ignoreDamage)) ?? undefined;
    if (!screened.admitted) return receipt;
    if (!receipt) await keepUnstored(stores.stateDir, { receivedAt: clock.now(), sessionKey, message });
    if (!receipt?.duplicate && this.#isRequest(placement))
      await this.#notices.tell(sessionKey, message, addressOf(message));
    return receipt;
  }

  /** Whether the sender expects an answer, as far as the config alone can tell. */
  #isRequest({ message, route: { agentId }, listeners, broadcast }: Placement): boolean {
    if (message.about && message.about.type !== "button") return false;
    const { config, channels } = this.ports.setups.current;
    const facts = { agentId, agentIds: listeners, activation: undefined, isControlCommand: false };
    const { outcome } = gateMention(config, channels.traits(message.channel), message, facts);
    return outcome === "request" && !broadcast?.sitsOut;
  }

  async #place(placement: Placement): Promise<Receipt> {
    const { setups, writer, clock } = this.ports;
    const { message, route } = placement;
    try {
      const usage = asksForUsage(message) && readUsage(setups.current, route.agentId, message, clock.now());
      return await writer.request(route.sessionKey, admit, usage ? { ...placement, usage } : placement);
    } catch (error) {
      return this.#setAside(placement, error);
    }
  }

  /** For a message that breaks admission. Unacknowledged, the platform would deliver it for ever. */
  #setAside({ message, route }: Pick<Placement, "message" | "route">, error: unknown): Promise<Receipt> {
    if (isOutage(error)) throw error;
    this.ports.log.error({ err: error, session: route.sessionKey }, "a message could not be admitted");
    return this.ports.writer.request(route.sessionKey, setMessageAside, { message, problem: messageOf(error) });
  }
}
