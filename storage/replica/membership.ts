import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fromJson } from "../database.ts";
import { replaceFile } from "../sync.ts";

/** Says that a state directory holds a copy of a cluster's data. */
export interface Membership {
  clusterId: string;
  /** The newest that this gateway has been given. */
  epoch?: number;
  /** It has been asked about the whole cluster, so it keeps all that it has copied. */
  keepsAll?: boolean;
}

export const membershipFile = (stateDir: string): string => join(stateDir, "cluster.json");

export function readMembership(stateDir: string): Membership | undefined {
  const file = membershipFile(stateDir);
  return existsSync(file) ? fromJson(readFileSync(file, "utf8")) : undefined;
}

export function updateMembership(stateDir: string, changes: Partial<Membership>): void {
  replaceFile(membershipFile(stateDir), JSON.stringify({ ...readMembership(stateDir), ...changes }));
}
