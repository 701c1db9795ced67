import { AgentStore, storedAgentIds } from "../../storage/agent/store.ts";
import { accountsIn, jobRows, ownersIn, rowReader } from "../../storage/owners.ts";
import { Copy } from "../../storage/replica/copy.ts";
import { HEAD, type Head, inGroups, PAGE_BYTES, sizeOf } from "../../storage/replica/pages.ts";
import type { RowChange } from "../../storage/replica/tables.ts";
import { SharedStore } from "../../storage/shared/store.ts";
import { sendCommit } from "../cluster/commits.ts";
import {
  type Identity,
  jobsScopeOf,
  MAX_VALUE_BYTES,
  MESSAGE_BYTES,
  type Named,
  pageName,
  partitionOf,
} from "../cluster/protocol.ts";
import type { Opened } from "../cluster/objects/partition.ts";
import type { Restate } from "../cluster/restate.ts";
import { getOrCreate } from "../config/setting.ts";
import {
  accountOfScope,
  accountScope,
  outboxScope,
  ownerOfScope,
  SHARED_SCOPE,
  usageOfDay,
  usageOfScope,
  usageScope,
} from "../decisions/scope-keys.ts";
import { UserError } from "../errors.ts";
import type { Log } from "../log.ts";
import { inParallel } from "./parallel.ts";

const PARTITIONS_AT_ONCE = 4;
/** Restate stores a commit's values one by one, and the request has a deadline. */
const COMMIT_BYTES = MESSAGE_BYTES / 4;
const NUMBERED_TABLES = ["messages", "journal", "transcript", "outbox", "tasks"];
const VERSION = 1;
/** Each run rewrites its job's page twice and makes the row longer, so these get the size of a merged page. */
const JOBS_PAGE_BYTES = PAGE_BYTES / 4;

export interface Uploaded {
  sessions: number;
  rows: number;
}

interface Source {
  scope: string;
  read: ReturnType<typeof rowReader>;
  isBusy: boolean;
  pageBytes?: number;
}

function* rowsOf({ scope, read }: Source, counts: Uploaded): Generator<RowChange> {
  for (const change of read(accountOfScope(scope) ?? usageOfScope(scope)?.day ?? ownerOfScope(scope))) {
    if (sizeOf(change) > MAX_VALUE_BYTES)
      throw new UserError(
        `Cannot import ${scope}: row ${change.key.join()} of ${change.table} is more than a cluster can store.`,
      );
    counts.rows++;
    yield change;
  }
}

function* valuesOf(sources: Source[], counts: Uploaded): Generator<Named> {
  for (const source of sources) {
    const own: RowChange[] = [];
    let pages = 0;
    for (const group of inGroups(rowsOf(source, counts), source.pageBytes ?? PAGE_BYTES)) {
      own.push(...group.filter(({ table }) => table === "sessions"));
      const rows = group.filter(({ table }) => table !== "sessions");
      if (rows.length > 0) yield [pageName(source.scope, ++pages), { version: VERSION, rows }];
    }
    const head: Head = { version: VERSION, pages, merged: pages, changed: [], since: VERSION, rows: own };
    yield [pageName(source.scope, HEAD), head];
  }
}

function jobSources({ db, jobs }: AgentStore, partitions: number): Source[] {
  const byScope = new Map<string, string[]>();
  for (const { id, sessionKey } of jobs.owners())
    getOrCreate(byScope, jobsScopeOf(sessionKey, partitions) ?? "", () => []).push(id);
  return [...byScope].map(([scope, ids]) => ({
    scope,
    read: () => jobRows(db, ids),
    isBusy: true,
    pageBytes: JOBS_PAGE_BYTES,
  }));
}

/** Stores all that the databases in `folder` hold. It overwrites what an upload that broke off has left. */
export async function upload(restate: Restate, folder: string, identity: Identity, log: Log): Promise<Uploaded> {
  const epoch = await restate.hub<number>("refound", identity);
  const shared = new SharedStore(folder);
  const agents = storedAgentIds(folder).map((agentId) => new AgentStore(folder, agentId));
  const counts: Uploaded = { sessions: 0, rows: 0 };
  const partitions = new Map<string, Source[]>();
  const place = (source: Source): void =>
    void getOrCreate(partitions, partitionOf(source.scope, identity.partitions), () => []).push(source);
  const add = ({ db }: AgentStore | SharedStore, scopes: string[]): void => {
    const [copy, read] = [new Copy(db), rowReader(db)];
    for (const scope of scopes) place({ scope, read, isBusy: copy.isBusy(ownerOfScope(scope)) });
  };
  try {
    add(shared, [SHARED_SCOPE, ...accountsIn(shared.db).map(accountScope)]);
    for (const agent of agents) {
      const sessions = ownersIn(agent.db);
      counts.sessions += sessions.length;
      // The shards of an earlier cluster may be more than this one has.
      agent.usage.joinShards();
      const days = agent.usage.days().map((day) => usageScope(usageOfDay(agent.agentId, day), 0));
      add(agent, [outboxScope(agent.agentId), ...days, ...sessions]);
      for (const source of jobSources(agent, identity.partitions)) place(source);
    }
    const lastId = Math.max(0, ...agents.flatMap(({ db }) => NUMBERED_TABLES.map((table) => db.lastId(table))));
    let done = 0;
    await inParallel([...partitions], PARTITIONS_AT_ONCE, async ([partition, sources]) => {
      const opened = await restate.partition<Opened>(partition, "open", { epoch });
      if (!opened) throw new UserError("Another command is filling the cluster.");
      const busy = sources.filter(({ isBusy }) => isBusy).map(({ scope }) => scope);
      let head = { ...opened.head, lastId, isClosed: true };
      const commit = (values: Named[], changes = {}): Promise<void> =>
        sendCommit(restate, partition, {
          head: (head = { ...head, ...changes, version: head.version + 1 }),
          values,
          answers: [],
        });
      for (const values of inGroups(valuesOf(sources, counts), COMMIT_BYTES)) await commit(values);
      await commit([], { busy });
      log.info(`stored ${++done} of ${partitions.size} partitions`);
    });
  } finally {
    for (const { db } of [shared, ...agents]) db.close();
  }
  await restate.hub("refound", { ...identity, unfinished: undefined });
  return counts;
}
