import { checkMayJoin } from "../storage/moving.ts";
import { UserError } from "./errors.ts";
import type { HostFactory } from "./host/host.ts";
import type { Installation } from "./installation.ts";
import type { VisitOptions } from "./migration/visit.ts";

// The one place that chooses a host. The cluster's code is loaded only for a config that asks for it.

/** Nothing stands for the default host. */
export async function hostFor({ config, stateDir }: Installation): Promise<HostFactory | undefined> {
  if (!config.cluster) return undefined;
  checkMayJoin(stateDir);
  const [{ ClusterHost }, { afterMigration }] = await Promise.all([
    import("./cluster/host.ts"),
    import("./migration/format.ts"),
  ]);
  return (ports) => new ClusterHost(ports, afterMigration);
}

function needsGateway(): never {
  throw new UserError("On a cluster, only a running gateway can change anything. Run this where one is.");
}

/** For a command that takes the place of a gateway which is not running. */
export const hostForCommand = ({ config }: Installation): HostFactory | undefined => config.cluster && needsGateway;

/** Brings a state directory that is a copy up to date, while its gateway is not running. */
export async function catchUpAlone(options: VisitOptions): Promise<void> {
  const { withCopy } = await import("./migration/visit.ts");
  await withCopy(options, ({ reader }) => reader.read("all", () => {}));
}
