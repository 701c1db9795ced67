import { createAtom } from "@xstate/store";
import { isFinal } from "../../../machines/fate.ts";
import { call } from "../live.ts";
import type { MessagePage, MessageRow, SessionView } from "../protocol.ts";

/** How many of the newest messages are held at first, and how many more each time that earlier ones are asked for. */
const HELD_AT_ONCE = 500;

export type Rows = ReadonlyMap<number, MessageRow>;

interface LogState {
  rows: Rows;
  /** When the oldest message in an unbroken line came, if there is no room for those before it. Otherwise 0. */
  fullSince: number;
}

const isPending = ({ timeline }: MessageRow): boolean => !isFinal(timeline.at(-1)?.fate ?? "received");

/** The lowest ID that a page accounts for. */
const startOf = ({ messages, more }: MessagePage): number => (more ? (messages.at(-1)?.id ?? 0) : 0);

/** A session's messages. The view has only the newest, so this keeps those that leave it and fetches what else is shown. */
export class MessageLog {
  readonly state = createAtom<LogState>({ rows: new Map(), fullSince: 0 });
  readonly #rows = new Map<number, MessageRow>();
  /** By who shows them. */
  readonly #needed = new Map<string, number[]>();
  /** Needed, but past their retention. */
  readonly #gone = new Set<number>();
  #view: SessionView | undefined;
  /** Every message from this ID on is held. */
  #from = Infinity;
  #neededSince = Infinity;
  #room = HELD_AT_ONCE;
  #isFetching = false;
  #isClosed = false;
  /** Pending ones that were fetched since the view last changed. The two may disagree for a moment. */
  readonly #fresh = new Set<number>();

  take(view: SessionView): void {
    const start = startOf(view);
    const joinsOn = start <= (this.#view?.messages[0]?.id ?? 0);
    this.#from = joinsOn ? Math.min(this.#from, start) : start;
    this.#view = view;
    this.#fresh.clear();
    this.#add(view.messages);
    void this.#fetchMissing();
  }

  /** Has these messages fetched, and with `since` all that came from that time on. */
  need(user: string, ids: number[], since = this.#neededSince): void {
    this.#needed.set(user, ids);
    this.#neededSince = since;
    void this.#fetchMissing();
  }

  holdMore(): void {
    this.#room += HELD_AT_ONCE;
    void this.#fetchMissing();
  }

  close(): void {
    this.#isClosed = true;
  }

  /** The newest first. */
  #line(): MessageRow[] {
    return [...this.#rows.values()].filter(({ id }) => id >= this.#from).sort((a, b) => b.id - a.id);
  }

  #add(messages: MessageRow[]): void {
    for (const row of messages) {
      // A page may be overtaken by the view.
      if (row.timeline.length >= (this.#rows.get(row.id)?.timeline.length ?? 0)) this.#rows.set(row.id, row);
    }
    const line = this.#line();
    const last = line[this.#room - 1];
    if (last && line.length > this.#room) this.#from = last.id;
    if (last) {
      const needed = new Set([...this.#needed.values()].flat());
      for (const id of this.#rows.keys()) if (id < this.#from && !needed.has(id)) this.#rows.delete(id);
    }
    this.state.set({ rows: new Map(this.#rows), fullSince: last && this.#from > 0 ? last.receivedAt : 0 });
  }

  /** The ID before which the next page is to be fetched, if any is missing or out of date. */
  #nextGap(view: SessionView): number | undefined {
    const line = this.#line();
    const reachesBack = this.#from === 0 || (line.at(-1)?.receivedAt ?? 0) < this.#neededSince;
    if (!reachesBack && line.length < this.#room) return this.#from;
    const stillPending = new Set(view.earlierPending);
    const settled = [...this.#rows.values()].filter((row) => isPending(row) && !stillPending.has(row.id));
    const missing = [...this.#needed.values()].flat().filter((id) => id < this.#from && !this.#rows.has(id));
    const ids = [...settled.map(({ id }) => id), ...missing].filter(
      (id) => id < startOf(view) && !this.#gone.has(id) && !this.#fresh.has(id),
    );
    return ids.length > 0 ? Math.max(...ids) + 1 : undefined;
  }

  async #fetchMissing(): Promise<void> {
    const view = this.#view;
    const before = view && !this.#isFetching && !this.#isClosed ? this.#nextGap(view) : undefined;
    if (!view || before === undefined) return;
    this.#isFetching = true;
    const page = await call("console.messages", { sessionKey: view.sessionKey, before }).catch(() => undefined);
    this.#isFetching = false;
    // The view comes again after a reconnect, and with it another try.
    if (!page) return;
    if (before >= this.#from) this.#from = Math.min(this.#from, startOf(page));
    const found = new Set(page.messages.map(({ id }) => id));
    const asked = [...this.#rows.keys(), ...[...this.#needed.values()].flat()];
    for (const id of asked) if (id >= startOf(page) && id < before && !found.has(id)) this.#gone.add(id);
    if (view === this.#view) for (const { id } of page.messages.filter(isPending)) this.#fresh.add(id);
    this.#add(page.messages);
    await this.#fetchMissing();
  }
}
