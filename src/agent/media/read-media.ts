import { constants, createReadStream } from "node:fs";
import { open, realpath, stat } from "node:fs/promises";
import { DOWNLOAD_LIMIT_MB, MAX_MEDIA_BYTES, readBounded } from "../../../channels/shared/download.ts";
import { isInside } from "../../config/paths.ts";
import { UserError } from "../../errors.ts";

/** Gathers a file's bytes, and stops reading as soon as there are too many. */
export async function readMedia(chunks: AsyncIterable<Uint8Array>): Promise<Buffer> {
  const bytes = await readBounded(chunks, MAX_MEDIA_BYTES);
  if (!bytes) throw new UserError(`it is larger than ${DOWNLOAD_LIMIT_MB} MB`);
  if (bytes.length === 0) throw new UserError("it is empty");
  return bytes;
}

/** Reads a file that, with links followed, is inside one of the folders. */
export async function readFileWithin(path: string, folders: readonly string[], signal: AbortSignal): Promise<Buffer> {
  const [real, ...roots] = await Promise.all([path, ...folders].map((one) => realpath(one).catch(() => undefined)));
  // One answer for "missing" and "outside", so that asking reveals nothing about the rest of the disk.
  if (!real || !roots.some((root) => root && isInside(root, real)))
    throw new UserError("there is no such file in the agent's workspace, or none that you may use here");
  if (!(await stat(real)).isFile()) throw new UserError("it is not a regular file");
  // In case it has been swapped for a link or a pipe since the checks.
  const fd = await open(real, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  return readMedia(createReadStream(real, { fd, signal }));
}
