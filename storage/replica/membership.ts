import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fromJson } from "../database.ts";

/** Says that a state directory holds a copy of a cluster's data. */
export interface Membership {
  clusterId: string;
}

export const membershipFile = (stateDir: string): string => join(stateDir, "cluster.json");

/** Where a gateway's own databases are while they are being imported. */
export const importFolder = (stateDir: string): string => join(stateDir, "importing");

export function readMembership(stateDir: string): Membership | undefined {
  const file = membershipFile(stateDir);
  return existsSync(file) ? fromJson(readFileSync(file, "utf8")) : undefined;
}

export function saveMembership(stateDir: string, membership: Membership): void {
  writeFileSync(membershipFile(stateDir), JSON.stringify(membership), { mode: 0o600, flush: true });
}
