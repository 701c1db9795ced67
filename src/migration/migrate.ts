import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { importFolder } from "../../storage/moving.ts";
import { serveEndpoint } from "../cluster/endpoint.ts";
import { DEFAULT_PARTITIONS, FORMAT } from "../cluster/protocol.ts";
import type { Restate } from "../cluster/restate.ts";
import { UserError } from "../errors.ts";
import { type Admin, copyOut, deleteOldState, oldGatewaysRun, stopOldWork } from "./format-1.ts";
import { checkFormat, storedIdentity } from "./format.ts";
import type { Moved } from "./import.ts";
import { upload } from "./upload.ts";
import { type VisitOptions, withRestate } from "./visit.ts";

const adminOf = (restate: Restate): Admin => ({
  query: (sql) => restate.query(sql),
  request: (method, path, body) => restate.admin(method, path, body),
});

/**
 * Takes a cluster from format 1 to today's. The old data stays in Restate until all of the new is there, and no gateway
 * of either format starts in between, so it can be run again wherever it broke off. Returns nothing if it was done.
 */
export function migrateCluster(options: VisitOptions): Promise<Moved | undefined> {
  const { stateDir, log } = options;
  const folder = join(stateDir, "migrating");
  return withRestate(options, async (restate) => {
    const { name, partitions = DEFAULT_PARTITIONS } = restate.settings;
    const admin = adminOf(restate);
    const found = await storedIdentity(restate);
    if (!found) throw new UserError(`Restate has no cluster by the name ${name}, so there is nothing to migrate.`);
    if (found.format > FORMAT) checkFormat(found.format);

    let counts = { sessions: 0, rows: 0 };
    if (found.format < FORMAT || found.unfinished === "migrate") {
      if (existsSync(importFolder(stateDir)))
        throw new UserError(`An import from ${stateDir} is not finished. Finish it with the version that began it.`);
      if (found.format < FORMAT && (await oldGatewaysRun(admin, name)))
        throw new UserError("A gateway of the old version is running. Stop them all first.");
      await stopOldWork(admin, name, folder);
      await serveEndpoint(restate);
      await restate.register();
      const count = found.format < FORMAT ? partitions : found.partitions;
      const identity = {
        clusterId: found.clusterId,
        format: FORMAT,
        partitions: count,
        unfinished: "migrate",
      } as const;
      await restate.hub("refound", identity);
      await copyOut(admin, name, folder, (text) => log.info(text));
      counts = await upload(restate, folder, identity, log);
    }
    await deleteOldState(admin, name);
    if (!existsSync(folder)) return undefined;
    const keptIn = join(stateDir, `before-migration-${Date.now()}`);
    renameSync(folder, keptIn);
    return { ...counts, keptIn };
  });
}
