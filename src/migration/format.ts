import { fromJson } from "../../storage/database.ts";
import { emptyOldCopy } from "../../storage/moving.ts";
import { readMembership } from "../../storage/replica/membership.ts";
import { FORMAT, type Identity } from "../cluster/protocol.ts";
import { quoted, type Restate } from "../cluster/restate.ts";
import type { Stores } from "../decisions/stores.ts";
import { UserError } from "../errors.ts";

/** Read without a handler, since registering this version's would break the gateways of another. */
export async function storedIdentity(restate: Restate): Promise<Identity | undefined> {
  const [row] = await restate.query<{ json: string }>(
    `SELECT value_utf8 AS json FROM state
     WHERE service_name = ${quoted(restate.nameOf("Hub"))} AND scope IS NULL AND service_key = 'hub' AND key = 'identity'`,
  );
  return row && fromJson(row.json);
}

export function checkFormat(format = FORMAT): void {
  const advice = format < FORMAT ? "Stop all gateways, and run `chartroom cluster migrate`." : "Upgrade Chartroom.";
  if (format !== FORMAT) throw new UserError(`The cluster's data is of format ${format}, and not ${FORMAT}. ${advice}`);
}

/** Throws if data has yet to be moved, or is half moved, and says what to run. Otherwise it readies an old copy. */
export async function afterMigration(restate: Restate, stores: Stores): Promise<void> {
  const { clusterId, format, unfinished } = (await storedIdentity(restate)) ?? {};
  checkFormat(format);
  if (unfinished)
    throw new UserError(`The cluster is half filled. Run \`chartroom cluster ${unfinished}\` again where it began.`);
  // Only now is it known that the cluster has all that the copy has.
  if (clusterId && clusterId === readMembership(stores.stateDir)?.clusterId)
    for (const { db } of [stores.shared, ...stores.agents()]) emptyOldCopy(db);
}
