import type { SessionLabels } from "../../../storage/agent/browsing.ts";
import type { Session } from "../../../storage/agent/sessions.ts";
import { type AgentStore, storedAgentIds } from "../../../storage/agent/store.ts";
import type { SessionCursor, SessionPage, SessionRow } from "../../../visualizations/console/protocol.ts";
import type { Cancel } from "../../clock.ts";
import type { Gateway } from "../../gateway.ts";
import { WEBCHAT } from "../../routing/subject.ts";
import type { View } from "./watch.ts";

const PAGE_SIZE = 50;
/** A search reads this many sessions at a time, and lets the gateway work in between. */
const SLICE_SIZE = 1000;

/** Without case or accents. */
const fold = (text: string): string =>
  text
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();

/** SQLite's order, so that a page boundary means the same in every agent's store. */
const newestFirst = (a: SessionCursor, b: SessionCursor): number =>
  b.lastInteractionAt - a.lastInteractionAt || Buffer.compare(Buffer.from(b.key), Buffer.from(a.key));

export function rowOf({ browsing }: AgentStore, { key, state, lastInteractionAt, origin }: Session): SessionRow {
  const channel = origin?.channel ?? WEBCHAT;
  return { key, state, lastInteractionAt, channel, label: origin?.label, waiting: browsing.countWaiting(key) };
}

/** Calls back with the key of each session that changes, or one of whose messages does. */
export function onSessionChange({ feed }: Gateway, changed: (sessionKey: string) => void): Cancel {
  const listener = ({ sessionKey }: { sessionKey: string }): void => changed(sessionKey);
  feed.on("snapshot", listener).on("fate", listener);
  return () => void feed.off("snapshot", listener).off("fate", listener);
}

/** One page of every agent's sessions. The store is searched once; after that only the newest slice is read again. */
export class SessionList implements View<SessionPage> {
  readonly #words: string[];
  #page: SessionPage | undefined;

  constructor(
    private readonly gateway: Gateway,
    query: string,
    private readonly before: SessionCursor | undefined,
  ) {
    this.#words = fold(query).split(/\s+/).filter(Boolean);
  }

  subscribe(changed: () => void): Cancel {
    const cancels = [onSessionChange(this.gateway, changed), this.gateway.host.reader.follow("all")];
    return () => cancels.forEach((cancel) => cancel());
  }

  read(signal: AbortSignal): Promise<SessionPage> {
    return this.#page ? this.#read(signal) : this.gateway.host.reader.read("all", () => this.#read(signal));
  }

  async #read(signal: AbortSignal): Promise<SessionPage> {
    const { stores } = this.gateway;
    const agents = storedAgentIds(stores.stateDir).map((agentId) => stores.agent(agentId));
    const shown = this.#page;
    const keys = shown?.sessions.map(({ key }) => key) ?? [];
    // A later page keeps its rows in place, even one that has since moved to the top of the list.
    if (shown && this.before) return { sessions: this.#rows(keys), next: shown.next };

    for (const store of agents) keys.push(...(shown ? this.#slice(store).found : await this.#search(store, signal)));
    const rows = this.#rows([...new Set(keys)])
      .filter((row) => this.#matches(row))
      .sort(newestFirst);
    const last = rows.length > PAGE_SIZE ? rows[PAGE_SIZE - 1] : shown?.next;
    const next = last && { lastInteractionAt: last.lastInteractionAt, key: last.key };
    return (this.#page = { sessions: rows.slice(0, PAGE_SIZE), next });
  }

  #matches({ key, state, channel, label }: SessionLabels | SessionRow): boolean {
    const text = fold(`${key} ${state} ${channel ?? WEBCHAT} ${label ?? ""}`);
    return this.#words.every((word) => text.includes(word));
  }

  async #search(store: AgentStore, signal: AbortSignal): Promise<string[]> {
    let { found, end } = this.#slice(store, this.before);
    while (end && found.length <= PAGE_SIZE) {
      await new Promise<void>((resolve) => this.gateway.clock.soon(resolve));
      signal.throwIfAborted();
      const next = this.#slice(store, end);
      found = [...found, ...next.found];
      end = next.end;
    }
    return found;
  }

  /** `end` is where to go on from, unless the store has no more. */
  #slice({ browsing }: AgentStore, before?: SessionCursor): { found: string[]; end?: SessionCursor } {
    const size = this.#words.length > 0 ? SLICE_SIZE : PAGE_SIZE + 1;
    const rows = browsing.sessions(size, before);
    const matches = rows.filter((row) => this.#matches(row));
    return { found: matches.slice(0, PAGE_SIZE + 1).map(({ key }) => key), end: rows[size - 1] };
  }

  #rows(keys: string[]): SessionRow[] {
    return keys.flatMap((key) => {
      const store = this.gateway.stores.ofSession(key);
      const session = store.sessions.get(key);
      return session ? rowOf(store, session) : [];
    });
  }
}
