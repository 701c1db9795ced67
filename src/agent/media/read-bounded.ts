import { UserError } from "../../errors.ts";

const MAX_MEGABYTES = 20;

/** Gathers a file's bytes, and stops reading as soon as there are too many. */
export async function readBounded(chunks: AsyncIterable<Uint8Array>): Promise<Buffer> {
  const kept: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > MAX_MEGABYTES * 2 ** 20) throw new UserError(`it is larger than ${MAX_MEGABYTES} MB`);
    kept.push(chunk);
  }
  if (bytes === 0) throw new UserError("it is empty");
  return Buffer.concat(kept);
}
