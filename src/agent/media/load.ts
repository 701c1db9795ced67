import { basename, resolve } from "node:path";
import { unescape } from "node:querystring";
import { fileURLToPath } from "node:url";
import { mediaKindOf } from "../../../channels/shared/content.ts";
import type { Media } from "../../../machines/transcript.ts";
import { type Clock, systemClock, withTimeout } from "../../clock.ts";
import { messageOf, UserError } from "../../errors.ts";
import { isPublicAddress } from "./address.ts";
import type { AddressCheck } from "./download.ts";
import { readFileWithin } from "./read-media.ts";

export interface MediaOptions {
  /** Where a relative path starts. */
  workspace: string;
  /** Where a file has to be. By default, in the workspace. */
  folders?: readonly string[];
  refusesUrls?: boolean;
  /** Throws if a file within those may not be sent. It is asked before the file is looked for. */
  check?: (path: string) => void;
  signal: AbortSignal;
  /** Which IP addresses may be fetched from. By default, the public ones. */
  mayConnect?: AddressCheck;
  clock?: Clock;
}

const DOWNLOAD_SECONDS = 60;
const ANY_BYTES = "application/octet-stream";

/** Reads a file in the workspace, or downloads a public URL. The message of a failure is written for the model. */
export async function loadMedia(reference: string, options: MediaOptions): Promise<Media> {
  try {
    return await load(reference.trim(), options);
  } catch (error) {
    options.signal.throwIfAborted();
    throw new UserError(`The media cannot be sent: ${messageOf(error)}.`, { cause: error });
  }
}

async function load(reference: string, options: MediaOptions): Promise<Media> {
  options.signal.throwIfAborted();
  const { workspace, folders = [workspace], refusesUrls, signal } = options;
  const isWebUrl = /^https?:/i.test(reference);
  if (isWebUrl && refusesUrls) throw new UserError("no file from a URL can be sent here, so put the link in the text");
  if (isWebUrl) return fromWeb(new URL(reference), options);
  const isFileUrl = /^file:/i.test(reference);
  if (!isFileUrl && /^(?:data:|[a-z][a-z\d+.-]+:\/\/)/i.test(reference)) {
    throw new UserError("give a path in the agent's workspace, or an http or https URL");
  }
  const path = isFileUrl ? fileURLToPath(reference) : reference;
  options.check?.(resolve(workspace, path));
  return toMedia(await readFileWithin(resolve(workspace, path), folders, signal), basename(path));
}

async function fromWeb(
  address: URL,
  { signal, mayConnect = isPublicAddress, clock = systemClock }: MediaOptions,
): Promise<Media> {
  const { download } = await import("./download.ts");
  const expired = (): Error => new UserError(`the download took more than ${DOWNLOAD_SECONDS} s`);
  const { bytes, url, contentType } = await withTimeout(clock, DOWNLOAD_SECONDS * 1000, expired, (late) =>
    download(address, mayConnect, AbortSignal.any([signal, late])),
  );
  const name = basename(unescape(url.pathname)).replace(/[\p{Cc}\\]/gu, "_");
  return toMedia(bytes, name, contentType?.endsWith("/octet-stream") ? undefined : contentType);
}

async function toMedia(bytes: Buffer, name: string, declaredType?: string): Promise<Media> {
  const { default: mime } = await import("mime");
  const mimeType = declaredType || (mime.getType(name) ?? ANY_BYTES);
  const extension = mime.getType(name) || mimeType === ANY_BYTES ? null : mime.getExtension(mimeType);
  const fileName = `${name || "file"}${extension ? `.${extension}` : ""}`;
  return { kind: mediaKindOf(mimeType), mimeType, fileName, data: bytes.toString("base64") };
}
