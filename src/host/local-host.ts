import type { Environment } from "../../channels/contract.ts";
import { checkIsOwnData } from "../../storage/moving.ts";
import { markRunning, markStopped } from "../../storage/running-mark.ts";
import type { Account } from "../config/accounts.ts";
import type { Reader } from "../decisions/decision.ts";
import { slotsFor } from "../rules/queue.ts";
import { Engine } from "./engine.ts";
import type { Host, HostPorts } from "./host.ts";

const everything = (): boolean => true;

/** The default host: this process holds every scope, in SQLite files that only it writes. */
export class LocalHost extends Engine implements Host {
  readonly reader: Reader = {
    read: (_scopes, read) => read(),
    follow(_scope, changed) {
      changed?.();
      return () => {};
    },
  };
  readonly takesImports = true;
  /** A command that only changes the stores must leave the mark of a gateway that died. */
  #hasStarted = false;
  readonly #heldSince = this.ports.clock.now();

  constructor(ports: HostPorts) {
    checkIsOwnData(ports.stores.stateDir, ports.stores.shared.db);
    super(ports);
  }

  holds(): boolean {
    return true;
  }

  heldSince(): number {
    return this.#heldSince;
  }

  shardOf(): number {
    return 0;
  }

  protected decideFor<T>(_key: string, decide: () => T): T {
    return decide();
  }

  protected whenStored(_key: string, stored: () => void): void {
    stored();
  }

  /** Every session that a restart left unfinished is resumed before any run slot is granted. */
  async start(): Promise<void> {
    const afterDeath = markRunning(this.ports.stores.stateDir);
    this.#hasStarted = true;
    await this.takeUp(everything, afterDeath);
    this.tellRouter({ type: "recovered" });
  }

  connect(accounts: readonly Account[], env: Environment): void {
    this.resize(slotsFor(this.ports.config()));
    this.ports.connections.update(accounts, env);
  }

  override close(): void {
    super.close();
    if (this.#hasStarted) markStopped(this.ports.stores.stateDir);
  }
}
