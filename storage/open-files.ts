import { readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import type { StorageFault } from "./faults.ts";
import { isStateInUse } from "./lock.ts";

/** Tells other commands which files the gateway has open. */
export const OPEN_FILES = ".gateway.open";

export type Loss = Pick<StorageFault, "file"> & { kind: "deleted" | "replaced" };

/** No other file can get an inode while it is open. */
function inodeOf(file: string): string | undefined {
  try {
    return String(statSync(file, { bigint: true }).ino);
  } catch (error) {
    if (/^(?:ENOENT|ENOTDIR)$/.test((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}

function lossOf(file: string, opened: string): Loss | undefined {
  const inode = inodeOf(file);
  return inode === opened ? undefined : { file, kind: inode === undefined ? "deleted" : "replaced" };
}

/** Notices when a path no longer leads to the file that was opened by it. SQLite would go on writing to that. */
export class OpenFiles {
  readonly #inodes = new Map<string, string>();

  constructor(private readonly stateDir: string) {}

  /** Those that do not exist are left out. */
  add(...files: string[]): void {
    for (const file of files) {
      const inode = inodeOf(file);
      if (inode !== undefined) this.#inodes.set(file, inode);
    }
    const list = [...this.#inodes].map(([file, inode]) => [relative(this.stateDir, file), inode]);
    try {
      writeFileSync(join(this.stateDir, OPEN_FILES), JSON.stringify(list), { mode: 0o600 });
    } catch {
      // A full disk must not stop the gateway, whose own checks do not need the list.
    }
  }

  lossOf(file: string): Loss | undefined {
    const opened = this.#inodes.get(file);
    return opened === undefined ? undefined : lossOf(file, opened);
  }

  close(): void {
    rmSync(join(this.stateDir, OPEN_FILES), { force: true });
  }
}

function listedIn(stateDir: string): [path: string, inode: string][] {
  try {
    return JSON.parse(readFileSync(join(stateDir, OPEN_FILES), "utf8")) as [string, string][];
  } catch {
    return [];
  }
}

/** For another process: a file that the running gateway has open, and that is no longer in its place. */
export function lossUnderGateway(stateDir: string): Loss | undefined {
  const [loss] = listedIn(stateDir).flatMap(([path, inode]) => lossOf(join(stateDir, path), inode) ?? []);
  // A gateway that was killed leaves its list behind. The lock is tried last, since that could turn one away.
  return loss && isStateInUse(stateDir) ? loss : undefined;
}
