import { backoffMs } from "../../machines/backoff.ts";
import type { Chunk } from "../../machines/chunk.ts";
import { type Address, addressKey } from "../../machines/message.ts";
import type { DraftEntry } from "../../storage/agent/outbox.ts";
import { isDamage } from "../../storage/database.ts";
import type { Cancel, Clock } from "../clock.ts";
import { asChannelError } from "../connections/connection.ts";
import type { Writer } from "../decisions/decision.ts";
import { scopeOfRow } from "../decisions/scope-keys.ts";
import type { Stores } from "../decisions/stores.ts";
import type { Log } from "../log.ts";
import { type DraftRefs, forgetDrafts, recordDrafts, releaseDrafts } from "./draft-records.ts";
import type { Transmitter } from "./transmit.ts";

const ATTEMPTS = 10;
const FIRST_BACKOFF_MS = 1000;
const LONGEST_BACKOFF_MS = 60_000;

export interface DraftPorts {
  stores: Stores;
  writer: Writer;
  holds: (scope: string) => boolean;
  transmitter: Pick<Transmitter, "isOnline" | "delete">;
  clock: Clock;
  log: Log;
}

/** Records the drafts that runs show, and deletes those that are stale. No reply waits for a deletion. */
export class DraftKeeper {
  /** The drafts that are being deleted, each with what ends its wait for another attempt. */
  readonly #deleting = new Map<string, Cancel | undefined>();
  readonly #work = new Set<Promise<void>>();
  #isClosed = false;

  constructor(private readonly ports: DraftPorts) {}

  record(key: string, drafts: DraftRefs): void {
    if (!this.#isClosed) this.ports.writer.submit(key, recordDrafts, drafts);
  }

  release(key: string, drafts: DraftRefs): void {
    if (this.#isClosed || drafts.messageIds.length === 0) return;
    const released = new Promise<void>((resolve) =>
      this.ports.writer.submit(key, releaseDrafts, drafts, resolve, resolve),
    );
    this.waitFor(released.then(() => this.sweep()));
  }

  /** Releases what a session still shows. Call it only when no run can be editing that. */
  releaseAbandoned(key: string): void {
    for (const { status, address, platformId } of this.ports.stores.ofSession(key).outbox.drafts(key))
      if (status === "shown") this.release(key, { address, messageIds: [platformId] });
  }

  /** The chunk as it may be sent. One that was given up and is sent again must not edit a draft that is being deleted. */
  withoutStale(key: string, address: Address, chunk: Chunk): Chunk {
    if (chunk.replaces === undefined) return chunk;
    const isStale = this.ports.stores
      .ofSession(key)
      .outbox.drafts(key)
      .some((draft) => draft.platformId === chunk.replaces && addressKey(draft.address) === addressKey(address));
    return isStale ? { ...chunk, replaces: undefined } : chunk;
  }

  /** The sessions that have drafts. */
  sessions(): Set<string> {
    return new Set(this.#all().map(([key]) => key));
  }

  /** Begins to delete each stale draft that can be reached. */
  sweep(): void {
    if (this.#isClosed) return;
    for (const [key, draft] of this.#all())
      if (draft.status === "stale" && !this.#deleting.has(nameOf(key, draft)))
        this.waitFor(this.#delete(key, draft, 1));
  }

  /** Makes `drain` wait for work that may yet release a draft. */
  waitFor(work: Promise<void>): void {
    const ended: Promise<void> = work
      .catch((error: unknown) => this.ports.log.error({ err: error }, "could not tidy a preview away"))
      .finally(() => this.#work.delete(ended));
    this.#work.add(ended);
  }

  /** Resolves when each draft that was released is deleted, or is left for a later attempt. */
  async drain(): Promise<void> {
    while (this.#work.size > 0 && !this.#isClosed) await Promise.all(this.#work);
  }

  close(): void {
    this.#isClosed = true;
    for (const cancel of this.#deleting.values()) cancel?.();
  }

  /** A database that cannot be read must not keep a channel from connecting. */
  #all(): [key: string, draft: DraftEntry][] {
    return this.ports.stores.agents().flatMap(({ agentId, outbox }) => {
      try {
        return outbox.drafts().map((draft): [string, DraftEntry] => [scopeOfRow(agentId, draft), draft]);
      } catch (error) {
        // Damage is reported once, where it is found.
        if (!isDamage(error))
          this.ports.log.error({ err: error, agent: agentId }, "could not read which previews are showing");
        return [];
      }
    });
  }

  async #delete(key: string, draft: DraftEntry, attempt: number): Promise<void> {
    const { transmitter, writer, clock, log } = this.ports;
    const { id, address, platformId } = draft;
    const name = nameOf(key, draft);
    // There is another sweep when the channel is back.
    if (!this.ports.holds(key) || !transmitter.isOnline(address)) return void this.#deleting.delete(name);
    this.#deleting.set(name, undefined);
    const error = await transmitter.delete(address, platformId).then(() => undefined, asChannelError);
    if (this.#isClosed) return;
    if (error?.failure === "transient" && attempt < ATTEMPTS) {
      const waitMs = error.retryAfterMs ?? backoffMs(attempt, FIRST_BACKOFF_MS, LONGEST_BACKOFF_MS, clock.random());
      const again = (): void => this.waitFor(this.#delete(key, draft, attempt + 1));
      return void this.#deleting.set(name, clock.at(clock.now() + waitMs, again));
    }
    if (error) log.warn({ channel: address.channel, session: key }, `could not delete a preview: ${error.message}`);
    await new Promise<void>((resolve) => writer.submit(key, forgetDrafts, { ids: [id] }, resolve, resolve));
    this.#deleting.delete(name);
  }
}

const nameOf = (key: string, { id }: DraftEntry): string => `${key} ${id}`;
