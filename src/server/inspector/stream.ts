import { createInspector, type StatelyInspectionEvent } from "@statelyai/inspect";
import type { ActorRefLike, AnyEventObject, AnyMachineSnapshot } from "xstate";
import type { SessionEvent } from "../../../machines/session/events.ts";
import { type InspectionChoice, MAX_SESSIONS, SESSIONS_LEFT_OUT } from "../../../visualizations/inspector/protocol.ts";
import type { Transition } from "../../actors/feed.ts";
import { decodeSnapshot, idleSnapshot } from "../../decisions/snapshots.ts";
import { messageOf } from "../../errors.ts";
import type { Gateway } from "../../gateway.ts";
import { createAliases, type Disguise, redacted } from "./redact.ts";

const ROUTER = "router";
/** The package's default of 10 would cut the innermost transitions out of the session's definition. */
const DEFINITION_DEPTH = 30;

/**
 * Tells the Stately inspector about the router and the sessions, from its construction until `detach`. XState's own
 * `inspect` option would miss actors that are already running, and show events whose commit then fails.
 */
export class Inspection {
  readonly #inspector: ReturnType<typeof createInspector>;
  readonly #disguise: Disguise;
  /** What the inspector calls each actor that it knows. */
  readonly #names = new Map<string, string>();
  #hasLeftOut = false;
  readonly #listener = (transition: Transition): void => this.#report(transition);

  constructor(
    private readonly gateway: Gateway,
    private readonly choice: InspectionChoice,
    send: (event: StatelyInspectionEvent) => void,
  ) {
    this.#disguise = choice.reveal ? (text) => text : createAliases();
    this.#inspector = createInspector({ send }, { serializationDepthLimit: DEFINITION_DEPTH, serialize: underRouter });
    this.#introduce(ROUTER, gateway.host.router);
    for (const key of choice.sessionKey ? [choice.sessionKey] : this.#sessionsAtWork())
      if (this.#admitsAnother()) this.#introduceStored(key);
    gateway.feed.on("transition", this.#listener);
  }

  detach(): void {
    this.gateway.feed.off("transition", this.#listener);
  }

  #sessionsAtWork(): string[] {
    const { stores, host } = this.gateway;
    const keys = stores.openAll().flatMap(({ sessions }) => sessions.unfinished());
    return keys.filter((key) => host.holds(key));
  }

  #introduceStored(key: string): void {
    const stored = this.gateway.stores.ofSession(key).sessions.snapshot(key);
    try {
      this.#introduce(key, stored ? decodeSnapshot(stored) : idleSnapshot());
    } catch (error) {
      this.gateway.log.warn({ session: key }, `not inspecting a session until it is rebuilt: ${messageOf(error)}`);
    }
  }

  #introduce(actorId: string, snapshot: AnyMachineSnapshot): string {
    const sessionId = actorId === ROUTER ? ROUTER : this.#disguise(actorId);
    this.#names.set(actorId, sessionId);
    // The package reads no more of an actor than this.
    const actor = { sessionId, logic: snapshot.machine } as unknown as ActorRefLike;
    this.#inspector.actor(actor, this.#shown(snapshot));
    return sessionId;
  }

  #wants(actorId: string, { machine }: AnyMachineSnapshot): boolean {
    const { sessionKey = actorId } = this.choice;
    return machine.id === "session" && actorId === sessionKey && this.#admitsAnother();
  }

  /** The first refusal is reported. */
  #admitsAnother(): boolean {
    if (this.#names.size <= MAX_SESSIONS) return true;
    if (!this.#hasLeftOut) this.#inspector.event(ROUTER, { type: SESSIONS_LEFT_OUT, shown: MAX_SESSIONS });
    this.#hasLeftOut = true;
    return false;
  }

  #report({ actorId, before, event, after }: Transition): void {
    const name = this.#names.get(actorId) ?? (this.#wants(actorId, before) && this.#introduce(actorId, before));
    const { sessionKey } = this.choice;
    const isForAnother = event.type === "session.event" && sessionKey !== undefined && event.key !== sessionKey;
    if (!name || isForAnother) return;
    const shown = { ...redacted(event, this.#disguise), ...this.#textOf(actorId, event) };
    this.#inspector.event(name, shown, { source: name === ROUTER ? undefined : ROUTER });
    this.#inspector.snapshot(name, this.#shown(after), { event: shown });
  }

  #shown({ value, context, status }: AnyMachineSnapshot): Pick<AnyMachineSnapshot, "value" | "context" | "status"> {
    return { status, value: value as unknown, context: redacted<unknown>(context, this.#disguise) };
  }

  /** No machine holds text, so it is only there if it is looked up. */
  #textOf(key: string, event: AnyEventObject): { text?: string } {
    const taken = event as SessionEvent;
    if (!this.choice.reveal || taken.type !== "message") return {};
    return { text: this.gateway.stores.ofSession(key).messages.find(taken.input.id)?.prompt?.text };
  }
}

/** The router supervises the sessions, so they are shown as its children, each under its own name. */
function underRouter(event: StatelyInspectionEvent): StatelyInspectionEvent {
  if (event.type !== "@xstate.actor") return { ...event, rootId: ROUTER };
  const { sessionId } = event;
  return { ...event, rootId: ROUTER, name: sessionId, parentId: sessionId === ROUTER ? undefined : ROUTER };
}
