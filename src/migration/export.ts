import { tryLockState } from "../../storage/lock.ts";
import { checkMayJoin, isCopy, makeOwn } from "../../storage/moving.ts";
import { UserError } from "../errors.ts";
import { StateInUseError } from "../gateway.ts";
import { haveGatewaysStopped, type VisitOptions, withCopy } from "./visit.ts";

/** Makes the state directory a whole copy of the cluster, on which a gateway can go on alone. */
export async function exportFromCluster(options: VisitOptions): Promise<void> {
  if (!isCopy(options.stateDir)) checkMayJoin(options.stateDir);
  await withCopy(options, async ({ restate, reader }) => {
    if (!(await haveGatewaysStopped(restate)))
      throw new UserError("The cluster still has gateways, which would go on without this copy. Stop them first.");
    await reader.read("all", () => {});
  });
  exportAsIs(options.stateDir);
}

/** For a backup, or when Restate's data is lost: what the directory has is taken for all that there is. */
export function exportAsIs(stateDir: string): void {
  if (!isCopy(stateDir)) throw new UserError(`${stateDir} is no copy of a cluster's data.`);
  const lock = tryLockState(stateDir);
  if (!lock) throw new StateInUseError(stateDir);
  try {
    makeOwn(stateDir);
  } finally {
    lock.release();
  }
}
