import type { Parcel } from "../../machines/delivery.ts";
import type { Letter } from "../../machines/letter.ts";
import { type Address, addressKey } from "../../machines/message.ts";
import type { NewSend, StoredSend } from "../../storage/agent/outbox.ts";
import type { AgentStore } from "../../storage/agent/store.ts";
import type { Services } from "../agent/services.ts";
import { scopeOfRow } from "../host/scopes.ts";
import type { AgentTransaction } from "../host/stores.ts";
import { Lane } from "./lane.ts";
import { settleInterrupted } from "./sends.ts";

export type Outcome =
  | { status: "sent"; messageId?: string }
  /** Still in the outbox, behind a channel that is down or keeps failing. */
  | { status: "queued" }
  | { status: "failed"; error: string };

export type Envelope = Omit<NewSend, "letter" | "status" | "createdAt">;

export interface Posting {
  envelope: Envelope;
  letters: Letter[];
}

const anywhere = (): boolean => true;

/** Carries the outbox to the channels, with a lane for each conversation that has something to send. */
export class Courier {
  readonly #lanes = new Map<string, Lane>();
  /** Each is told of every change in its lane, until it returns true. */
  readonly #watchers = new Map<string, Set<() => boolean>>();

  constructor(protected readonly services: Services) {}

  /** Whether it is this gateway that sends there. */
  carries(_address: Address): boolean {
    return true;
  }

  /** Queues what a restart left unsent. */
  async recover(stores: readonly AgentStore[]): Promise<void> {
    const { services } = this;
    for (const { agentId, outbox } of stores) {
      const inFlight = outbox.unsent().filter(({ status }) => status === "sending");
      if (inFlight.length === 0) continue;
      await services.stores.agent(agentId).request((tx) => {
        for (const send of inFlight) settleInterrupted(services, tx, scopeOfRow(agentId, send), send.id);
      });
    }
    this.enqueueUnsent(anywhere);
  }

  /** Puts a send that was given up back in line. Returns false if there is no such send. */
  retry(tx: AgentTransaction, id: number): boolean {
    const { outbox, messages, agentId } = tx.store;
    if (!outbox.requeue(id, tx.now)) return false;
    const { address, turn } = outbox.get(id);
    if (turn !== null) messages.reopen(turn, "an operator had its reply sent again", tx.now);
    tx.afterCommit(() => this.enqueue(address, [{ agentId, id, createdAt: tx.now, pauseMs: 0 }]));
    return true;
  }

  /** Stores letters in `tx` and sends them once it has committed. Returns their IDs. */
  post(tx: AgentTransaction, envelope: Envelope, letters: Letter[]): number[] {
    if (letters.length === 0) return [];
    const { sessionKey, kind, address } = envelope;
    const { outbox, agentId } = tx.store;
    let begun: StoredSend | undefined;
    const parcels = letters.map((letter, index): Parcel => {
      const pauseMs = letter.pauseMs ?? 0;
      // A letter that will leave at once is marked now, which saves it a commit.
      const status = index === 0 && pauseMs === 0 && this.leavesAtOnce(address) ? "sending" : "pending";
      const send = { ...envelope, letter, status, createdAt: tx.now } as const;
      const id = outbox.add(send);
      if (status === "sending") begun = { ...send, id, uncertain: false, platformId: null, error: null };
      return { agentId, id, createdAt: tx.now, pauseMs };
    });
    this.#laneFor(address);
    tx.onRollback(() => this.#changed(addressKey(address)));
    tx.afterCommit(() => {
      this.enqueue(address, parcels, begun);
      this.services.feed.emit("posted", { sessionKey, kind, address, letters });
    });
    return parcels.map(({ id }) => id);
  }

  /** Calls off what a turn has not begun to send to its source. */
  withdraw(tx: AgentTransaction, address: Address, turn: number): void {
    const ids = tx.store.outbox.withdraw(turn, tx.now);
    if (ids.length > 0) tx.afterCommit(() => this.withdrawn(address, tx.store.agentId, ids));
  }

  /** Resolves when committed sends have gone out, have failed, or are held up. */
  async outcome(agentId: string, address: Address, ids: readonly number[]): Promise<Outcome> {
    const sends = await this.settled(agentId, address, ids);
    const lost = sends.find(({ status }) => status === "failed" || status === "withdrawn");
    if (lost) return { status: "failed", error: lost.error ?? "it was withdrawn" };
    if (sends.some(({ status }) => status !== "sent")) return { status: "queued" };
    return { status: "sent", messageId: sends[0]?.platformId ?? undefined };
  }

  connectionChanged(channel: string, accountId: string): void {
    for (const { address, actor } of this.#lanes.values()) {
      if (address.channel !== channel || address.accountId !== accountId) continue;
      actor.send({ type: this.services.transmitter.isOnline(address) ? "online" : "offline" });
    }
  }

  /** Each lane's, by `addressKey`. */
  snapshots(): [string, Lane["actor"]["snapshot"]][] {
    return [...this.#lanes].map(([key, { actor }]) => [key, actor.snapshot]);
  }

  /** Resolves when no lane has a request in flight. */
  async drain(): Promise<void> {
    const isQuiet = (lane: Lane): boolean => !lane.actor.snapshot.matches({ outbox: "sending" });
    await Promise.all([...this.#lanes.keys()].map((key) => this.#until(key, isQuiet)));
  }

  close(where: (address: Address) => boolean = anywhere): void {
    for (const [key, lane] of this.#lanes) {
      if (!where(lane.address)) continue;
      lane.close();
      this.#lanes.delete(key);
    }
  }

  protected leavesAtOnce(address: Address): boolean {
    return !this.#lanes.has(addressKey(address)) && this.services.transmitter.isOnline(address);
  }

  protected async settled(agentId: string, address: Address, ids: readonly number[]): Promise<StoredSend[]> {
    await this.#until(addressKey(address), (lane) => {
      const { snapshot } = lane.actor;
      const isOurs = (parcel: Parcel): boolean => parcel.agentId === agentId && ids.includes(parcel.id);
      return snapshot.hasTag("delayed") || !snapshot.context.parcels.some(isOurs);
    });
    // Read behind the lane's own writes, so that what is reported is also on disk.
    return this.services.stores.agent(agentId).request((tx) => ids.map((id) => tx.store.outbox.get(id)));
  }

  protected withdrawn(address: Address, agentId: string, ids: number[]): void {
    this.#lanes.get(addressKey(address))?.actor.send({ type: "withdrawn", agentId, ids });
  }

  protected enqueueUnsent(where: (address: Address) => boolean, order: "createdAt" | "id" = "createdAt"): void {
    const unsent = this.services.stores
      .agents()
      .flatMap(({ store }) => store.outbox.unsent().map((send) => ({ ...send, agentId: store.agentId })));
    for (const { address, agentId, id, createdAt } of unsent.sort((a, b) => a[order] - b[order]))
      if (where(address)) this.enqueue(address, [{ agentId, id, createdAt, pauseMs: 0 }]);
  }

  protected enqueue(address: Address, parcels: Parcel[], begun?: StoredSend): void {
    const lane = this.#laneFor(address);
    if (begun) lane.begun = begun;
    lane.actor.send({ type: "enqueued", parcels });
    if (this.services.transmitter.isOnline(address)) lane.actor.send({ type: "online" });
  }

  #laneFor(address: Address): Lane {
    const key = addressKey(address);
    const lane = this.#lanes.get(key) ?? new Lane(address, this.services, () => this.#changed(key));
    this.#lanes.set(key, lane);
    return lane;
  }

  #changed(key: string): void {
    if (this.#lanes.get(key)?.actor.snapshot.matches({ outbox: "empty" })) this.#lanes.delete(key);
    const watchers = this.#watchers.get(key);
    for (const watcher of watchers ?? []) if (watcher()) watchers?.delete(watcher);
    if (watchers?.size === 0) this.#watchers.delete(key);
  }

  /** A lane that is gone has nothing left to wait for. */
  #until(key: string, holds: (lane: Lane) => boolean): Promise<void> {
    return new Promise((resolve) => {
      const watcher = (): boolean => {
        const lane = this.#lanes.get(key);
        if (lane && !holds(lane)) return false;
        resolve();
        return true;
      };
      if (!watcher()) this.#watchers.set(key, (this.#watchers.get(key) ?? new Set()).add(watcher));
    });
  }
}
