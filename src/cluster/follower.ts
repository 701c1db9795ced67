import { type Clock, sleep } from "../clock.ts";
import { messageOf } from "../errors.ts";
import type { Log } from "../log.ts";
import { HUB_KEY, type LogPage, type RouterData } from "./protocol.ts";
import type { Replica } from "./replica.ts";
import type { Restate } from "./restate.ts";

const RETRY_MS = 1000;
const SCOPES_AT_ONCE = 16;

export interface FollowerPorts {
  restate: Restate;
  replica: Replica;
  clock: Clock;
  log: Log;
  signal: AbortSignal;
  routerChanged(router: RouterData): void;
}

/** Reads the hub's log into the replica, so that this gateway learns what the others have done. */
export class Follower {
  constructor(private readonly ports: FollowerPorts) {}

  /** Resolves once the replica has all that the hub had heard of when it was called. */
  async catchUp(): Promise<void> {
    const end = await this.#readPage();
    while (this.ports.replica.position < end) await this.#readPage();
  }

  /** Goes on until the gateway stops. */
  async follow(gateway: number): Promise<void> {
    const { clock, log, signal } = this.ports;
    while (!signal.aborted) {
      await this.#readPage(gateway).catch(async (error: unknown) => {
        if (!signal.aborted) log.error(`could not follow the cluster: ${messageOf(error)}`);
        await sleep(clock, RETRY_MS, signal).catch(() => {});
      });
    }
  }

  /** Given the gateway's number, it waits a while for news. Returns where the log ends. */
  async #readPage(waiter?: number): Promise<number> {
    const { restate, replica } = this.ports;
    const after = replica.position;
    const { end, commits, router } = await restate.read<LogPage>("hub", HUB_KEY, "read", { after, waiter });
    if (!commits) await this.#copyEverything();
    for (const commit of commits ?? [])
      await ("rows" in commit ? replica.take(commit) : replica.reach(commit.scope, commit.version));
    const reached = commits ? after + commits.length : end;
    if (reached > replica.position) replica.position = reached;
    this.ports.routerChanged(router);
    return end;
  }

  /** For a gateway that is new, or was away for longer than the log reaches back. */
  async #copyEverything(): Promise<void> {
    const { restate, replica, log } = this.ports;
    for (let done = 0; ;) {
      const page = await restate.read<{ scopes: string[]; total: number }>("hub", HUB_KEY, "scopes", { after: done });
      if (page.scopes.length === 0) return;
      await forEachScope(page.scopes, (scope) => replica.refresh(scope));
      done += page.scopes.length;
      log.info(`copied ${done} of ${page.total} sessions from the cluster`);
    }
  }
}

/** Works through the scopes several at a time. */
export async function forEachScope(scopes: string[], work: (scope: string) => Promise<unknown>): Promise<void> {
  const waiting = scopes.values();
  const worker = async (): Promise<void> => {
    for (const scope of waiting) await work(scope);
  };
  await Promise.all(Array.from({ length: SCOPES_AT_ONCE }, worker));
}
