import { ChannelError } from "../contract.ts";
import { isFinalStatus, request } from "./http.ts";

export const DOWNLOAD_LIMIT_MB = 20;
export const MAX_MEDIA_BYTES = DOWNLOAD_LIMIT_MB * 1024 * 1024;

/** The bytes of a stream, or undefined as soon as there are more than `limit`. */
export async function readBounded(stream: AsyncIterable<Uint8Array>, limit: number): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > limit) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** An attachment's bytes. Reading stops as soon as there are too many. */
export async function readAttachment(stream: AsyncIterable<Uint8Array>): Promise<Buffer> {
  const bytes = await readBounded(stream, MAX_MEDIA_BYTES);
  if (!bytes) throw new ChannelError("permanent", `The file is larger than ${DOWNLOAD_LIMIT_MB} MB`);
  return bytes;
}

/** Fetches an attachment. A redirect to another origin is followed without the `Authorization` header. */
export async function download(platform: string, url: string | URL, init: RequestInit): Promise<Buffer> {
  const { ok, status, body } = await request(`${platform}'s file download`, url, init);
  if (ok && body) return readAttachment(body);
  await body?.cancel();
  const failure = isFinalStatus(status) ? "permanent" : "transient";
  throw new ChannelError(failure, `${platform} refused a file download (${status})`);
}

/** Checks an address that came in a message: it must be at `apiRoot`, or over HTTPS in one of the platform's domains. */
export function platformUrl(address: string, domains: readonly string[], apiRoot: string): URL {
  const url = URL.parse(address);
  const isOwn = url?.protocol === "https:" && domains.some((domain) => `.${url.hostname}`.endsWith(`.${domain}`));
  if (url && (isOwn || url.origin === new URL(apiRoot).origin)) return url;
  throw new ChannelError("permanent", "The file is not on one of the platform's own hosts");
}
