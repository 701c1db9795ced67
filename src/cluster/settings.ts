import type { Config } from "../config/schema.ts";
import { UserError } from "../errors.ts";

type Block = NonNullable<Config["cluster"]>;

export type ClusterSettings = Block & Required<Pick<Block, "host" | "port" | "name">>;

export function clusterSettings({ cluster: block }: Config): ClusterSettings {
  if (!block) throw new UserError("The config has no `cluster` block. docs/cluster.md shows one.");
  const { host = "127.0.0.1", port = 9080, name = "Chartroom" } = block;
  return { ...block, host, port, name };
}
