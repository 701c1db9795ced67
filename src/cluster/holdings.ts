import { Holding, type HoldingPorts } from "./holding.ts";
import type { Share } from "./protocol.ts";
import { isNumbered } from "./roster.ts";

/** A partition that is one too many is handed over between its runs, or after this long in the middle of them. */
const LONGEST_WAIT_MS = 30_000;

/** The partitions that this gateway holds. It takes what the hub gives it, and hands over what it should not have. */
export class Holdings {
  /** Unset while it is no member. */
  share: Share | undefined;
  lastEpoch = 0;
  readonly #held = new Map<string, Holding>();
  #overQuotaSince: number | undefined;

  constructor(private readonly ports: HoldingPorts & { handedOver(epoch: number): void }) {}

  of(scope: string): Holding | undefined {
    return this.#held.get(this.ports.replica.partitionOf(scope));
  }

  take(share: Share | undefined): void {
    this.share = share;
    if (!share) return this.#held.forEach((holding) => this.#drop(holding));
    this.ports.ids.gateway = share.number;
    this.ports.engine.resize(share.slots);
    // A share may still list a partition that has just been handed over.
    for (const [partition, epoch] of Object.entries(share.epochs))
      if (epoch > this.lastEpoch) this.#held.set(partition, new Holding(partition, epoch, this.ports));
    this.lastEpoch = Math.max(this.lastEpoch, ...Object.values(share.epochs));
  }

  /** Hands over the accounts that are not among these, and the numbered partitions beyond the quota. */
  balance(accounts: readonly string[]): void {
    const { engine, clock } = this.ports;
    const kept = [...this.#held.values()].filter(({ leaving }) => !leaving);
    const numbered = kept.filter(({ partition }) => isNumbered(partition));
    const surplus = numbered.length - (this.share?.quota ?? 0);
    this.#overQuotaSince = surplus > 0 ? (this.#overQuotaSince ?? clock.now()) : undefined;
    const isOverdue = clock.now() - (this.#overQuotaSince ?? Infinity) > LONGEST_WAIT_MS;
    const mayGo = (held: Holding): boolean =>
      isOverdue || (!engine.router.context.running.some(held.has) && held.isSettled);
    const unwanted = kept.filter(({ partition }) => !isNumbered(partition) && !accounts.includes(partition));
    for (const holding of [...unwanted, ...(surplus > 0 ? numbered.filter(mayGo).slice(0, surplus) : [])])
      void this.#handOver(holding).then(() => this.ports.handedOver(holding.epoch));
  }

  /** An account goes last, as it may be sending for the other partitions. */
  async handOverAll(): Promise<void> {
    for (const numbered of [true, false]) {
      const held = [...this.#held.values()].filter(({ partition }) => isNumbered(partition) === numbered);
      await Promise.all(held.map((holding) => this.#handOver(holding)));
    }
  }

  /** One that fails is left as a death would leave it. */
  #handOver(holding: Holding): Promise<void> {
    const drop = (): void => this.#drop(holding);
    return (holding.leaving ??= holding.handOver().then(drop, drop));
  }

  #drop(holding: Holding): void {
    if (this.#held.get(holding.partition) === holding) this.#held.delete(holding.partition);
    holding.drop();
  }
}
