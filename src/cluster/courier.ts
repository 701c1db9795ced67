import { on } from "node:events";
import { type Address, accountKey } from "../../machines/message.ts";
import type { SendStatus, StoredSend } from "../../storage/agent/outbox.ts";
import type { Services } from "../agent/services.ts";
import { atMost } from "../clock.ts";
import { Courier } from "../outbound/courier.ts";
import type { Replica } from "./replica.ts";

/** Only the sending gateway knows that a lane is held up, so the others give a send this long. */
const QUEUED_AFTER_MS = 15_000;

const isSettled = ({ status }: StoredSend): boolean => status !== "pending" && status !== "sending";

/** Sends the outbox of the accounts that this gateway reads, whichever gateway wrote it. */
export class ClusterCourier extends Courier {
  readonly #accounts = new Set<string>();
  #isDraining = false;

  constructor(
    services: Services,
    private readonly replica: Replica,
  ) {
    super(services);
  }

  override carries(address: Address): boolean {
    return this.#accounts.has(accountKey(address));
  }

  adopt(account: string): void {
    this.#accounts.add(account);
    // A session's IDs grow whatever the gateways' clocks say.
    this.enqueueUnsent((address) => accountKey(address) === account, "id");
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
  noticed(agentId: string, { id, address, status, createdAt, letter }: StoredSend, was: SendStatus | undefined): void {
    if (!this.carries(address) || status === was) return;
    if (status === "withdrawn") this.withdrawn(address, agentId, [id]);
    const isNew = (status === "pending" || status === "sending") && (was === undefined || was === "failed");
    if (isNew && !this.#isDraining)
      this.enqueue(address, [{ agentId, id, createdAt, pauseMs: was ? 0 : (letter.pauseMs ?? 0) }]);
  }

  /** The gateway that writes a letter need not be the one that sends it. */
  protected override leavesAtOnce(): boolean {
    return false;
  }

  protected override async settled(agentId: string, _address: Address, ids: readonly number[]): Promise<StoredSend[]> {
    const { stores, clock } = this.services;
    const read = (): StoredSend[] => ids.map((id) => stores.agent(agentId).store.outbox.get(id));
    const wait = async (signal: AbortSignal): Promise<void> => {
      if (read().every(isSettled)) return;
      for await (const _ of on(this.replica, "changed", { signal })) if (read().every(isSettled)) return;
    };
    await atMost(clock, QUEUED_AFTER_MS, wait);
    return read();
  }
}
