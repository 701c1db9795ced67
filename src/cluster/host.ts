import type { Environment } from "../../channels/contract.ts";
import { accountKey } from "../../machines/message.ts";
import type { Writer } from "../../storage/replica/copy.ts";
import { readMembership, updateMembership } from "../../storage/replica/membership.ts";
import { sizeOf } from "../../storage/replica/pages.ts";
import { atMost, sleep, withResolvers } from "../clock.ts";
import type { Account } from "../config/accounts.ts";
import { getOrCreate } from "../config/setting.ts";
import type { WritingHost } from "../decisions/decide.ts";
import type { Decide } from "../decisions/decision.ts";
import { accountOfScope, accountScope, SHARED_SCOPE } from "../decisions/scope-keys.ts";
import type { Stores } from "../decisions/stores.ts";
import { messageOf, UserError } from "../errors.ts";
import { PATIENCE_MS } from "../host/committer.ts";
import { Engine } from "../host/engine.ts";
import { type DecisionPorts, type Host, type HostPorts, SEND_GRACE_MS } from "../host/host.ts";
import type { Outcome } from "../outbound/deliveries.ts";
import { WEBCHAT } from "../routing/subject.ts";
import { slotsFor } from "../rules/queue.ts";
import { serveEndpoint } from "./endpoint.ts";
import { Holdings } from "./holdings.ts";
import { NAMES } from "./jobs.ts";
import { Mail } from "./mail.ts";
import { Presence } from "./presence.ts";
import { jobsScopeOf, MAX_VALUE_BYTES, type Offer, type Share } from "./protocol.ts";
import { ReadModel } from "./read-model.ts";
import { standIn } from "./relay.ts";
import { Replica } from "./replica.ts";
import { Restate } from "./restate.ts";
import { RowIds } from "./row-ids.ts";

const REVIEW_MS = 250;
/** A gateway whose copy has refused writes for this long leaves, since the others can do its work. */
const STUCK_MS = 3000;
const AWAY_MS = 30_000;
/** Sessions and then accounts each wait for their sends. A send that is not stored in the time left is repeated. */
const HAND_OVER_MS = 2 * SEND_GRACE_MS + 6000;
const LARGE_RECORDS = new Set(["message", "messageContent", "entry", "entryContent", "outbox", "task"]);

/** A row's JSON is text inside its page's. */
const check: WritingHost["check"] = (records) => {
  if (records.some((record) => LARGE_RECORDS.has(record.type) && sizeOf(JSON.stringify(record)) > MAX_VALUE_BYTES))
    throw new UserError(`A cluster stores at most ${MAX_VALUE_BYTES / 1024 / 1024} MiB in a row, and this is more.`);
};

/** The host that holds its share of the scopes, and counts a decision as stored once Restate has it. */
export class ClusterHost extends Engine implements Host {
  readonly #stopping = new AbortController();
  readonly #closed = new AbortController();
  readonly #met = withResolvers();
  readonly #joined = withResolvers();
  readonly #ids = new RowIds(this.ports.clock);
  readonly restate = new Restate(this.ports.config(), { ...this.ports, signal: this.#closed.signal });
  readonly replica = new Replica(this.ports.stores, this.restate);
  readonly #mail = new Mail(this.replica);
  readonly #parts = { ...this.ports, replica: this.replica, mail: this.#mail, ids: this.#ids, met: this.#met.promise };
  readonly reader = new ReadModel(this.#parts);
  readonly presence = new Presence(this.restate, { offer: () => this.#offer(), shared: (share) => this.#take(share) });
  readonly holdings: Holdings = new Holdings({
    ...this.#parts,
    engine: this,
    failed: (error) => this.presence.leave(STUCK_MS, messageOf(error)),
    handedOver: (ended) => this.presence.report({ ended }),
  });
  readonly takesImports = false;
  #accounts: string[] = [];

  constructor(
    ports: HostPorts,
    private readonly afterMigration: (restate: Restate, stores: Stores) => Promise<void>,
  ) {
    super(ports);
  }

  override get isFailing(): boolean {
    return super.isFailing || this.restate.problem !== undefined || !this.holdings.share;
  }

  holds(key: string): boolean {
    const holding = this.holdings.of(key);
    return holding?.commits !== undefined && !holding.ended.signal.aborted && this.replica.isClaimed(key);
  }

  heldSince(key: string): number {
    return this.holdings.of(key)?.since ?? this.ports.clock.now();
  }

  shardOf(sessionKey: string): number {
    return Number(this.replica.partitionOf(sessionKey));
  }

  /** From now on it can read the cluster, though it holds nothing. */
  async meet(): Promise<void> {
    const { stores, log } = this.ports;
    for (const { db } of [stores.shared, ...stores.agents()]) if (db.cannotOpen) throw db.cannotOpen;
    await serveEndpoint(this.restate, this.presence.stays);
    await this.afterMigration(this.restate, stores);
    const { clusterId, epoch, partitions } = await this.restate.join();
    const known = readMembership(stores.stateDir);
    if (!known) updateMembership(stores.stateDir, { clusterId });
    else if (known.clusterId !== clusterId || (known.epoch ?? 0) > epoch)
      throw new UserError(
        `${stores.stateDir} is a copy of another cluster, or of this one before Restate lost data. Start with an empty ` +
          "directory, or fill a new cluster from it with `chartroom cluster export --as-is` and `chartroom cluster import`.",
      );
    this.replica.partitions = partitions;
    if (partitions !== (this.restate.settings.partitions ?? partitions))
      log.warn(`cluster.partitions is ignored: the cluster was founded with ${partitions}`);
    await this.replica.pull([SHARED_SCOPE]);
    this.#met.resolve();
  }

  async start(): Promise<void> {
    await this.meet();
    // Any gateway may have to say whether a sender is paired.
    this.reader.follow(SHARED_SCOPE);
    this.ports.connections.share({
      connects: (account) => account.startsWith(`${WEBCHAT}/`) || this.holds(accountScope(account)),
      standIn: (account, adapter) => standIn(account, adapter, this.#mail),
    });
    this.tellRouter({ type: "recovered" });
    await Promise.race([this.#joined.promise, this.presence.keep(this.#stopping.signal), this.#review()]);
  }

  connect(accounts: readonly Account[], env: Environment): void {
    const read = accounts.filter(({ channel }) => channel !== WEBCHAT);
    this.#accounts = read.map(({ channel, id }) => accountScope(accountKey({ channel, accountId: id })));
    this.ports.connections.update(accounts, env);
    this.presence.report({ offer: this.#offer() });
  }

  override async drain(): Promise<void> {
    await super.drain();
    await atMost(this.ports.clock, HAND_OVER_MS, () => this.holdings.handOverAll());
    this.#stopping.abort();
  }

  override close(): void {
    for (const controller of [this.#stopping, this.#closed]) controller.abort(new Error("The gateway is stopping"));
    this.presence.leave(0);
    // What waits for the start is now turned away.
    this.#met.resolve();
    super.close();
  }

  override async outcomeOf(...sends: Parameters<Engine["outcomeOf"]>): Promise<Outcome> {
    const [scope] = sends;
    if (!this.holds(scope))
      return (await this.#mail.call({ name: "outcome", scope, input: sends }, PATIENCE_MS)) as Outcome;
    // A letter's answer may come before the holder has heard that the commit was stored.
    await super.request(scope, () => {}, undefined);
    return super.outcomeOf(...sends);
  }

  protected override async request<View, In, Out>(
    scope: string,
    decide: Decide<View, In, Out, DecisionPorts>,
    input: In,
  ): Promise<Out> {
    const name = NAMES.get(decide);
    // A cursor needs no order: dedupe covers an older one that comes late.
    if (!name || (accountOfScope(scope) && this.holds(scope))) return super.request(scope, decide, input);
    await this.#met.promise;
    return (await this.#mail.decide({ name, scope, input })) as Out;
  }

  protected decideFor<T>(key: string, decide: (own: Pick<WritingHost, "newId" | "check">) => T): T {
    const holding = this.holdings.of(key);
    const touched = holding?.commits?.touched ?? new Map<string, Set<number>>();
    const writer: Writer = {
      scopeOf: (table) => (table === "jobs" ? jobsScopeOf(key, this.replica.partitions) : key),
      touch: (scope, page) => void getOrCreate(touched, scope, () => new Set()).add(page),
    };
    const result = this.replica.copyOf(key).writing(writer, () => decide({ newId: this.#ids.next, check }));
    if (touched.has(key)) holding?.emit(key);
    return result;
  }

  protected whenStored(key: string, stored: () => void, lost: () => void): void {
    const commits = this.holdings.of(key)?.commits;
    if (commits) commits.whenStored(stored, lost);
    else lost();
  }

  #offer(): Offer {
    return { accounts: this.#accounts, slots: slotsFor(this.ports.config()) };
  }

  #take(share: Share | undefined): void {
    if (share && !this.holdings.share) this.ports.log.info(`joined the cluster as gateway ${share.number}`);
    this.holdings.take(share);
    if (share) this.#joined.resolve();
  }

  /** Ends only by rejecting, when the gateway stops. */
  async #review(): Promise<never> {
    const { stores, clock } = this.ports;
    for (let wroteAt = clock.now(), epoch = 0; ; await sleep(clock, REVIEW_MS, this.#stopping.signal)) {
      if (!super.isFailing) wroteAt = clock.now();
      try {
        if (clock.now() - wroteAt > STUCK_MS || stores.health.faults().length > 0)
          throw new Error("its copy is unusable");
        this.holdings.balance(this.#accounts);
        if (this.holdings.lastEpoch > epoch) updateMembership(stores.stateDir, { epoch: this.holdings.lastEpoch });
        epoch = this.holdings.lastEpoch;
      } catch (error) {
        this.presence.leave(AWAY_MS, messageOf(error));
      }
    }
  }
}
