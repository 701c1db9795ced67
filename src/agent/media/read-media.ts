import { constants, createReadStream } from "node:fs";
import { open, realpath, stat } from "node:fs/promises";
import { isAbsolute, relative, resolve, sep } from "node:path";
import { readBounded } from "../../../channels/shared/download.ts";
import { UserError } from "../../errors.ts";

const MAX_MEGABYTES = 20;

/** Gathers a file's bytes, and stops reading as soon as there are too many. */
export async function readMedia(chunks: AsyncIterable<Uint8Array>): Promise<Buffer> {
  const bytes = await readBounded(chunks, MAX_MEGABYTES * 2 ** 20);
  if (!bytes) throw new UserError(`it is larger than ${MAX_MEGABYTES} MB`);
  if (bytes.length === 0) throw new UserError("it is empty");
  return bytes;
}

export async function readWorkspaceFile(path: string, workspace: string, signal: AbortSignal): Promise<Buffer> {
  const [root, real] = await Promise.all([workspace, resolve(workspace, path)].map(realPathIfAny));
  // One answer for "missing" and "outside", so that asking reveals nothing about the rest of the disk.
  if (!root || !real || !isInside(root, real)) throw new UserError("there is no such file in the agent's workspace");
  if (!(await stat(real)).isFile()) throw new UserError("it is not a regular file");
  // In case it has been swapped for a link or a pipe since the checks.
  const fd = await open(real, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  return readMedia(createReadStream(real, { fd, signal }));
}

function realPathIfAny(path: string): Promise<string | undefined> {
  return realpath(path).catch(() => undefined);
}

function isInside(root: string, path: string): boolean {
  const way = relative(root, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}
