import { EventEmitter } from "node:events";
import type { Database } from "../../storage/database.ts";
import { Copy } from "../../storage/replica/copy.ts";
import { BLANK, HEAD, type Head, type Page } from "../../storage/replica/pages.ts";
import type { RowChange } from "../../storage/replica/tables.ts";
import { pagesLacking, unpack, type Unpacking } from "../../storage/replica/unpack.ts";
import { getOrCreate, oncePer } from "../config/setting.ts";
import { jobsOfScope } from "../decisions/scope-keys.ts";
import type { Stores } from "../decisions/stores.ts";
import { pageName, partitionOf } from "./protocol.ts";
import type { Restate } from "./restate.ts";

const AT_ONCE = 100;

/** This gateway's SQLite files, as a copy of some scopes. Each pull of one is an event, with the rows that it replaced. */
export class Replica extends EventEmitter<Record<string, [replaced: RowChange[]]>> {
  /** How many the cluster has. */
  partitions = 1;
  /** The partitions that this gateway holds, each with its epoch. */
  readonly epochs = new Map<string, number>();
  readonly #copyIn = oncePer((db: Database) => new Copy(db));
  /** The last work on each partition's scopes. One at a time keeps an older version from overwriting a newer. */
  readonly #turns = new Map<string, Promise<unknown>>();

  constructor(
    private readonly stores: Stores,
    readonly restate: Restate,
  ) {
    super();
  }

  readonly partitionOf = (scope: string): string => partitionOf(scope, this.partitions);
  readonly copyOf = (scope: string): Copy => this.#copyIn(this.stores.ofScope(scope).db);
  readonly copies = (): Copy[] => [this.stores.shared, ...this.stores.agents()].map(({ db }) => this.#copyIn(db));
  readonly versionOf = (scope: string): number => this.copyOf(scope).mark(scope).layout.version;

  /** The rows here are the scope's newest, since this gateway is the one that writes them. */
  isClaimed(scope: string): boolean {
    return this.copyOf(scope).mark(scope).epoch === this.epochs.get(this.partitionOf(scope));
  }

  /** Brings scopes up to where they are now. With the `epoch` of their partition, they are claimed too. */
  async pull(scopes: Iterable<string>, epoch: number | null = null): Promise<void> {
    const byPartition = new Map<string, string[]>();
    for (const scope of new Set(scopes))
      if (!this.isClaimed(scope)) getOrCreate(byPartition, this.partitionOf(scope), () => []).push(scope);
    const pulls = [...byPartition].map(async ([partition, waiting]) => {
      while (waiting.length > 0) await this.#inTurn(partition, () => this.#pullNext(partition, waiting, epoch));
    });
    await Promise.all(pulls);
  }

  forget(scope: string): Promise<void> {
    const copy = this.copyOf(scope);
    return this.#inTurn(this.partitionOf(scope), async () => {
      if (!this.isClaimed(scope)) copy.db.atomically(() => copy.forget(scope));
    });
  }

  /** The values of a partition, in order, and a few at a time. */
  async *values<Value>(partition: string, names: string[]): AsyncGenerator<Value | null, null> {
    for (let done = 0; done < names.length;) {
      const values = await this.restate.partition<Value[]>(partition, "read", {
        names: names.slice(done, done + AT_ONCE),
      });
      done += values.length;
      yield* values;
    }
    return null;
  }

  /** A scope that changed while it was read goes back to `waiting`. */
  async #pullNext(partition: string, waiting: string[], epoch: number | null): Promise<void> {
    const scopes = waiting.splice(0, AT_ONCE).filter((scope) => !this.isClaimed(scope));
    const headNames = scopes.map((scope) => pageName(scope, HEAD));
    const heads = this.values<Head>(partition, headNames);
    const loads: Unpacking[] = [];
    for (const scope of scopes) {
      const head = (await heads.next()).value ?? { ...BLANK, rows: [] };
      const pages = pagesLacking(this.copyOf(scope), scope, head);
      // A partition's jobs may never hold still for as long as it takes to read them.
      const isLoose = epoch === null && jobsOfScope(scope) !== undefined;
      loads.push({ scope, head, pages, epoch, isLoose, replaced: this.listenerCount(scope) ? [] : undefined });
    }
    const names = loads.flatMap(({ scope, pages }) => pages.map((page) => pageName(scope, page)));
    const pages = this.values<Page>(partition, names);
    for (const load of loads) {
      if (!(await unpack(this.copyOf(load.scope), load, async () => (await pages.next()).value)))
        waiting.push(load.scope);
      if (load.replaced) this.emit(load.scope, load.replaced);
    }
  }

  #inTurn(partition: string, work: () => Promise<void>): Promise<void> {
    const turn = (this.#turns.get(partition) ?? Promise.resolve()).then(work, work);
    this.#turns.set(partition, turn);
    return turn;
  }
}
