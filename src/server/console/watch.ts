import type { Cancel, Clock } from "../../clock.ts";

/** However busy the gateway is, a view is read at most this often. */
const SPACING_MS = 100;
/** Some changes are announced nowhere, such as a pairing request that expires. */
const RECHECK_MS = 2000;

/** Something that a console can keep on its screen. */
export interface View<Data extends object> {
  /** Calls `changed` whenever the data may differ, until it is cancelled. */
  subscribe(changed: () => void): Cancel;
  read(signal: AbortSignal): Data | Promise<Data>;
}

export interface WatchPorts {
  clock: Clock;
  send(update: { data: object } | { problem: string }): void;
  describe(error: unknown): string;
}

/** Sends a view at once, and again whenever it differs. Changes that come close together share one read. */
export class Watch {
  readonly #stopped = new AbortController();
  readonly #unsubscribe: Cancel;
  #cancelTimer: Cancel | undefined;
  #isStale = false;
  /** When the last read ended. Unset while one is under way. */
  #readAt: number | undefined;
  #sent = "";

  constructor(
    private readonly view: View<object>,
    private readonly ports: WatchPorts,
  ) {
    this.#unsubscribe = view.subscribe(() => this.changed());
    void this.#read();
  }

  /** Never reads on the spot: a change may be announced in the middle of a transaction. */
  changed(): void {
    if (this.#isStale) return;
    this.#isStale = true;
    this.#schedule();
  }

  stop(): void {
    this.#stopped.abort();
    this.#unsubscribe();
    this.#cancelTimer?.();
  }

  #schedule(): void {
    if (this.#readAt === undefined) return;
    this.#cancelTimer?.();
    const due = this.#readAt + (this.#isStale ? SPACING_MS : RECHECK_MS);
    this.#cancelTimer = this.ports.clock.at(due, () => void this.#read());
  }

  async #read(): Promise<void> {
    const { signal } = this.#stopped;
    this.#isStale = false;
    this.#readAt = undefined;
    let update: Parameters<WatchPorts["send"]>[0];
    try {
      update = { data: await this.view.read(signal) };
    } catch (error) {
      update = { problem: signal.aborted ? "" : this.ports.describe(error) };
    }
    if (signal.aborted) return;
    const json = JSON.stringify(update);
    if (json !== this.#sent) this.ports.send(update);
    this.#sent = json;
    this.#readAt = this.ports.clock.now();
    this.#schedule();
  }
}
