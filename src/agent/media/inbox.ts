import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { lstat, mkdir, opendir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Attachment } from "../../../machines/message.ts";

const INBOX = "inbox";
const SAVED_NAME = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}-/;

/** Leaves a file where the agent's tools can reach it. The name cannot be guessed from another conversation. */
export async function saveToInbox(
  workspace: string,
  { fileName, kind }: Attachment,
  bytes: Uint8Array,
): Promise<string> {
  const path = join(INBOX, `${randomUUID()}-${(fileName ?? kind).replace(/[^\w.-]+/g, "_").slice(-50)}`);
  await mkdir(join(workspace, INBOX), { recursive: true, mode: 0o700 });
  await writeFile(join(workspace, path), bytes, { mode: 0o600 });
  return path;
}

/** Deletes the saved files that have not changed since `cutoff`. Anything else in the folder is somebody's own. */
export async function pruneInbox(workspace: string, cutoff: number): Promise<void> {
  const inbox = join(workspace, INBOX);
  if (!existsSync(inbox)) return;
  for await (const entry of await opendir(inbox)) {
    const path = join(inbox, entry.name);
    if (entry.isFile() && SAVED_NAME.test(entry.name) && (await lstat(path)).mtimeMs < cutoff)
      await rm(path, { force: true });
  }
}
