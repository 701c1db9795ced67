import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { DAMAGE_FIX } from "../../storage/faults.ts";
import { type DatabaseFault, databaseFaults } from "../../storage/integrity.ts";
import type { Blocks } from "../../storage/shared/blocks.ts";
import { SharedStore } from "../../storage/shared/store.ts";
import { messageOf } from "../errors.ts";
import { type Finding, withFix } from "./finding.ts";

const LARGE_BYTES = 200e6;

const FAULT = { severity: "error", check: "storage" } as const;

function inWords({ file, kind, detail }: DatabaseFault): Finding {
  if (kind === "refused")
    return { ...FAULT, ...withFix(detail, "Give the gateway's user the right to read and write it.") };
  return { ...FAULT, problem: `${file} is damaged: ${detail.replace(/\s+/g, " ")}`, fix: DAMAGE_FIX };
}

/** A directory that does not exist yet is judged by the one that it will be made in. */
export function whyUnwritable(dir: string): string | undefined {
  if (!existsSync(dir)) return whyUnwritable(dirname(dir));
  if (!statSync(dir).isDirectory()) return `${dir} is not a directory`;
  try {
    accessSync(dir, constants.R_OK | constants.W_OK | constants.X_OK);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

export function checkStorage(stateDir: string, onProgress: (message: string) => void): Finding[] {
  const why = whyUnwritable(stateDir);
  if (why !== undefined) {
    const fix = "Run this as the directory's owner, or choose another with --state-dir.";
    return [{ ...FAULT, problem: `The state cannot be kept in ${stateDir}: ${why}.`, fix }];
  }
  return databaseFaults(stateDir, (file, bytes) => {
    if (bytes > LARGE_BYTES) onProgress(`Checking ${file} (${Math.round(bytes / 1e6)} MB)`);
  }).map(inWords);
}

/** Nobody, if the database is not there yet. One that cannot be read has a finding of its own. */
function readShared<Row>(stateDir: string, read: (store: SharedStore) => Row[]): Row[] {
  let store: SharedStore | undefined;
  try {
    store = new SharedStore(stateDir, "read");
    return read(store);
  } catch {
    return [];
  } finally {
    store?.db.close();
  }
}

export const storedOwners = (stateDir: string): string[] => readShared(stateDir, ({ pairing }) => pairing.owners());

export function pairedSenders(stateDir: string, channel: string, accountId: string): string[] {
  return readShared(stateDir, ({ pairing }) => pairing.approved(channel, accountId));
}

export const storedBlocks = (stateDir: string): Pick<Blocks, "naming" | "isEmpty"> => ({
  naming: (channel, ids) => readShared(stateDir, ({ blocks }) => blocks.naming(channel, ids)),
  isEmpty: () => readShared(stateDir, ({ blocks }) => blocks.list()).length === 0,
});
