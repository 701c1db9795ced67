import { z } from "zod";
import { MAX_MEDIA_BYTES } from "../../../channels/shared/download.ts";
import { nameOf, SHOWN_IMAGE_TYPES } from "../../../visualizations/chat/files.ts";
import { typeOf } from "../../agent/media/file-type.ts";
import { withTimeout } from "../../clock.ts";
import { messageOf, UserError } from "../../errors.ts";
import type { Gateway } from "../../gateway.ts";
import { sessionChoice, withSession } from "./choice.ts";
import { filesIn, type FoundFile } from "./files.ts";

const DOWNLOAD_TIMEOUT_MS = 60_000;

const place = z.coerce.number().int().min(0);
const fileQuery = sessionChoice.extend({ entryId: place, index: place });

export interface Download {
  bytes: Buffer;
  /** Set if the bytes are an image of a kind that cannot hold a script. What a sender claims counts for nothing. */
  imageType?: string;
  fileName: string;
}

async function bytesOf(gateway: Gateway, { source }: FoundFile, left: AbortSignal): Promise<Buffer> {
  if ("data" in source) return Buffer.from(source.data, "base64");
  const { address, attachment } = source;
  const refusal = (why: string): UserError => new UserError(`That file cannot be had from ${address.channel}: ${why}`);
  if ((attachment.bytes ?? 0) > MAX_MEDIA_BYTES) throw refusal("it is too large.");
  const expired = (): Error => new Error("the download timed out.");
  const bytes = await withTimeout(gateway.clock, DOWNLOAD_TIMEOUT_MS, expired, (signal) =>
    gateway.connections.download(address, attachment, AbortSignal.any([signal, left])),
  ).catch((error: unknown) => {
    // An adapter's error may name an address that holds its token, which only the log takes out.
    gateway.log.warn({ channel: address.channel }, `could not fetch an attachment: ${messageOf(error)}`);
    throw refusal("the download failed. The gateway's log says why.");
  });
  if (!bytes) throw refusal("the channel does not download files.");
  return Buffer.from(bytes);
}

/** One of the files that a transcript entry lists. `left` aborts when the client no longer waits. */
export async function download(gateway: Gateway, query: unknown, left: AbortSignal): Promise<Download> {
  const { entryId, index, ...choice } = fileQuery.parse(query);
  const file = await withSession(gateway, choice, (store, key) => {
    const [stored] = store.transcript.from(key, entryId, 1);
    return stored?.id === entryId ? filesIn(store, stored)[index] : undefined;
  });
  if (!file) throw new UserError("That file is not in this session, or is no longer kept.");
  const bytes = await bytesOf(gateway, file, left);
  const type = typeOf(bytes);
  return { bytes, imageType: SHOWN_IMAGE_TYPES.find((shown) => shown === type), fileName: nameOf(file.info) };
}
