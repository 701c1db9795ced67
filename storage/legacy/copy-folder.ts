import { constants, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { dirname, join } from "node:path";

// A copy of a database holds people's words and keys, so its folder must not outlast its process.

const PREFIX = "chartroom-import-";
const NAME = /^chartroom-import-(\d+)-\w{6}$/;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const folders = new Set<string>();

const remove = (folder: string): void => rmSync(folder, { recursive: true, force: true });

function removeOwn(): void {
  for (const folder of folders) remove(folder);
}

function unwatch(): void {
  process.off("exit", removeOwn);
  for (const signal of SIGNALS) process.off(signal, onSignal);
}

/** Where the program listens too, it decides when the process ends. */
function onSignal(signal: NodeJS.Signals): void {
  if (process.listenerCount(signal) > 1) return;
  removeOwn();
  unwatch();
  process.kill(process.pid, signal);
}

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}

/**
 * Removes what processes that were killed left in `dir`. Their IDs may have been given out again, to this process too,
 * but no other is at work in a state directory whose lock this one holds.
 */
export function removeLeftCopies(dir: string, { isLocked = false } = {}): void {
  for (const name of readdirSync(dir)) {
    const pid = Number(NAME.exec(name)?.[1]);
    const folder = join(dir, name);
    try {
      if (pid === process.pid ? !folders.has(folder) : pid > 0 && (isLocked || hasEnded(pid))) remove(folder);
    } catch {
      // It is another user's.
    }
  }
}

export function makeCopyFolder(dir: string): string {
  removeLeftCopies(dir);
  if (!process.listeners("exit").includes(removeOwn)) {
    process.on("exit", removeOwn);
    // First, so that it counts a listener that only hears one signal.
    for (const signal of SIGNALS) process.prependListener(signal, onSignal);
  }
  const folder = mkdtempSync(join(dir, `${PREFIX}${process.pid}-`));
  folders.add(folder);
  return folder;
}

export function removeCopyFolder(folder: string): void {
  remove(folder);
  folders.delete(folder);
  // A signal that has come meanwhile is only heard in the event loop's next round.
  setImmediate(() => setImmediate(() => folders.size === 0 && unwatch()));
}

/** `copy` is a path in such a folder. */
export async function copyTo(file: string, copy: string): Promise<void> {
  try {
    await copyFile(file, copy, constants.COPYFILE_FICLONE);
  } catch (error) {
    if (!["ENOSPC", "EDQUOT"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
    throw new Error(`it is read from a copy, for which ${dirname(dirname(copy))} has no room`, { cause: error });
  }
}
