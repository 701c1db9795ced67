import type { SessionLabels, SessionPlace } from "../../../storage/agent/browsing.ts";
import type { Session } from "../../../storage/agent/sessions.ts";
import type { AgentStore } from "../../../storage/agent/store.ts";
import type { SessionCursor, SessionPage, SessionRow } from "../../../visualizations/console/protocol.ts";
import type { Cancel } from "../../clock.ts";
import type { Gateway } from "../../gateway.ts";
import { WEBCHAT } from "../../routing/subject.ts";
import { SessionQuery } from "./session-query.ts";
import type { View } from "./watch.ts";

const PAGE_SIZE = 50;
/** A search reads this many sessions at a time, and lets the gateway work in between. */
const SLICE_SIZE = 1000;

type Match = SessionPlace & { byName: boolean };

/** Names first, and then SQLite's order, so that a page boundary means the same in every agent's store. */
const inOrder = (a: Match, b: Match): number =>
  Number(b.byName) - Number(a.byName) ||
  b.lastMessageAt - a.lastMessageAt ||
  Buffer.compare(Buffer.from(b.key), Buffer.from(a.key));

/** One more than a page, of matches that run from the latest message. */
const firstOf = (matches: Match[]): Match[] =>
  [...matches.filter(({ byName }) => byName), ...matches.filter(({ byName }) => !byName)].slice(0, PAGE_SIZE + 1);

export function rowOf({ browsing }: AgentStore, { key, state, lastInteractionAt, origin }: Session): SessionRow {
  const channel = origin?.channel ?? WEBCHAT;
  const times = { lastInteractionAt, lastMessageAt: Math.max(lastInteractionAt, browsing.overheardAt(key)) };
  return { key, state, ...times, channel, label: origin?.label, waiting: browsing.countWaiting(key) };
}

/** Calls back with the key of each session that changes, or one of whose messages does. */
export function onSessionChange({ feed }: Gateway, changed: (sessionKey: string) => void): Cancel {
  const listener = ({ sessionKey }: { sessionKey: string }): void => changed(sessionKey);
  feed.on("snapshot", listener).on("fate", listener);
  return () => void feed.off("snapshot", listener).off("fate", listener);
}

/** One page of every agent's sessions. The store is searched once; after that only the newest slice is read again. */
export class SessionList implements View<SessionPage> {
  readonly #query: SessionQuery;
  readonly #before: Match | undefined;
  #page: SessionPage | undefined;

  constructor(
    private readonly gateway: Gateway,
    query: string,
    before: SessionCursor | undefined,
  ) {
    this.#query = new SessionQuery(query);
    const byName = before?.byName ?? false;
    this.#before = before && { key: before.key, lastMessageAt: before.lastInteractionAt, byName };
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
    const agents = stores.openAll();
    const shown = this.#page;
    const keys = shown?.sessions.map(({ key }) => key) ?? [];
    // A later page keeps its rows in place, even one that has since moved to the top of the list.
    if (shown && this.#before) return { sessions: this.#rows(keys), next: shown.next };

    const found = this.#matches(keys.flatMap((key) => stores.ofSession(key).browsing.session(key) ?? []));
    for (const store of agents) found.push(...(shown ? this.#slice(store).found : await this.#search(store, signal)));
    const matches = [...new Map(found.map((match) => [match.key, match])).values()].sort(inOrder);
    const last = matches.length > PAGE_SIZE ? matches[PAGE_SIZE - 1] : undefined;
    const next = last ? { lastInteractionAt: last.lastMessageAt, key: last.key, byName: last.byName } : shown?.next;
    return (this.#page = { sessions: this.#rows(matches.slice(0, PAGE_SIZE).map(({ key }) => key)), next });
  }

  /** Those that the query finds and that are not on an earlier page. */
  #matches(rows: SessionLabels[]): Match[] {
    const before = this.#before;
    return rows.flatMap((row) => {
      const by = this.#query.finds(row);
      const match = { key: row.key, lastMessageAt: row.lastMessageAt, byName: by === "name" };
      return by && (!before || inOrder(before, match) < 0) ? match : [];
    });
  }

  async #search(store: AgentStore, signal: AbortSignal): Promise<Match[]> {
    // While names come first, any later slice may hold one, and the other matches are wanted from the top.
    const wantsNames = !this.#query.isEmpty && (this.#before?.byName ?? true);
    let { found, end } = this.#slice(store, wantsNames ? undefined : this.#before);
    while (end && found[PAGE_SIZE]?.byName !== wantsNames) {
      await new Promise<void>((resolve) => this.gateway.clock.soon(resolve));
      signal.throwIfAborted();
      const next = this.#slice(store, end);
      found = firstOf([...found, ...next.found]);
      end = next.end;
    }
    return found;
  }

  /** `end` is where to go on from, unless the store has no more. */
  #slice({ browsing }: AgentStore, before?: SessionPlace): { found: Match[]; end?: SessionPlace } {
    const size = this.#query.isEmpty ? PAGE_SIZE + 1 : SLICE_SIZE;
    const rows = browsing.sessions(size, before);
    return { found: firstOf(this.#matches(rows)), end: rows[size - 1] };
  }

  #rows(keys: string[]): SessionRow[] {
    return keys.flatMap((key) => {
      const store = this.gateway.stores.ofSession(key);
      const session = store.sessions.get(key);
      if (!session) return [];
      const labels = this.#query.isEmpty ? undefined : store.browsing.session(key);
      return { ...rowOf(store, session), found: labels && this.#query.peopleIn(labels) };
    });
  }
}
