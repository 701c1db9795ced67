import { on } from "node:events";
import { type Address, accountKey } from "../../machines/message.ts";
import { isUnsent, type OutboxEntry, type OutboxStatus } from "../../storage/agent/outbox.ts";
import { atMost } from "../clock.ts";
import { ownerOfScope } from "../decisions/scope-keys.ts";
import { Deliveries } from "../outbound/deliveries.ts";
import type { DeliveryPorts } from "../outbound/delivery.ts";
import type { Replica } from "./replica.ts";

/** Only the sending gateway knows that a delivery is held up, so the others give a send this long. */
const QUEUED_AFTER_MS = 15_000;

/** Sends the outbox of the accounts that this gateway reads, whichever gateway wrote it. */
export class ClusterDeliveries extends Deliveries {
  readonly #accounts = new Set<string>();
  #isDraining = false;

  constructor(
    ports: DeliveryPorts,
    private readonly replica: Replica,
  ) {
    super(ports);
    replica.on("changed", (scope) => this.#tidyDrafts(scope));
  }

  override sendsTo(address: Address): boolean {
    return this.#accounts.has(accountKey(address));
  }

  adopt(account: string): void {
    this.#accounts.add(account);
    // A session's IDs grow whatever the gateways' clocks say.
    this.enqueueUnsent((address) => accountKey(address) === account, "id");
    for (const key of this.drafts.sessions()) this.#tidyDrafts(key);
  }

  abandon(account: string): void {
    this.#accounts.delete(account);
    this.close((address) => accountKey(address) === account);
  }

  /** Other gateways go on writing replies. A send that began now would be cut off, and repeated by the next reader. */
  override drain(): Promise<void> {
    this.#isDraining = true;
    return super.drain();
  }

  /** A row of the outbox has reached the replica. */
  noticed(agentId: string, entry: OutboxEntry, was?: OutboxStatus): void {
    const { id, address, status, createdAt, chunk } = entry;
    if (!this.sendsTo(address) || status === was) return;
    if (status === "withdrawn") this.withdraw(address, agentId, [id]);
    const isNew = isUnsent(entry) && (was === undefined || was === "failed");
    if (isNew && !this.#isDraining)
      this.enqueue(address, [{ agentId, id, createdAt, pauseMs: was ? 0 : (chunk.pauseMs ?? 0) }]);
  }

  protected override async settled(scope: string, _address: Address, ids: readonly number[]): Promise<void> {
    const { outbox } = this.ports.stores.ofSession(scope);
    const isSettled = (): boolean => !ids.flatMap((id) => outbox.stateOf(id) ?? []).some(isUnsent);
    const wait = async (signal: AbortSignal): Promise<void> => {
      if (isSettled()) return;
      for await (const _ of on(this.replica, "changed", { signal })) if (isSettled()) return;
    };
    await atMost(this.ports.clock, QUEUED_AFTER_MS, wait);
  }

  /** A run can end while the gateway that showed its drafts is gone. */
  #tidyDrafts(scope: string): void {
    if (ownerOfScope(scope) === null) return;
    const drafts = this.ports.stores.ofSession(scope).outbox.drafts(scope);
    if (!drafts.some(({ address }) => this.sendsTo(address))) return;
    if (!this.replica.mark(scope).run) this.drafts.releaseAbandoned(scope);
    this.drafts.sweep();
  }
}
