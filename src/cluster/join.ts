import { existsSync } from "node:fs";
import { hasOwnData, importFolder, readMembership } from "../../storage/replica/membership.ts";
import { UserError } from "../errors.ts";
import { FORMAT, HUB_KEY, type Welcome } from "./protocol.ts";
import type { Restate } from "./restate.ts";

/** A gateway's own data would be neither seen by the others nor kept apart from theirs. */
export function checkMayJoin(stateDir: string): void {
  if (existsSync(importFolder(stateDir)))
    throw new UserError(`An import from ${stateDir} is not finished. Run \`chartroom cluster import\` again.`);
  if (readMembership(stateDir) || !hasOwnData(stateDir)) return;
  throw new UserError(
    `${stateDir} holds the data of a gateway that ran on its own. Move it into the cluster with ` +
      "`chartroom cluster import`, or start with an empty directory.",
  );
}

/** Tells Restate where the gateways are, and makes sure that the state directory is no copy of another cluster. */
export async function introduce(restate: Restate, stateDir: string, position: number): Promise<Welcome> {
  const known = readMembership(stateDir);
  await restate.register();
  const welcome = await restate.call<Welcome>("hub", HUB_KEY, "join", {});
  if (welcome.format !== FORMAT)
    throw new UserError(`The cluster's data is of format ${welcome.format}, and this Chartroom has ${FORMAT}.`);
  if (known && (known.clusterId !== welcome.clusterId || position > welcome.logEnd)) {
    throw new UserError(
      `${stateDir} is a copy of another cluster, or of this one before Restate lost data. Start with an empty ` +
        "directory, or delete its cluster.json and run `chartroom cluster import` to fill a new cluster from it.",
    );
  }
  return welcome;
}
