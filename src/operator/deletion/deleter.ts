import { randomUUID } from "node:crypto";
import { isDamage } from "../../../storage/database.ts";
import { readMembership } from "../../../storage/replica/membership.ts";
import type { Deletion, Leftovers, Plan } from "../../../storage/shared/deletions.ts";
import type { SessionPorts } from "../../agent/ports.ts";
import type { Cancel } from "../../clock.ts";
import { isOutage, type Reader, type Writer } from "../../decisions/decision.ts";
import { agentOfScope, jobsOfAgent, ownerOfScope, SHARED_SCOPE } from "../../decisions/scope-keys.ts";
import { messageOf } from "../../errors.ts";
import { copiesIn, hasDatabases, type Unreached, unreachedIn } from "./copies.ts";
import { erase } from "./erase.ts";
import type { Finding, SessionReport } from "./findings.ts";
import { recordDeletion } from "./record.ts";
import { find, type Found, type Subject } from "./subject.ts";
import { folderLeftover } from "./uploads.ts";
import { forgetAllUsage } from "./usage.ts";
import { type WipePorts, Wiper } from "./wipe.ts";

/** What a deletion has removed, or would remove. */
export interface Outcome {
  sessions: SessionReport[];
  /** The copies inside the state directory that it is made in too. */
  copies: string[];
  /** What it never changes. */
  unreached: Unreached[];
  /** What it should have changed, and could not. */
  failed: Unreached[];
  /** What still holds deleted bytes, and is tried again until it does not. */
  unfinished: Unreached[];
  isCluster: boolean;
}

export interface DeleterPorts extends WipePorts {
  reader: Reader;
  holds: (scope: string) => boolean;
  writer: Writer<SessionPorts>;
  /** Drops what this process keeps in memory of people's messages. */
  forgetCaches(): void;
  /** Opens a copy of a state directory as a gateway that is not running. */
  openCopy(stateDir: string): { deleter: Deleter; close(): Promise<void> };
}

const AGAIN_MS = 30_000;
/** After this long, the gateway of a cluster that began a deletion is taken to be gone. */
const TAKE_OVER_MS = 60_000;
const DAMAGED = "it is damaged. Restore it or move it away, and run this again";

const subjectOf = ({ traces, scopes: [key = ""] = [] }: Plan): Subject => (traces ? { traces } : { key });

const leftoversOf = (subject: Subject, findings: Finding[]): Leftovers => ({
  folders: [],
  looseFiles: findings.flatMap(({ looseFiles }) => looseFiles),
  sends: findings.flatMap(({ sends }) => sends),
  senders: findings.flatMap(({ senders }) => senders),
  ...("key" in subject && { agentId: agentOfScope(subject.key) }),
});

/**
 * Carries deletions out, one at a time. A deletion is stored, then its plan is, then each session loses its rows, then the
 * plan goes, and then each gateway wipes its own files. Any step can be repeated, so a restart goes on with it.
 */
export class Deleter {
  readonly #stopping = new AbortController();
  readonly #wiper: Wiper;
  #queue: Promise<unknown> = Promise.resolve();
  #unfollow: Cancel | undefined;
  #cancelRetry: Cancel | undefined;

  constructor(private readonly ports: DeleterPorts) {
    this.#wiper = new Wiper(ports, this.#stopping.signal);
  }

  /** As `delete`, but it changes nothing. */
  async preview(subject: Subject, onFound?: (found: Found) => void): Promise<Outcome> {
    const found = await this.#find(subject);
    onFound?.(found);
    return this.#outcomeOf(found);
  }

  /** `onFound` is called before anything is changed. For a session it may throw. */
  delete(subject: Subject, onFound?: (found: Found) => void): Promise<Outcome> {
    return this.#inTurn(async () => {
      const { writer, clock } = this.ports;
      // An earlier deletion of the same person has traces that their rows no longer give.
      await this.#finishRows(0);
      const asked = { id: randomUUID(), at: clock.now(), leftovers: leftoversOf(subject, []) };
      try {
        // The search for a person takes long enough to be killed in.
        if ("traces" in subject)
          await writer.request(SHARED_SCOPE, recordDeletion, { deletion: { ...asked, plan: subject }, marks: [] });
        const found = await this.#find(subject);
        onFound?.(found);
        const failed = await this.#eraseFound(asked, subject, found);
        const unfinished = await this.#wipe();
        const outcome = this.#outcomeOf(found);
        return { ...outcome, failed: [...failed, ...outcome.failed], unfinished };
      } finally {
        this.#retryLater();
      }
    });
  }

  /** Finishes what a stop has cut short. On its own, a gateway does so before it resumes a run or sends a reply. */
  async resume(): Promise<void> {
    if (!this.#isCluster) await this.#review(0);
  }

  /** From now on it also does its part in the deletions that other gateways make. */
  start(): void {
    if (!this.#isCluster) return;
    void this.#review(0);
    this.#unfollow = this.ports.reader.follow(SHARED_SCOPE, () => void this.#review(TAKE_OVER_MS));
  }

  /** Resolves once it no longer touches the state directory. */
  async stop(): Promise<void> {
    this.#stopping.abort(new Error("The gateway is stopping. It finishes the deletion when it starts again."));
    this.#unfollow?.();
    this.#cancelRetry?.();
    await this.#wiper.idle;
  }

  get #isCluster(): boolean {
    return (
      this.ports.setups.current.config.cluster !== undefined && readMembership(this.ports.stores.stateDir) !== undefined
    );
  }

  #find(subject: Subject): Promise<Found> {
    const { reader, stores, clock } = this.ports;
    const scopes = "key" in subject ? [subject.key, jobsOfAgent(agentOfScope(subject.key))] : "all";
    return Promise.resolve(reader.read(scopes, () => find(stores, subject, clock.now())));
  }

  #outcomeOf({ findings }: Found): Outcome {
    const { stores, setups } = this.ports;
    const { stateDir } = stores;
    const damaged = [stores.shared, ...stores.agents()].filter(({ db }) => stores.health.isDamaged(db));
    return {
      sessions: findings.map(({ report }) => report),
      copies: copiesIn(stateDir).filter(hasDatabases),
      unreached: [stateDir, ...copiesIn(stateDir)].flatMap((dir) => unreachedIn(dir, setups.current.config)),
      failed: damaged.map(({ db }) => ({ path: db.file, why: DAMAGED })),
      unfinished: [],
      isCluster: this.#isCluster,
    };
  }

  /** Once another gateway has finished a deletion, what the person writes is new. */
  async #isOpen({ id }: Pick<Deletion, "id">): Promise<boolean> {
    const { reader, stores } = this.ports;
    return reader.read([SHARED_SCOPE], () => stores.shared.deletions.hasRowsLeft(id));
  }

  async #eraseFound({ id, at }: Deletion, subject: Subject, found: Found): Promise<Unreached[]> {
    if ("traces" in subject && !(await this.#isOpen({ id }))) return [];
    const { plan, findings } = found;
    const deletion = { id, at, plan, leftovers: leftoversOf(subject, findings) };
    const marks = [...found.marks, ...findings.flatMap((finding) => finding.marks)];
    await this.ports.writer.request(SHARED_SCOPE, recordDeletion, { deletion, marks });
    return this.#eraseRows(deletion, plan);
  }

  /** Returns what it had to leave. An outage rejects, and leaves the plan stored. */
  async #eraseRows(deletion: Deletion, plan: Plan): Promise<Unreached[]> {
    const { reader, writer, stores } = this.ports;
    const failed: Unreached[] = [];
    const folders = [];
    for (const scope of plan.scopes ?? []) {
      if (!(await this.#isOpen(deletion))) return failed;
      try {
        const kept = await writer.request(scope, erase, { traces: plan.traces });
        if (ownerOfScope(scope) !== null) folders.push(folderLeftover(agentOfScope(scope), scope, kept));
      } catch (error) {
        if (isOutage(error) && !isDamage(error)) throw error;
        failed.push({ path: scope, why: messageOf(error) });
      }
    }
    const { traces } = plan;
    if (traces) await reader.read("all", () => forgetAllUsage(this.ports, traces));
    for (const dir of copiesIn(stores.stateDir).filter(hasDatabases)) failed.push(...(await this.#inCopy(dir, plan)));
    const done = { ...deletion, plan: undefined, leftovers: { ...deletion.leftovers, folders } };
    if (await this.#isOpen(deletion)) await writer.request(SHARED_SCOPE, recordDeletion, { deletion: done, marks: [] });
    return failed;
  }

  async #inCopy(path: string, plan: Plan): Promise<Unreached[]> {
    if (!plan.traces && plan.scopes?.length === 0) return [];
    try {
      const copy = this.ports.openCopy(path);
      const { failed, unfinished } = await copy.deleter.delete(subjectOf(plan)).finally(() => copy.close());
      return [...failed, ...unfinished];
    } catch (error) {
      return [{ path, why: messageOf(error) }];
    }
  }

  #unfinished(): Deletion[] {
    this.#stopping.signal.throwIfAborted();
    return this.ports.stores.shared.deletions.unfinished();
  }

  async #finishRows(olderThanMs: number): Promise<void> {
    const { holds, clock, log } = this.ports;
    for (const deletion of this.#unfinished()) {
      const { plan, at } = deletion;
      // One gateway takes over, since each that did would have to copy the whole cluster.
      if (!plan || (olderThanMs > 0 && (clock.now() - at < olderThanMs || !holds(SHARED_SCOPE)))) continue;
      try {
        const subject = subjectOf(plan);
        const found = plan.scopes ? undefined : await this.#find(subject);
        this.#warn(await (found ? this.#eraseFound(deletion, subject, found) : this.#eraseRows(deletion, plan)));
      } catch (error) {
        if (isOutage(error) || this.#stopping.signal.aborted) throw error;
        log.error({ err: error }, "could not finish a deletion");
      }
    }
  }

  async #wipe(): Promise<Unreached[]> {
    const { reader, stores, log } = this.ports;
    const due = await reader.read([SHARED_SCOPE], () => this.#unfinished().filter(({ plan }) => !plan));
    if (due.length === 0) return [];
    // The copy takes in the sessions that it keeps, and drops the others.
    await reader.read("own", () => this.ports.forgetCaches());
    const left = await this.#wiper.wipe(due);
    if (left.length > 0) return left;
    stores.shared.deletions.noteWiped(due.map(({ id }) => id));
    log.info(`wiped what was deleted from ${stores.stateDir}`);
    return [];
  }

  #review(olderThanMs: number): Promise<void> {
    return this.#inTurn(async () => {
      if (this.#unfinished().length === 0) return;
      this.#retryLater();
      await this.#finishRows(olderThanMs);
      const isAnothers = this.#isCluster && this.#unfinished().some(({ plan }) => !plan);
      this.#warn(await this.#wipe());
      const why = "another gateway was asked. Run the same command here, or delete it";
      if (isAnothers) this.#warn(copiesIn(this.ports.stores.stateDir).map((path) => ({ path, why })));
    }).catch((error: unknown) => {
      if (!this.#stopping.signal.aborted) this.ports.log.warn(`a deletion is not finished yet: ${messageOf(error)}`);
    });
  }

  #retryLater(): void {
    const { clock } = this.ports;
    this.#cancelRetry?.();
    if (this.#stopping.signal.aborted) return;
    this.#cancelRetry = clock.at(clock.now() + AGAIN_MS, () => void this.#review(this.#isCluster ? TAKE_OVER_MS : 0));
  }

  #warn(left: Unreached[]): void {
    for (const { path, why } of left) this.ports.log.warn(`a deletion has not reached ${path}: ${why}`);
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const turn = this.#queue.then(work);
    this.#queue = turn.catch(() => {});
    return turn;
  }
}
