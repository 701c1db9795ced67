import { EventEmitter } from "node:events";
import type { Database } from "../../storage/database.ts";
import { Copy, type Difference, type Mark } from "../../storage/replica/copy.ts";
import { GatheredRows } from "../../storage/replica/gathered.ts";
import type { RowChange } from "../../storage/replica/tables.ts";
import { getOrCreate } from "../config/setting.ts";
import { ownerOfScope, SHARED_SCOPE } from "../decisions/scope-keys.ts";
import type { Stores } from "../decisions/stores.ts";
import type { Changes, Commit, RunClaim } from "./protocol.ts";
import type { Restate } from "./restate.ts";

const ROWS_PER_REQUEST = 200;
/** Kept among the marks, under a name that no scope has. */
const LOG_POSITION = "log";

/**
 * This gateway's SQLite files, as a copy of what Restate holds. Everything that reads, from a prompt to the console,
 * reads them as it would on one machine. Nothing writes to them but the commits that Restate has stored.
 */
export class Replica extends EventEmitter<{ changed: [scope: string, differences: Difference[]] }> {
  readonly #copies = new Map<Database, Copy<RunClaim>>();
  readonly #pulls = new Map<string, Promise<number>>();

  constructor(
    private readonly stores: Stores,
    private readonly restate: Restate,
  ) {
    super();
    // Each run listens.
    this.setMaxListeners(0);
  }

  copyOf(scope: string): Copy<RunClaim> {
    const { db } = this.stores.ofScope(scope);
    return getOrCreate(this.#copies, db, () => new Copy<RunClaim>(db));
  }

  mark(scope: string): Mark<RunClaim> {
    return this.copyOf(scope).mark(scope);
  }

  /** How much of the hub's log is in the copy. */
  get position(): number {
    return this.copyOf(SHARED_SCOPE).mark(LOG_POSITION).version;
  }

  set position(version: number) {
    this.copyOf(SHARED_SCOPE).setMark(LOG_POSITION, { version });
  }

  /** Adds a commit, and first any that the copy lacks before it. */
  async take(commit: Commit): Promise<void> {
    if (this.mark(commit.scope).version < commit.version - 1) await this.reach(commit.scope, commit.version - 1);
    this.#apply(commit);
  }

  /** Brings a scope up to at least this version. */
  async reach(scope: string, version: number): Promise<void> {
    while (this.mark(scope).version < version) await this.#pullOnce(scope);
  }

  /** Brings a scope up to where it is now. */
  async refresh(scope: string): Promise<void> {
    await this.reach(scope, await this.#pull(scope));
  }

  #apply(commit: Commit): void {
    if (this.mark(commit.scope).version === commit.version - 1)
      this.#advance(commit, (copy) => copy.write(commit.rows));
  }

  #advance({ scope, version, run }: Commit, write: (copy: Copy<RunClaim>) => Difference[]): void {
    const copy = this.copyOf(scope);
    const differences = copy.db.atomically(() => {
      copy.setMark(scope, { version, run });
      return write(copy);
    });
    this.emit("changed", scope, differences);
  }

  #pullOnce(scope: string): Promise<number> {
    return getOrCreate(this.#pulls, scope, () => this.#pull(scope).finally(() => this.#pulls.delete(scope)));
  }

  /** Gets closer to the scope's version, and returns that. */
  async #pull(scope: string): Promise<number> {
    const { version, commits } = await this.#changesAfter(scope, this.mark(scope).version);
    if (commits) for (const commit of commits) this.#apply(commit);
    else await this.#copyWhole(scope);
    return version;
  }

  async #copyWhole(scope: string): Promise<void> {
    const rows = new GatheredRows();
    try {
      const last = await this.#gather(scope, rows);
      if (last && last.version > this.mark(scope).version)
        this.#advance(last, (copy) => copy.replace(ownerOfScope(scope), rows));
    } finally {
      rows.close();
    }
  }

  /**
   * The rows are read while the session goes on, so they are of no single version. Each commit that may have touched
   * them is then laid over them, and the last is returned. If more came meanwhile than are kept, none is.
   */
  async #gather(scope: string, rows: GatheredRows): Promise<Commit | undefined> {
    const listing = await this.restate.read<{ version: number; names: string[] }>("session", scope, "list", {});
    for (let done = 0; done < listing.names.length;) {
      const names = listing.names.slice(done, done + ROWS_PER_REQUEST);
      const page = await this.restate.read<(RowChange | null)[]>("session", scope, "rows", { names });
      for (const change of page) if (change) rows.add(change);
      done += page.length;
    }
    let last: Commit | undefined;
    for (let version = listing.version - 1, end = Infinity; version < end; version = last?.version ?? end) {
      const changes = await this.#changesAfter(scope, version);
      if (!changes.commits) return undefined;
      for (const change of changes.commits.flatMap((commit) => commit.rows)) rows.add(change);
      last = changes.commits.at(-1);
      end = Math.min(end, changes.version);
    }
    return last;
  }

  #changesAfter(scope: string, after: number): Promise<Changes> {
    return this.restate.read("session", scope, "changes", { after });
  }
}
