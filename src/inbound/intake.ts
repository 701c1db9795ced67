import { hasSender, type InboundEvent, type InboundMessage } from "../../machines/message.ts";
import type { MessageRef, StoredMessage } from "../../storage/agent/messages.ts";
import type { SessionPorts } from "../agent/writes.ts";
import type { Clock } from "../clock.ts";
import type { AccountRef } from "../connections/connection.ts";
import { isOutage, type Writer } from "../decisions/decision.ts";
import { agentOfScope } from "../decisions/scope-keys.ts";
import type { Stores } from "../decisions/stores.ts";
import { messageOf, UserError } from "../errors.ts";
import { type BroadcastTeam, broadcastGroupFor } from "../routing/broadcast.ts";
import { type Route, routeMessage, routeTo } from "../routing/route.ts";
import type { Placement, Receipt } from "./admission.ts";
import { admit, readmit, setMessageAside, startTurn, type TurnRequest } from "./admit.ts";
import { inAnswerThread } from "./answer-thread.ts";
import { originalOf } from "./dedupe.ts";
import { textExcess } from "./limits.ts";
import { namedAgents } from "./mentions/find-mention.ts";
import { malformed, readEvent } from "./read-event.ts";
import type { Screened, Screening } from "./screening.ts";

export interface IntakePorts extends SessionPorts {
  stores: Stores;
  writer: Writer<SessionPorts>;
  screening: Screening;
  clock: Clock;
}

/** The way in. It resolves only when every copy of a message is on disk, and only then may a transport acknowledge. */
export class Intake {
  constructor(private readonly ports: IntakePorts) {}

  async receive(events: readonly InboundEvent[], account: AccountRef): Promise<void> {
    await Promise.all(events.map((event) => this.#receiveEvent(event, account)));
  }

  startTurn(sessionKey: string, request: TurnRequest): Promise<Receipt> {
    return this.ports.writer.request(sessionKey, startTurn, request);
  }

  /** For an operator's message, whose session is chosen rather than routed. */
  receiveInto(sessionKey: string, message: InboundMessage): Promise<Receipt> {
    const excess = textExcess(message);
    const screened: Screened = excess ? { admitted: false, ...excess } : { admitted: true, authority: "owner" };
    return this.#place({ ...this.#into(sessionKey, message), screened });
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

  #receiveEvent(event: InboundEvent, account: AccountRef): Promise<unknown> {
    const { setups, stores, clock, log } = this.ports;
    let read = readEvent(event, account);
    try {
      if (read.refusal === undefined) {
        const message = inAnswerThread(read.message, setups.current, stores, clock.now());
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
    return this.#place({ message, route: this.#route(message), screened: { admitted: false, reason }, listeners: [] });
  }

  async #receiveMessage(message: InboundMessage, route: Route): Promise<unknown> {
    const { setups, stores, clock } = this.ports;
    const team = broadcastGroupFor(setups.current.config, message);
    const listeners = [route.agentId, ...(team?.agents ?? [])];
    const isRedelivery = listeners.some((id) => originalOf(stores.agent(id), message, clock.now()) !== undefined);

    let screening: Screened | Promise<Screened>;
    try {
      screening = this.ports.screening.screen(message, listeners, isRedelivery);
    } catch (error) {
      return this.#setAside({ message, route }, error);
    }
    const screened: Screened = screening instanceof Promise ? await screening : screening;
    if (team && screened.admitted && !(isRedelivery && this.#wasScreenedOut(message, route)))
      return this.#broadcast({ message, screened, listeners }, team);
    return this.#place({ message, route, screened, listeners });
  }

  /**
   * Each agent commits its own copy and remembers it for dedupe. After a crash between two of those commits the
   * platform delivers the message again, and only the agents that lack it take it.
   */
  async #broadcast(shared: Omit<Placement, "route">, team: BroadcastTeam): Promise<void> {
    const { agents, mentionGating, strategy } = team;
    const { message } = shared;
    const named = mentionGating ? namedAgents(this.ports.setups.current.config, message, agents) : [];
    const chosen = named.length > 0 ? named : agents;
    const place = (agentId: string, after?: MessageRef): Promise<Receipt> => {
      const part = { participants: agents.length, isFirst: agentId === chosen[0], sitsOut: !chosen.includes(agentId) };
      return this.#place({ ...shared, route: this.#route(message, agentId), broadcast: { ...part, after } });
    };

    if (strategy === "parallel") {
      await Promise.all(agents.map((agentId) => place(agentId)));
      return;
    }
    let after: MessageRef | undefined;
    for (const agentId of agents) {
      const { id } = await place(agentId, after);
      if (chosen.includes(agentId)) after = { agentId, id };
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

  async #place(placement: Placement): Promise<Receipt> {
    try {
      return await this.ports.writer.request(placement.route.sessionKey, admit, placement);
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
