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
