import { setMaxListeners } from "node:events";
import type { Environment } from "../../channels/contract.ts";
import { accountKey } from "../../machines/message.ts";
import { routerMachine } from "../../machines/router.ts";
import { readMembership, saveMembership } from "../../storage/replica/membership.ts";
import { atMost } from "../clock.ts";
import type { Account } from "../config/accounts.ts";
import type { Config } from "../config/schema.ts";
import { messageOf } from "../errors.ts";
import { type Host, type HostFactory, RUN_GRACE_MS, SEND_GRACE_MS, type Stages } from "../host/host.ts";
import { Announcer } from "./announcer.ts";
import { ClusterCourier } from "./courier.ts";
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
import { Restate } from "./restate.ts";
import { RowIds } from "./row-ids.ts";
import { Runner } from "./runner.ts";
import { ClusterSessions } from "./sessions.ts";
import { type ClusterSettings, clusterSettings } from "./settings.ts";
import { ClusterWriter } from "./writer.ts";

/** The host that runs the statecharts on Restate. This gateway is one of any number that serve its virtual objects. */
export class ClusterHost implements Host {
  readonly writer: ClusterWriter;
  readonly sessions: ClusterSessions;
  readonly courier: ClusterCourier;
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
    private readonly stages: Stages,
  ) {
    const { services, runs } = stages;
    const { clock, log } = services;
    const { signal } = this.#closed;
    setMaxListeners(0, signal);
    const restate = (this.#restate = new Restate(settings, { clock, log, signal }));
    const replica = (this.replica = new Replica(services.stores, restate));
    const courier = (this.courier = new ClusterCourier(services, replica));
    const routerChanged = (router: RouterData): void => this.#routerChanged(router);
    const follower = (this.#follower = new Follower({ restate, replica, clock, log, signal, routerChanged }));
    this.writer = new ClusterWriter({ restate, replica, clock, log, signal });
    this.sessions = new ClusterSessions(services, runs);
    this.#runner = new Runner({ restate, replica, runs });
    this.#readers = new Readers({ services, restate, replica, follower, courier });
    services.connections.share();
  }

  /** Opens the port and meets the cluster, but changes nothing in the state directory. */
  async introduce(): ReturnType<typeof introduce> {
    const { services } = this.stages;
    const endpoint = (this.#endpoint = await serveEndpoint(this.settings, this.#objects(), services));
    this.#closed.signal.addEventListener("abort", () => endpoint.close());
    return introduce(this.#restate, services.stateDir, this.replica.position);
  }

  /** From now on it runs transactions, though it takes no run and reads no account. Returns its number. */
  async join(): Promise<number> {
    const { services } = this.stages;
    const { clusterId, gateway } = await this.introduce();
    if (!readMembership(services.stateDir)) saveMembership(services.stateDir, { clusterId });
    this.#rehearsal = new Rehearsal(services, this.sessions, this.replica, new RowIds(gateway, services.clock));
    return gateway;
  }

  async start(): Promise<void> {
    const { services, relay } = this.stages;
    const gateway = await this.join();
    await this.#follower.catchUp();
    const announcer = new Announcer(services, this.courier, relay);
    this.replica.prependListener("changed", (scope, differences) => announcer.announce(scope, differences));
    this.writer.open();
    relay.recover(services.stores.agents().map(({ store }) => store));
    void this.#follower.follow(gateway);
    services.log.info(`joined the cluster as gateway ${gateway}`);
  }

  connect(accounts: readonly Account[], env: Environment): void {
    this.stages.services.connections.update(accounts, env);
    if (this.#closed.signal.aborted) return;
    this.#takesDuties = true;
    this.#readers.want(accounts.map(({ channel, id }) => accountKey({ channel, accountId: id })));
  }

  async drain(): Promise<void> {
    const { clock } = this.stages.services;
    this.#takesDuties = false;
    await atMost(clock, RUN_GRACE_MS, () => this.#runner.drain());
    await atMost(clock, SEND_GRACE_MS, async () => {
      await this.courier.drain();
      this.courier.close();
      await this.writer.flush();
    });
  }

  close(): void {
    this.#takesDuties = false;
    this.#closed.abort(new Error("The gateway is stopping"));
    // What waits for the start is now turned away.
    this.writer.open();
    this.#readers.stop();
    this.courier.close();
    this.stages.services.stores.close();
  }

  #objects(): Parameters<typeof serveEndpoint>[1] {
    const { names } = this.#restate;
    const { log } = this.stages.services;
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
    const { clock, log } = this.stages.services;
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
    const { feed, clock } = this.stages.services;
    const [before, after] = [this.sessions.router, routerMachine.resolveState(router)];
    this.sessions.router = after;
    if (!feed.isWatched || JSON.stringify(before.context) === JSON.stringify(after.context)) return;
    feed.emit("transition", { actorId: "router", before, event: { type: "session.changed", at: clock.now() }, after });
  }
}

export function clusterHost({ config, stateDir }: { config: Config; stateDir: string }): HostFactory {
  const settings = clusterSettings(config);
  checkMayJoin(stateDir);
  return (stages) => new ClusterHost(settings, stages);
}
