import { type APIMessage, MessageFlags, Routes } from "discord-api-types/v10";
import type { Attachment } from "../../machines/message.ts";
import { ChannelError } from "../contract.ts";
import { bareType, fileAt } from "../shared/content.ts";
import { download, platformUrl } from "../shared/download.ts";
import type { DiscordClient } from "./client.ts";
import { leavesOf, mediaIn, shownIn } from "./content.ts";

const FILE_DOMAINS = ["cdn.discordapp.com", "media.discordapp.net"];
/** Allows for a clock that is slow. */
const EXPIRY_MARGIN_MS = 5 * 60_000;

/** A message's files. Each `ref` is the file's address, with the message that can renew it as the fragment. */
export function filesOf(message: APIMessage): Attachment[] {
  const { attachments, components, flags = 0 } = shownIn(message);
  const refOf = (url: string): string => `${url}#${message.channel_id}/${message.id}`;
  const files = attachments.map(({ url, content_type: given, filename, size }) => {
    const type = bareType(given);
    const isUntypedVoice = (flags & MessageFlags.IsVoiceMessage) !== 0 && !type?.startsWith("audio/");
    return fileAt(refOf(url), isUntypedVoice ? "audio/ogg" : type, filename, size);
  });
  const inComponents = leavesOf(components)
    .flatMap(mediaIn)
    .filter(({ attachment_id: id }) => id && !attachments.some((listed) => listed.id === id))
    .map(({ url, content_type: type }) =>
      fileAt(refOf(url), bareType(type), URL.parse(url)?.pathname.split("/").at(-1)),
    );
  return [...files, ...inComponents];
}

export async function downloadFile(client: DiscordClient, ref: string, signal: AbortSignal): Promise<Uint8Array> {
  const stored = platformUrl(ref, FILE_DOMAINS, client.apiRoot);
  const expiresAt = Number.parseInt(stored.searchParams.get("ex") ?? "", 16) * 1000;
  const url = expiresAt < Date.now() + EXPIRY_MARGIN_MS ? await renewed(client, stored, signal) : stored;
  // The address carries its own signature, so the token stays here.
  return download("Discord", url, { signal, dispatcher: client.route.dispatcher });
}

/** A message that is fetched has its addresses signed afresh. */
async function renewed(client: DiscordClient, expired: URL, signal: AbortSignal): Promise<URL> {
  const files = (await possibleHolders(client, expired, signal)).flatMap(filesOf);
  const file = files.find(({ ref }) => URL.parse(ref)?.pathname === expired.pathname);
  if (!file) throw new ChannelError("permanent", "The file's address has expired, and Discord no longer has the file");
  return platformUrl(file.ref, FILE_DOMAINS, client.apiRoot);
}

async function possibleHolders(client: DiscordClient, url: URL, signal: AbortSignal): Promise<APIMessage[]> {
  const [, channelId, messageId] = /^#(\d+)\/(\d+)$/.exec(url.hash) ?? [];
  if (channelId && messageId)
    return [await client.call<APIMessage>("Get", Routes.channelMessage(channelId, messageId), { signal })];
  // An older ref names no message. IDs are ordered by time, so the message's is near the file's.
  const [, uploadedTo, fileId] = /^\/attachments\/(\d+)\/(\d+)\//.exec(url.pathname) ?? [];
  if (!uploadedTo || !fileId) return [];
  const query = new URLSearchParams({ around: fileId });
  return client.call<APIMessage[]>("Get", Routes.channelMessages(uploadedTo), { query, signal });
}
