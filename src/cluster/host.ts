import { setMaxListeners } from "node:events";
import { initialTransition } from "xstate";
import type { Environment } from "../../channels/contract.ts";
import { accountKey } from "../../machines/message.ts";
import { routerMachine } from "../../machines/router.ts";
import { readMembership, saveMembership } from "../../storage/replica/membership.ts";
import { atMost } from "../clock.ts";
import type { Account } from "../config/accounts.ts";
import type { Config } from "../config/schema.ts";
import { messageOf } from "../errors.ts";
import {
  type Host,
  type HostFactory,
  type HostPorts,
  logStorageFaults,
  RUN_GRACE_MS,
  SEND_GRACE_MS,
} from "../host/host.ts";
import type { RouterSnapshot } from "../host/router.ts";
import { Announcer } from "./announcer.ts";
import { ClusterDeliveries } from "./deliveries.ts";
import { type Endpoint, serveEndpoint, WARN_AGAIN_MS } from "./endpoint.ts";
import { Follower } from "./follower.ts";
import { checkMayJoin, introduce } from "./join.ts";
import { readerObject, runObject } from "./objects/duties.ts";
import { hubObject } from "./objects/hub.ts";
import { sessionObject } from "./objects/session.ts";
import type { RouterData } from "./protocol.ts";
import { Readers } from "./readers.ts";
import { Rehearsal } from "./rehearsal.ts";
import { Replica } from "./replica.ts";
import { clusterSettings, type ClusterSettings, Restate } from "./restate.ts";
import { RowIds } from "./row-ids.ts";
import { Runner } from "./runner.ts";
import { ClusterWriter } from "./writer.ts";

/** The host that runs the statecharts on Restate. This gateway is one of any number that serve its virtual objects. */
export class ClusterHost implements Host {
  readonly writer: ClusterWriter;
  /** The hub's, as last seen. */
  router: RouterSnapshot = initialTransition(routerMachine, { slots: 0 })[0];
  readonly deliveries: ClusterDeliveries;
  readonly replica: Replica;
  readonly #closed = new AbortController();
  readonly #restate: Restate;
  readonly #follower: Follower;
  readonly #runner: Runner;
  readonly #readers: Readers;
  #rehearsal: Rehearsal | undefined;
  #endpoint: Endpoint | undefined;
  #takesDuties = false;
  #warnedAt = 0;

  constructor(
    private readonly settings: ClusterSettings,
    private readonly ports: HostPorts,
  ) {
    const { stores, connections, perform, clock, log } = ports;
    const { signal } = this.#closed;
    setMaxListeners(0, signal);
    logStorageFaults(ports);
    const restate = (this.#restate = new Restate(settings, { clock, log, signal }));
    const replica = (this.replica = new Replica(stores, restate));
    const routerChanged = (router: RouterData): void => this.#routerChanged(router);
    const follower = (this.#follower = new Follower({ restate, replica, clock, log, signal, routerChanged }));
    const writer = (this.writer = new ClusterWriter({ restate, replica, clock, log, signal }));
    const deliveries = (this.deliveries = new ClusterDeliveries({ ...ports, writer }, replica));
    this.#runner = new Runner({ restate, replica, perform });
    this.#readers = new Readers({ connections, clock, log, restate, replica, follower, deliveries });
    connections.share();
  }

  get isFailing(): boolean {
    return this.writer.isFailing;
  }

  /** Opens the port and meets the cluster, but changes nothing in the state directory. */
  async introduce(): ReturnType<typeof introduce> {
    const endpoint = (this.#endpoint = await serveEndpoint(this.settings, this.#objects(), this.ports));
    this.#closed.signal.addEventListener("abort", () => endpoint.close());
    return introduce(this.#restate, this.ports.stores.stateDir, this.replica.position);
  }

  /** From now on it makes decisions, though it takes no run and reads no account. Returns its number. */
  async join(): Promise<number> {
    // A gateway that cannot keep its copy would take duties that the others can do.
    for (const { db } of [this.ports.stores.shared, ...this.ports.stores.agents()])
      if (db.cannotOpen) throw db.cannotOpen;
    const { clusterId, gateway } = await this.introduce();
    if (!readMembership(this.ports.stores.stateDir)) saveMembership(this.ports.stores.stateDir, { clusterId });
    const othersWait = (): boolean => this.router.context.waiting.length > 0;
    this.#rehearsal = new Rehearsal(this.ports, this.replica, new RowIds(gateway, this.ports.clock), othersWait);
    return gateway;
  }

  async start(): Promise<void> {
    const gateway = await this.join();
    await this.#follower.catchUp();
    const announcer = new Announcer(this.ports, this.deliveries);
    // First, because a run's display must hear that the outbox has its drafts before the runner ends the run.
    this.replica.prependListener("changed", (scope, differences) => announcer.announce(scope, differences));
    announcer.announceSuspended();
    this.writer.open();
    void this.#follower.follow(gateway);
    this.ports.log.info(`joined the cluster as gateway ${gateway}`);
  }

  connect(accounts: readonly Account[], env: Environment): void {
    this.ports.connections.update(accounts, env);
    if (this.#closed.signal.aborted) return;
    this.#takesDuties = true;
    this.#readers.want(accounts.map(({ channel, id }) => accountKey({ channel, accountId: id })));
  }

  async drain(): Promise<void> {
    const { clock } = this.ports;
    this.#takesDuties = false;
    await atMost(clock, RUN_GRACE_MS, () => this.#runner.drain());
    await atMost(clock, SEND_GRACE_MS, async () => {
      await this.deliveries.drain();
      this.deliveries.close();
      await this.writer.flush();
    });
  }

  close(): void {
    this.#takesDuties = false;
    this.#closed.abort(new Error("The gateway is stopping"));
    // What waits for the start is now turned away.
    this.writer.open();
    this.#readers.stop();
    this.deliveries.close();
    this.ports.stores.close();
  }

  #objects(): Parameters<typeof serveEndpoint>[1] {
    const { names } = this.#restate;
    const { log } = this.ports;
    const checkWilling = (): void => {
      if (!this.#takesDuties) this.#passOn(new Error("This gateway is starting or stopping"));
    };
    return [
      sessionObject({
        names,
        rehearse: (...asked) => this.#rehearse(...asked),
        // The hub's log would bring it too, a little later.
        committed: (commit) =>
          void this.replica.take(commit).catch((error: unknown) => log.debug(`a commit is late: ${messageOf(error)}`)),
      }),
      hubObject(names),
      runObject(names.run, { checkWilling, work: (...duty) => this.#runner.work(...duty) }),
      readerObject(names.reader, { checkWilling, hold: (...duty) => this.#readers.hold(...duty) }),
    ];
  }

  async #rehearse(...asked: Parameters<Rehearsal["of"]>): ReturnType<Rehearsal["of"]> {
    const { clock, log } = this.ports;
    if (!this.#rehearsal) this.#passOn(new Error("This gateway has not joined yet"));
    return this.#rehearsal.of(...asked).catch((error: unknown) => {
      if (!this.#closed.signal.aborted && clock.now() >= this.#warnedAt + WARN_AGAIN_MS) {
        this.#warnedAt = clock.now();
        log.warn({ session: asked[0] }, `left an event to another gateway: ${messageOf(error)}`);
      }
      this.#passOn(error);
    });
  }

  /** Fails an invocation so that Restate's retry can reach another gateway. */
  #passOn(error: unknown): never {
    this.#endpoint?.shed();
    throw error;
  }

  #routerChanged(router: RouterData): void {
    const { feed, clock } = this.ports;
    const before = this.router;
    const after = (this.router = routerMachine.resolveState(router));
    if (!feed.isWatched || JSON.stringify(before.context) === JSON.stringify(after.context)) return;
    feed.emit("transition", { actorId: "router", before, event: { type: "session.changed", at: clock.now() }, after });
  }
}

export function clusterHost({ config, stateDir }: { config: Config; stateDir: string }): HostFactory {
  const settings = clusterSettings(config);
  checkMayJoin(stateDir);
  return (ports) => new ClusterHost(settings, ports);
}
