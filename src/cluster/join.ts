import { existsSync } from "node:fs";
import { fromJson } from "../../storage/database.ts";
import { hasOwnData, importFolder, readMembership } from "../../storage/replica/membership.ts";
import { UserError } from "../errors.ts";
import type { Welcome } from "./objects/hub.ts";
import { FORMAT, type Identity } from "./protocol.ts";
import { quoted, type Restate } from "./restate.ts";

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

/** Read without a handler, since registering this version's would break the gateways of another. */
export async function storedIdentity(restate: Restate): Promise<Identity | undefined> {
  const [row] = await restate.query<{ json: string }>(
    `SELECT value_utf8 AS json FROM state
     WHERE service_name = ${quoted(restate.nameOf("Hub"))} AND scope IS NULL AND service_key = 'hub' AND key = 'identity'`,
  );
  return row && fromJson(row.json);
}

/** Tells Restate where the gateways are, and founds the cluster if there is none. */
export async function introduce(restate: Restate): Promise<Welcome> {
  const { format = FORMAT } = (await storedIdentity(restate)) ?? {};
  const advice = format < FORMAT ? "Stop all gateways, and run `chartroom cluster migrate`." : "Upgrade Chartroom.";
  if (format !== FORMAT) throw new UserError(`The cluster's data is of format ${format}, and not ${FORMAT}. ${advice}`);
  await restate.register();
  return restate.hub("join", { partitions: restate.settings.partitions });
}

/** `epoch` is the newest that the state directory has heard of. */
export function checkBelongs(stateDir: string, epoch: number, welcome: Welcome): void {
  if (welcome.unfinished)
    throw new UserError(
      `The cluster is half filled. Run \`chartroom cluster ${welcome.unfinished}\` again where it began.`,
    );
  const known = readMembership(stateDir);
  if (!known || (known.clusterId === welcome.clusterId && epoch <= welcome.epoch)) return;
  throw new UserError(
    `${stateDir} is a copy of another cluster, or of this one before Restate lost data. Start with an empty ` +
      "directory, or fill a new cluster from it with `chartroom cluster export --as-is` and `chartroom cluster import`.",
  );
}
