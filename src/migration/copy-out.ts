import { rmSync } from "node:fs";
import { join } from "node:path";
import { AgentStore } from "../../storage/agent/store.ts";
import type { Database } from "../../storage/database.ts";
import { type RowChange, tablesOf } from "../../storage/replica/tables.ts";
import { sharedDatabaseFile, SharedStore } from "../../storage/shared/store.ts";
import { syncTree } from "../../storage/sync.ts";
import { getOrCreate } from "../config/setting.ts";
import { agentOfScope, ownerOfScope, SHARED_SCOPE } from "../decisions/scope-keys.ts";
import { UserError } from "../errors.ts";
import type { Admin } from "./admin.ts";
import { type HistoryTaken, type Notes, saveNotes } from "./notes.ts";
import { changedMeanwhile, type OldScope, oldScopes, type Page, readScopes } from "./old-state.ts";
import { noteQueuedJobs } from "./old-work.ts";

export interface Copied {
  sessions: number;
  /** As Restate had them, before any commit that was half stored. */
  rows: number;
}

type Copy = NonNullable<Notes["copy"]>;

/** New databases in a folder, in the place of any that it had. */
class Destination {
  readonly #databases = new Map<string | null, { db: Database; tables: ReturnType<typeof tablesOf> }>();

  constructor(private readonly folder: string) {
    rmSync(join(folder, "agents"), { recursive: true, force: true });
    for (const suffix of ["-wal", "-shm", ""]) rmSync(sharedDatabaseFile(folder) + suffix, { force: true });
  }

  /** One transaction for each database. */
  write(page: Page): void {
    const byAgent = new Map<string | null, RowChange[][]>();
    for (const { scope, changes } of page)
      getOrCreate(byAgent, scope === SHARED_SCOPE ? null : agentOfScope(scope), () => []).push(changes);
    for (const [agentId, changes] of byAgent) {
      const { db, tables } = getOrCreate(this.#databases, agentId, () => {
        const store = agentId === null ? new SharedStore(this.folder) : new AgentStore(this.folder, agentId);
        return { db: store.db, tables: tablesOf(store.db) };
      });
      db.atomically(() => {
        for (const change of changes.flat()) {
          const table = tables.get(change.table);
          if (!table) throw new Error(`${db.file} has no table ${change.table}`);
          table.write(change);
        }
      });
    }
  }

  close(): void {
    for (const { db } of this.#databases.values()) db.close();
  }
}

const forgetting = ({ to, source, ids }: HistoryTaken): Page[number] => ({
  scope: to,
  changes: ids.map((id) => ({ table: "pending_history", key: [source, id], row: null })),
});

/** A scope that has had a commit since the copy was made. */
function aheadOf({ versions }: Copy, scopes: OldScope[]): OldScope | undefined {
  const copied = new Map(versions);
  return scopes.find(({ scope, version }) => version > (copied.get(scope) ?? -1));
}

const countsOf = ({ versions, rows }: Copy): Copied => ({
  sessions: versions.filter(([scope]) => ownerOfScope(scope) !== null).length,
  rows,
});

/**
 * Writes every row into ordinary databases under `folder`. A copy that broke off is begun again. One that is whole
 * stays, also once the old state is being deleted, unless an old gateway has written since.
 */
export async function copyOut(
  admin: Admin,
  name: string,
  folder: string,
  progress: (text: string) => void,
): Promise<Copied> {
  const { taken, copy: earlier } = await noteQueuedJobs(admin, name, folder);
  const scopes = await oldScopes(admin, name);
  if (earlier) {
    if (!aheadOf(earlier, scopes)) return countsOf(earlier);
    const present = new Set(scopes.map(({ scope }) => scope));
    if (earlier.versions.some(([scope]) => !present.has(scope)))
      throw new UserError(
        `An old gateway has run since the old state began to be deleted. ${folder} is kept as it is.`,
      );
  }

  saveNotes(folder, { taken });
  const destination = new Destination(folder);
  try {
    const begun = new Set<string>();
    for await (const page of readScopes(admin, name, scopes)) {
      destination.write(page);
      for (const { scope } of page) begun.add(scope);
      progress(`copied ${begun.size} of ${scopes.length} objects out of Restate`);
    }
    destination.write(taken.map(forgetting));
  } finally {
    destination.close();
  }

  const copy: Copy = {
    versions: scopes.map(({ scope, version }) => [scope, version]),
    rows: scopes.reduce((sum, { rows }) => sum + rows, 0),
  };
  const changed = aheadOf(copy, await oldScopes(admin, name));
  if (changed) throw changedMeanwhile(changed.scope);
  syncTree(folder);
  saveNotes(folder, { taken, copy });
  return countsOf(copy);
}
