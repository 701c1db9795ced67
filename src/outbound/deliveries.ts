import type { OutboxRef } from "../../machines/delivery.ts";
import { type Address, addressKey } from "../../machines/message.ts";
import type { OutboxEntry } from "../../storage/agent/outbox.ts";
import { ignoreDamage } from "../../storage/damage.ts";
import { getOrCreate } from "../config/setting.ts";
import { agentOfScope, scopeOfRow } from "../decisions/scope-keys.ts";
import { Delivery, type DeliveryPorts } from "./delivery.ts";
import { DraftKeeper } from "./draft-keeper.ts";
import { settleInterrupted } from "./outbox.ts";

export type Outcome =
  | { status: "sent"; messageId?: string }
  /** Still in the outbox, behind a channel that is down or keeps failing. */
  | { status: "queued" }
  | { status: "failed"; error: string };

/** Sends the outbox, with a delivery actor for each conversation that has something to send. */
export class Deliveries {
  readonly drafts: DraftKeeper;
  readonly #deliveries = new Map<string, Delivery>();
  /** Each is told of every change in its delivery, until it returns true. */
  readonly #watchers = new Map<string, Set<() => boolean>>();

  constructor(private readonly ports: DeliveryPorts) {
    this.drafts = new DraftKeeper(ports);
  }

  /** Whether a chunk for this address would be sent without waiting. */
  isFree(address: Address): boolean {
    return !this.#deliveries.has(addressKey(address)) && this.ports.transmitter.isOnline(address);
  }

  /** Queues what the last process left unsent in these scopes, and releases the drafts that it left showing. */
  async recover(where: (scope: string) => boolean): Promise<void> {
    const inFlight = this.#unsent(where).filter(({ status }) => status === "sending");
    const { writer } = this.ports;
    await Promise.all(
      inFlight.map((entry) =>
        writer.request(scopeOfRow(entry.agentId, entry), settleInterrupted, entry).catch(ignoreDamage),
      ),
    );
    this.#enqueueUnsent(where);
    for (const key of this.drafts.sessions()) if (where(key)) this.drafts.releaseAbandoned(key);
    this.drafts.sweep();
  }

  /** Leaves what these scopes have not begun to send to whoever takes them up. */
  release(where: (scope: string) => boolean): void {
    for (const { address, agentId, id } of this.#unsent(where))
      this.#deliveries.get(addressKey(address))?.actor.send({ type: "withdrawn", agentId, ids: [id] });
  }

  enqueue(address: Address, entries: OutboxRef[], begun?: OutboxEntry): void {
    const key = addressKey(address);
    const create = (): Delivery => new Delivery(address, this.ports, this.drafts, () => this.#changed(key));
    const delivery = getOrCreate(this.#deliveries, key, create);
    if (begun) delivery.begun = begun;
    delivery.actor.send({ type: "enqueued", parcels: entries });
  }

  withdraw(address: Address, agentId: string, ids: number[]): void {
    this.#deliveries.get(addressKey(address))?.actor.send({ type: "withdrawn", agentId, ids });
    this.drafts.sweep();
  }

  /** Resolves when a scope's committed entries have gone out, have failed, or are held up. */
  async outcome(scope: string, address: Address, ids: readonly number[]): Promise<Outcome> {
    await this.#settled(scope, address, ids);
    const entries = ids.map((id) => this.ports.stores.ofSession(scope).outbox.stateOf(id));
    const lost = entries.find((entry) => entry?.status === "failed" || entry?.status === "withdrawn");
    if (lost) return { status: "failed", error: lost.error ?? "it was withdrawn" };
    if (entries.some((entry) => entry?.status !== "sent")) return { status: "queued" };
    return { status: "sent", messageId: entries[0]?.platformId ?? undefined };
  }

  connectionChanged(channel: string, accountId: string): void {
    for (const { address, actor } of this.#deliveries.values()) {
      if (address.channel !== channel || address.accountId !== accountId) continue;
      actor.send({ type: this.ports.transmitter.isOnline(address) ? "online" : "offline" });
    }
    this.drafts.sweep();
  }

  /** By `addressKey`. */
  snapshots(): [string, Delivery["actor"]["snapshot"]][] {
    return [...this.#deliveries].map(([key, { actor }]) => [key, actor.snapshot]);
  }

  /** Resolves when no request is in flight. */
  async drain(): Promise<void> {
    const isQuiet = ({ actor }: Delivery): boolean => !actor.snapshot.matches({ outbox: "sending" });
    await Promise.all([...this.#deliveries.keys()].map((key) => this.#until(key, isQuiet)));
  }

  close(): void {
    for (const delivery of this.#deliveries.values()) delivery.close();
    this.#deliveries.clear();
  }

  async #settled(scope: string, address: Address, ids: readonly number[]): Promise<void> {
    const isOurs = ({ agentId, id }: OutboxRef): boolean => agentId === agentOfScope(scope) && ids.includes(id);
    const isOver = ({ actor: { snapshot } }: Delivery): boolean =>
      snapshot.hasTag("delayed") || !snapshot.context.parcels.some(isOurs);
    await this.#until(addressKey(address), isOver);
    // An empty decision waits behind the delivery's own, so that what is reported is also on disk.
    await this.ports.writer.request(scope, () => {}, undefined);
  }

  #enqueueUnsent(where: (scope: string) => boolean): void {
    // The clock may have been set back. That must neither reorder an agent's replies nor add to their day of attempts.
    const now = this.ports.clock.now();
    const latest = new Map<string, number>();
    const entries = this.#unsent(where).map((entry) => {
      const line = entry.agentId + addressKey(entry.address);
      const place = Math.max(entry.createdAt, latest.get(line) ?? -Infinity);
      latest.set(line, place);
      return { ...entry, place };
    });
    for (const { address, agentId, id, createdAt } of entries.sort((a, b) => a.place - b.place))
      this.enqueue(address, [{ agentId, id, createdAt: Math.min(createdAt, now), pauseMs: 0 }]);
  }

  #unsent(where: (scope: string) => boolean): (Omit<OutboxEntry, "chunk"> & { agentId: string })[] {
    return this.ports.stores
      .agents()
      .flatMap(({ outbox, agentId }) => outbox.unsent().map((entry) => ({ ...entry, agentId })))
      .filter((entry) => where(scopeOfRow(entry.agentId, entry)));
  }

  #changed(key: string): void {
    const delivery = this.#deliveries.get(key);
    // If the next reply left before the last result was on disk, a crash would repeat both chunks.
    if (delivery?.unrecorded === 0 && delivery.actor.snapshot.matches({ outbox: "empty" }))
      this.#deliveries.delete(key);
    const watchers = this.#watchers.get(key);
    for (const watcher of watchers ?? []) if (watcher()) watchers?.delete(watcher);
    if (watchers?.size === 0) this.#watchers.delete(key);
  }

  /** A delivery that is gone has nothing left to wait for. */
  #until(key: string, holds: (delivery: Delivery) => boolean): Promise<void> {
    return new Promise((resolve) => {
      const watcher = (): boolean => {
        const delivery = this.#deliveries.get(key);
        if (delivery && !holds(delivery)) return false;
        resolve();
        return true;
      };
      if (!watcher()) getOrCreate(this.#watchers, key, () => new Set()).add(watcher);
    });
  }
}
