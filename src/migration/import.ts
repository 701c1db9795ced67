import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { hasOwnData, importFolder, isCopy, moveDatabases } from "../../storage/moving.ts";
import { readMembership, updateMembership } from "../../storage/replica/membership.ts";
import { serveEndpoint } from "../cluster/endpoint.ts";
import { HEAD_PREFIX } from "../cluster/protocol.ts";
import { quoted, type Restate } from "../cluster/restate.ts";
import { UserError } from "../errors.ts";
import { checkFormat, storedIdentity } from "./format.ts";
import { upload, type Uploaded } from "./upload.ts";
import { haveGatewaysStopped, type VisitOptions, withRestate } from "./visit.ts";

export interface Moved extends Uploaded {
  /** Where the databases that were uploaded are now. */
  keptIn: string;
}

async function holdsData(restate: Restate): Promise<boolean> {
  const sql = `SELECT key FROM state WHERE service_name = ${quoted(restate.nameOf("Partition"))} AND key LIKE '${HEAD_PREFIX}%' LIMIT 1`;
  return (await restate.query(sql)).length > 0;
}

function checkHasData(stateDir: string): void {
  if (isCopy(stateDir)) {
    throw new UserError(
      `${stateDir} has no data of its own to import: it is a copy of a cluster's, and maybe of only a part. To fill a new ` +
        "cluster from it, first run `chartroom cluster export`, with --as-is if the old one is lost.",
    );
  }
  if (!hasOwnData(stateDir)) throw new UserError(`${stateDir} has no data of its own to import.`);
}

/** Moves a gateway's own data into a cluster that holds nothing yet. Nothing is touched until that is known. */
export async function importIntoCluster(options: VisitOptions): Promise<Moved> {
  const { stateDir, log } = options;
  const source = importFolder(stateDir);
  if (!existsSync(source)) checkHasData(stateDir);

  return withRestate(options, async (restate) => {
    await serveEndpoint(restate);
    checkFormat((await storedIdentity(restate))?.format);
    const { clusterId, format, partitions, unfinished } = await restate.join();
    const identity = { clusterId, format, partitions, unfinished: "import" } as const;
    const hasBegun = readMembership(stateDir)?.clusterId === clusterId;
    if (!hasBegun) {
      if (unfinished === "migrate" || (await holdsData(restate)) || !(await haveGatewaysStopped(restate))) {
        throw new UserError(
          "The cluster holds data already, or has gateways. Import before any gateway starts, or use another cluster.name.",
        );
      }
      // From now on no gateway starts. The directory's databases make way for its copy of the cluster.
      await restate.hub("refound", identity);
      moveDatabases(stateDir, source);
      updateMembership(stateDir, { clusterId });
    }
    // Once it has been finished, gateways may have written newer data.
    const counts = hasBegun && !unfinished ? { sessions: 0, rows: 0 } : await upload(restate, source, identity, log);
    const keptIn = join(stateDir, `before-cluster-${Date.now()}`);
    renameSync(source, keptIn);
    return { ...counts, keptIn };
  });
}
