import { type InboundMessage, sourceKey } from "../../machines/message.ts";
import type { MessageRef, StoredMessage } from "../../storage/agent/messages.ts";
import type { Services } from "../agent/services.ts";
import { messageOf } from "../errors.ts";
import { agentOfSession } from "../host/session-ref.ts";
import { type BroadcastTeam, broadcastGroupFor } from "../routing/broadcast.ts";
import { type Route, routeMessage, routeTo } from "../routing/route.ts";
import type { Placement, Receipt } from "./admission.ts";
import { inAnswerThread } from "./answer-thread.ts";
import { textExcess } from "./limits.ts";
import { namedAgents } from "./mentions/find-mention.ts";
import type { Relay } from "./relay.ts";
import { originalOf, type Screened, Screening } from "./screening.ts";

/** The way in. It resolves only when every copy of a message is on disk, and only then may a transport acknowledge. */
export class Intake {
  readonly #screening: Screening;

  constructor(
    private readonly services: Services,
    private readonly relay: Relay,
  ) {
    this.#screening = new Screening(services);
  }

  async receive(messages: readonly InboundMessage[]): Promise<void> {
    await Promise.all(messages.map((message) => this.#receive(inAnswerThread(this.services, message))));
  }

  /** For an operator's message, whose session is chosen rather than routed. */
  receiveInto(sessionKey: string, message: InboundMessage): Promise<Receipt> {
    const excess = textExcess(message);
    const screened: Screened = excess ? { admitted: false, ...excess } : { admitted: true, authority: "owner" };
    return this.#place({ ...this.#into(sessionKey, message), screened });
  }

  /** Hands a copy of an unanswered message to its session. One that never got as far is admitted from the start. */
  async retry({ id, sessionKey, message, prompt }: StoredMessage): Promise<Receipt> {
    const into = this.#into(sessionKey, message);
    const screened = prompt ? undefined : await this.#screening.screen(message, into.listeners, true);
    const placement = screened && ({ ...into, screened, isRetry: true } as const);
    return this.services.writer.request(sessionKey, "readmit", { id, placement });
  }

  #into(sessionKey: string, message: InboundMessage): Omit<Placement, "screened"> {
    const agentId = agentOfSession(sessionKey);
    return { message, route: { ...this.#routeTo(message, agentId), sessionKey }, listeners: [agentId] };
  }

  async #receive(message: InboundMessage): Promise<void> {
    const { channels, stores, clock } = this.services;
    const config = this.services.config();
    const route = routeMessage(config, channels.traits(message.channel), message);
    const team = broadcastGroupFor(config, message);
    const listeners = [route.agentId, ...(team?.agents ?? [])];
    const isRedelivery = listeners.some(
      (agentId) => originalOf(stores.agent(agentId).store, message, clock.now()) !== undefined,
    );

    let screening: Screened | Promise<Screened>;
    try {
      screening = this.#screening.screen(message, listeners, isRedelivery);
    } catch (error) {
      this.services.log.error({ err: error, session: route.sessionKey }, "a message could not be admitted");
      await this.services.writer.request(route.sessionKey, "setMessageAside", { message, problem: messageOf(error) });
      return;
    }
    const screened: Screened = screening instanceof Promise ? await screening : screening;
    if (team && screened.admitted && !(isRedelivery && this.#wasScreenedOut(message, route)))
      await this.#broadcast({ message, screened, listeners }, team);
    else await this.#place({ message, route, screened, listeners });
  }

  /**
   * Each agent commits its own copy and remembers it for dedupe. After a crash between two of those commits the
   * platform delivers the message again, and only the agents that lack it take it.
   */
  async #broadcast(
    shared: Omit<Placement, "route">,
    { agents, mentionGating, strategy }: BroadcastTeam,
  ): Promise<void> {
    const { message } = shared;
    const named = mentionGating ? namedAgents(this.services.config(), message, agents) : [];
    const chosen = named.length > 0 ? named : agents;
    const place = (agentId: string, after?: MessageRef): Promise<Receipt> =>
      this.#place({
        ...shared,
        route: this.#routeTo(message, agentId),
        broadcast: {
          participants: agents.length,
          isFirst: agentId === chosen[0],
          sitsOut: !chosen.includes(agentId),
          after,
        },
      });

    if (strategy === "parallel") {
      await Promise.all(agents.map((agentId) => place(agentId)));
      return;
    }
    let after: MessageRef | undefined;
    for (const agentId of agents) {
      const { id, held } = await place(agentId, after);
      if (held && after) this.relay.hold({ agentId, id }, after, sourceKey(message));
      if (chosen.includes(agentId)) after = { agentId, id };
    }
  }

  /** Only the routed agent stores a refusal, so a broadcast's others would take its redelivery for news. */
  #wasScreenedOut(message: InboundMessage, { agentId }: Route): boolean {
    const { store } = this.services.stores.agent(agentId);
    const original = originalOf(store, message, this.services.clock.now());
    return original !== undefined && store.messages.get(original).timeline[0]?.fate === "refused";
  }

  #routeTo(message: InboundMessage, agentId: string): Route {
    return routeTo(this.services.config(), this.services.channels.traits(message.channel), message, agentId);
  }

  #place(placement: Placement): Promise<Receipt> {
    return this.services.writer.request(placement.route.sessionKey, "admit", placement);
  }
}
