import { hash, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { cp, lstat, mkdir, readdir, rename, rm, rmdir, writeFile } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import type { Attachment } from "../../../machines/message.ts";
import type { TranscriptEntry } from "../../../machines/transcript.ts";
import { resolvePath, workspaceDir } from "../../config/paths.ts";
import type { Config } from "../../config/schema.ts";

// A received file is saved as `<session>/<chat>/<random ID>-<name>`. The model knows it as `inbox/` and that path.
// Release 0.1.0 saved it as `<random ID>-<name>`, and only a transcript says whose such a file is.

const INBOX = "inbox";
const RANDOM_ID = String.raw`[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}`;
const SAVED_NAME = new RegExp(`^${RANDOM_ID}-`);
const FOLDER_NAME = /^[\da-f]{16}$/;
/** The line that announces a saved file. A file's own text cannot pass for it, since each of its lines is quoted. */
const ANNOUNCEMENT = new RegExp(
  String.raw`^(?:\[Attachment not shown|Attached file ).* as ${INBOX}/((?:[\da-f]{16}/){0,2}${RANDOM_ID}-[\w.-]*)(?:\]| \(untrusted content\):)(?:\n|$)`,
);
const CLOSED = "CLOSED.txt";
const WHY_CLOSED =
  "A guest's turn has used an MCP server, so received files are no longer kept here. They are in `guests.inboxDir`.\n";

/** The two folders in which an agent's received files can be. */
export interface Inboxes {
  /** `inbox` in the workspace, which an MCP server may be able to read. */
  inWorkspace: string;
  /** Outside the workspace. Only the gateway reads it. */
  private: string;
}

export interface FileOwner {
  sessionKey: string;
  /** Its `chatKey`. */
  chat: string;
}

export function inboxesOf(config: Config, stateDir: string, agentId: string): Inboxes {
  return {
    inWorkspace: join(workspaceDir(config, stateDir, agentId), INBOX),
    private: resolvePath(config.guests?.inboxDir ?? INBOX, stateDir),
  };
}

/** A key can hold any character, be of any length, and name a person. */
const folderName = (key: string): string => hash("sha256", key, "hex").slice(0, 16);

/** The folder of a session's files, or of one of its chats', within either inbox. */
export function folderOf(sessionKey: string, chat?: string): string {
  return chat === undefined ? folderName(sessionKey) : `${folderName(sessionKey)}/${folderName(chat)}`;
}

/** A path within an inbox, as the model knows it. */
export const nameForModel = (path: string): string => `${INBOX}/${path}`;

/** Whether a path within an inbox is one that release 0.1.0 made. */
export const isFlat = (path: string): boolean => SAVED_NAME.test(path);

/** Whether a name at the top of an inbox is one that the gateway made. */
export const isSaved = (name: string): boolean => SAVED_NAME.test(name) || FOLDER_NAME.test(name);

/** The paths within an inbox of the files that were saved for an entry. */
export function filesSavedFor(entry: TranscriptEntry): string[] {
  if (entry.role !== "user") return [];
  // The first part has what was typed, if anything was.
  const parts = entry.content.slice(entry.said.some(({ text }) => text !== "") ? 1 : 0);
  return parts.flatMap((part) => (part.type === "text" && ANNOUNCEMENT.exec(part.text)?.[1]) || []);
}

/** Returns the file's name for the model. */
export async function saveToInbox(
  inbox: string,
  { sessionKey, chat }: FileOwner,
  { fileName, kind }: Attachment,
  bytes: Uint8Array,
): Promise<string> {
  const folder = folderOf(sessionKey, chat);
  const path = `${folder}/${randomUUID()}-${(fileName ?? kind).replace(/[^\w.-]+/g, "_").slice(-50)}`;
  await mkdir(join(inbox, folder), { recursive: true, mode: 0o700 });
  await writeFile(join(inbox, path), bytes, { mode: 0o600 });
  return nameForModel(path);
}

function ignoreMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT") throw error;
  return undefined;
}

/** What the gateway made in an inbox, each folder after its content. Anything else there is somebody's own. */
async function* savedIn(inbox: string, folder = ""): AsyncGenerator<{ path: string; isFolder: boolean }> {
  for (const entry of (await readdir(join(inbox, folder), { withFileTypes: true }).catch(ignoreMissing)) ?? []) {
    const path = posix.join(folder, entry.name);
    if (entry.isFile() && SAVED_NAME.test(entry.name)) yield { path, isFolder: false };
    if (!entry.isDirectory() || !FOLDER_NAME.test(entry.name)) continue;
    yield* savedIn(inbox, path);
    yield { path, isFolder: true };
  }
}

/** The paths within an inbox of the saved files in one of its folders. */
export async function filesIn(inbox: string, folder: string): Promise<string[]> {
  const files: string[] = [];
  for await (const { path, isFolder } of savedIn(inbox, folder)) if (!isFolder) files.push(path);
  return files;
}

const removeIfEmpty = (folder: string): Promise<void> => rmdir(folder).catch(() => {});

/** Deletes the saved files that have not changed since `cutoff`, and the folders that have been empty since then. */
export async function pruneInbox(inbox: string, cutoff: number): Promise<void> {
  if (!existsSync(inbox)) return;
  for await (const { path, isFolder } of savedIn(inbox)) {
    const found = join(inbox, path);
    const stats = await lstat(found).catch(ignoreMissing);
    if (stats && stats.mtimeMs < cutoff) await (isFolder ? removeIfEmpty(found) : rm(found, { force: true }));
  }
}

async function move(from: string, to: string): Promise<void> {
  await mkdir(dirname(to), { recursive: true, mode: 0o700 });
  try {
    await rename(from, to);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EXDEV") throw error;
    await cp(from, to, { preserveTimestamps: true });
    await rm(from, { force: true });
  }
}

/** Whether new files have to stay out of the workspace, whoever sent them. */
export const isClosed = ({ inWorkspace }: Inboxes): boolean => existsSync(join(inWorkspace, CLOSED));

/** Moves every saved file out of the workspace, and keeps later ones out. Returns how many it moved. */
export async function closeWorkspaceInbox(inboxes: Inboxes): Promise<number> {
  const { inWorkspace } = inboxes;
  if (!existsSync(inWorkspace)) return 0;
  if (!isClosed(inboxes)) await writeFile(join(inWorkspace, CLOSED), WHY_CLOSED);
  let moved = 0;
  for await (const { path, isFolder } of savedIn(inWorkspace)) {
    if (isFolder) await removeIfEmpty(join(inWorkspace, path));
    else {
      // Another guest's turn may be moving it too.
      await move(join(inWorkspace, path), join(inboxes.private, path)).catch(ignoreMissing);
      moved++;
    }
  }
  return moved;
}
