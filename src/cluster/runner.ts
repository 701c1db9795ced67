import { once } from "node:events";
import type { HostPorts } from "../host/host.ts";
import type { Applied, RunClaim } from "./protocol.ts";
import type { Replica } from "./replica.ts";
import type { Restate } from "./restate.ts";

/** Does the work of the runs that Restate has given to this gateway. */
export class Runner {
  readonly #active = new Set<Promise<unknown>>();

  constructor(private readonly ports: { restate: Restate; replica: Replica } & Pick<HostPorts, "perform">) {}

  /** Resolves when the run is over. Rejects if Restate or the claim is lost first. */
  work(key: string, granted: number, isTakeover: boolean, signal: AbortSignal): Promise<void> {
    const working = this.#work(key, granted, isTakeover, signal);
    const ended: Promise<unknown> = working.catch(() => {}).then(() => this.#active.delete(ended));
    this.#active.add(ended);
    return working;
  }

  async drain(): Promise<void> {
    await Promise.all(this.#active);
  }

  async #work(key: string, granted: number, isTakeover: boolean, signal: AbortSignal): Promise<void> {
    const { restate, replica } = this.ports;
    const claim = isTakeover
      ? (await restate.call<Applied>("session", key, "takeOver", { granted })).commit?.version
      : granted;
    if (claim === undefined) return;
    await replica.reach(key, claim);
    signal.throwIfAborted();
    await this.#follow(key, { granted, claim }, signal);
  }

  /** Starts each step as the session asks for it. Events may be taken on any gateway, so it watches the replica. */
  async #follow(key: string, { granted, claim }: RunClaim, signal: AbortSignal): Promise<void> {
    const { replica, perform } = this.ports;
    const over = new AbortController();
    let begun: string | undefined;
    // Only once, and at once: by a later moment, the run may be another attempt's on this gateway.
    const end = (): void => {
      if (!over.signal.aborted) perform(key, { effects: [{ type: "endRun" }] });
      over.abort();
    };
    const look = (scope: string): void => {
      if (scope !== key || over.signal.aborted) return;
      const { run } = replica.mark(key);
      if (run?.claim !== claim) return end();
      const asked = run.work && `${run.work.type} ${run.work.step}`;
      if (run.work && asked !== begun) perform(key, { effects: [{ type: "work", work: run.work }] });
      begun = asked;
    };
    const ended = once(over.signal, "abort", { signal });
    replica.on("changed", look);
    try {
      look(key);
      await ended;
    } finally {
      replica.off("changed", look);
      end();
    }
    // An attempt that Restate has given up may still claim the run, late. If this one is the live one, it is retried.
    if (replica.mark(key).run?.granted === granted) throw new Error("Another gateway has claimed the run");
  }
}
