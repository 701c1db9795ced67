import { once } from "node:events";
import { existsSync, renameSync } from "node:fs";
import { createServer, type Server } from "node:http";
import { join } from "node:path";
import { AgentStore, storedAgentIds } from "../../storage/agent/store.ts";
import type { Database } from "../../storage/database.ts";
import { tryLockState } from "../../storage/lock.ts";
import {
  hasOwnData,
  importFolder,
  moveDatabases,
  readMembership,
  saveMembership,
} from "../../storage/replica/membership.ts";
import { ownersIn, type RowChange, type Table, tablesOf } from "../../storage/replica/tables.ts";
import { SharedStore } from "../../storage/shared/store.ts";
import { forEachScope } from "../cluster/follower.ts";
import { ClusterHost } from "../cluster/host.ts";
import { PAGE_BYTES, sizeOf } from "../cluster/protocol.ts";
import { clusterSettings } from "../cluster/restate.ts";
import { listenerSettings } from "../config/listener.ts";
import { outboxScope, ownerOfScope, SHARED_SCOPE } from "../decisions/scope-keys.ts";
import { messageOf, UserError } from "../errors.ts";
import { Gateway, type GatewayOptions, StateInUseError } from "../gateway.ts";

const ROWS_PER_COMMIT = 500;

export interface Imported {
  sessions: number;
  rows: number;
  /** Where the databases that were imported are now. */
  keptIn: string;
}

function* pagesOf(tables: Map<string, Table>, scope: string): Generator<RowChange[]> {
  let page: RowChange[] = [];
  let bytes = 0;
  for (const table of tables.values()) {
    for (const change of table.ownedBy(ownerOfScope(scope))) {
      const size = sizeOf(change);
      if (page.length === ROWS_PER_COMMIT || (page.length > 0 && bytes + size > PAGE_BYTES)) {
        yield page;
        page = [];
        bytes = 0;
      }
      page.push(change);
      bytes += size;
    }
  }
  if (page.length > 0) yield page;
}

/** Returns how many rows there were. One that is there already stays as it is, so an import that broke off can be repeated. */
async function upload({ writer }: ClusterHost, db: Database, scopes: string[], done: () => void): Promise<number> {
  const tables = tablesOf(db);
  let rows = 0;
  await forEachScope(scopes, async (scope) => {
    for (const input of pagesOf(tables, scope)) {
      await writer.run(scope, { name: "adopt", input }).catch((error: unknown) => {
        throw new UserError(`Cannot import ${scope}: ${messageOf(error)}`);
      });
      rows += input.length;
    }
    done();
  });
  return rows;
}

async function uploadAll(
  host: ClusterHost,
  source: string,
  progress: (text: string) => void,
): Promise<Omit<Imported, "keptIn">> {
  const shared = new SharedStore(source);
  const agents = storedAgentIds(source).map((agentId) => new AgentStore(source, agentId));
  try {
    let sessions = 0;
    const countSession = (): void => {
      if (++sessions % 1000 === 0) progress(`imported ${sessions} sessions`);
    };
    let rows = await upload(host, shared.db, [SHARED_SCOPE], () => {});
    for (const { db, agentId } of agents) {
      rows += await upload(host, db, [outboxScope(agentId)], () => {});
      rows += await upload(host, db, ownersIn(db), countSession);
    }
    // As after a restart, which also gives each its timers and its run.
    for (const key of agents.flatMap((store) => store.sessions.unfinished()))
      await host.writer.run(key, { name: "signal", input: { signal: { type: "resume" } } });
    return { sessions, rows };
  } finally {
    for (const { db } of [shared, ...agents]) db.close();
  }
}

type ImportOptions = GatewayOptions & Required<Pick<GatewayOptions, "log">>;

/** The balancer passes Restate's calls on only to a machine whose `/healthz` answers. */
async function serveHealth(options: ImportOptions): Promise<Server> {
  const { host, port } = listenerSettings(options);
  const server = createServer(({ url }, response) => response.writeHead(url === "/healthz" ? 200 : 503).end());
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    throw new UserError(`Cannot answer health checks on ${host} port ${port} (gateway.port): ${messageOf(error)}.`);
  });
  return server;
}

/** Runs `work` as a gateway of the cluster that takes no run and reads no account. */
async function asMember<T>(options: ImportOptions, work: (host: ClusterHost) => Promise<T>): Promise<T> {
  const settings = clusterSettings(options.config);
  const gateway = new Gateway({ ...options, host: (ports) => new ClusterHost(settings, ports) });
  let health: Server | undefined;
  try {
    health = await serveHealth(options);
    return await work(gateway.host as ClusterHost);
  } finally {
    health?.close().closeAllConnections();
    await gateway.close();
  }
}

/** Moves a gateway's own data into a cluster that holds nothing yet. Nothing is touched until that is known. */
export async function importIntoCluster(options: ImportOptions): Promise<Imported> {
  const { stateDir, log } = options;
  const source = importFolder(stateDir);
  if (!existsSync(source) && (readMembership(stateDir) || !hasOwnData(stateDir)))
    throw new UserError(`${stateDir} has no data of its own to import.`);

  if (!readMembership(stateDir)) {
    const { logEnd, clusterId } = await asMember(options, (host) => host.introduce());
    if (logEnd > 0) {
      throw new UserError(
        "The cluster holds data already. Import before any gateway starts, or use another cluster.name.",
      );
    }
    // The directory's databases make way for its copy of the cluster.
    const lock = tryLockState(stateDir);
    if (!lock) throw new StateInUseError(stateDir);
    try {
      moveDatabases(stateDir, source);
      saveMembership(stateDir, { clusterId });
    } finally {
      lock.release();
    }
  }
  const counts = await asMember(options, async (host) => {
    await host.join();
    host.writer.open();
    return uploadAll(host, source, (text) => log.info(text));
  });
  const keptIn = join(stateDir, `before-cluster-${Date.now()}`);
  renameSync(source, keptIn);
  return { ...counts, keptIn };
}
