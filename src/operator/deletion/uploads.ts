import { readdir, rm, rmdir, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Leftovers } from "../../../storage/shared/deletions.ts";
import { syncPath } from "../../../storage/sync.ts";
import { folderOf } from "../../agent/media/inbox.ts";

const RANDOM_ID_LENGTH = 36;

/** A saved file's path without the name that its sender gave it. */
export const randomStart = (path: string): string => path.slice(0, path.lastIndexOf("/") + 1 + RANDOM_ID_LENGTH);

/** All of a session's folder goes but `kept`: a file whose message was deleted earlier is in no transcript. */
export function folderLeftover(agentId: string, key: string, kept: string[]): Leftovers["folders"][number] {
  // A file's time is the machine's, whatever the gateway's clock says.
  return { agentId, folder: folderOf(key), kept: kept.map(randomStart), until: Date.now() };
}

function ifMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT") throw error;
  return undefined;
}

/** The paths in a folder of an inbox, the deepest first. */
async function pathsIn(inbox: string, folder: string): Promise<string[]> {
  const names = (await readdir(join(inbox, folder), { recursive: true }).catch(ifMissing)) ?? [];
  return names.map((name) => join(folder, name)).sort((a, b) => b.length - a.length);
}

async function remove(file: string): Promise<void> {
  await rm(file, { force: true });
  syncPath(dirname(file));
}

/** Removes an agent's leftovers from one of its inboxes. */
export async function removeUploads(
  inbox: string,
  { folders, looseFiles }: Pick<Leftovers, "folders" | "looseFiles">,
): Promise<void> {
  for (const { folder, kept, until } of folders) {
    for (const path of [...(await pathsIn(inbox, folder)), folder]) {
      const stats = await stat(join(inbox, path)).catch(ifMissing);
      // One that is not empty stays.
      if (stats?.isDirectory()) await rmdir(join(inbox, path)).catch(() => {});
      else if (stats && Math.floor(stats.mtimeMs) <= until && !kept.includes(randomStart(path)))
        await remove(join(inbox, path));
    }
  }
  const starts = new Set(looseFiles.map(({ start }) => start));
  for (const name of (starts.size > 0 && (await readdir(inbox).catch(ifMissing))) || [])
    if (starts.has(randomStart(basename(name)))) await remove(join(inbox, name));
}
