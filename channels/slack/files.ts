import type { Attachment } from "../../machines/message.ts";
import { ChannelError } from "../contract.ts";
import { bareType, fileAt, note } from "../shared/content.ts";
import { download, platformUrl } from "../shared/download.ts";
import type { SlackClient } from "./client.ts";
import type { Directory } from "./directory.ts";
import type { SlackFile } from "./events.ts";

/** Starts the `ref` of a file whose address Slack has yet to tell. */
const BY_ID = "file:";

export interface Files {
  attachments: Attachment[];
  /** For those that cannot be downloaded. */
  notes: string[];
}

const addressOf = (file: SlackFile): string | undefined => file.url_private_download ?? file.url_private;

/** An event from a Slack Connect channel gives only a file's ID. */
const isWithheld = (file: SlackFile): file is SlackFile & { id: string } =>
  file.file_access === "check_file_info" && file.id !== undefined;

export async function filesOf(listed: SlackFile[], directory: Directory): Promise<Files> {
  const files = await Promise.all(
    listed.map(async (file) => (isWithheld(file) && (await directory.file(file.id))) || file),
  );
  const read = files.map(attachmentOrNote);
  return {
    attachments: read.filter((file) => typeof file !== "string"),
    notes: read.filter((file) => typeof file === "string"),
  };
}

function attachmentOrNote(file: SlackFile): Attachment | string {
  const address = addressOf(file);
  const name = file.name ?? file.title;
  if (file.mode === "external") return note("Linked file", name, file.url_private);
  if (address === undefined) {
    // The download asks again, and can say what is wrong.
    if (isWithheld(file)) return fileAt(BY_ID + file.id);
    return note("File", name, file.mode === "tombstone" ? "deleted" : "Slack does not give it out");
  }
  const type = bareType(file.mimetype);
  const isAudio = file.subtype === "slack_audio" || type?.startsWith("audio/") === true;
  if (!isAudio) return fileAt(address, type, file.name, file.size);
  // Slack may serve its own MP4 copy of a recording, under the type and name of the original.
  if (address.endsWith("_audio.mp4")) return fileAt(address, "audio/mp4", file.name?.replace(/\.\w+$/, ".m4a"));
  // A voice clip may have the type of a video.
  return fileAt(address, type?.replace(/^video\//, "audio/") ?? "audio/mp4", file.name, file.size);
}

async function locate(client: SlackClient, ref: string, signal: AbortSignal): Promise<string> {
  if (!ref.startsWith(BY_ID)) return ref;
  const { file } = await client.call("files.info", signal, (api) => api.files.info({ file: ref.slice(BY_ID.length) }));
  const address = file && addressOf(file);
  if (address === undefined) throw new ChannelError("permanent", "Slack does not give this file out");
  return address;
}

export async function downloadFile(client: SlackClient, file: Attachment, signal: AbortSignal): Promise<Buffer> {
  const headers = { authorization: `Bearer ${client.token}` };
  const url = platformUrl(await locate(client, file.ref, signal), ["slack.com"], client.apiRoot);
  const bytes = await download("Slack", url, { headers, signal, dispatcher: client.route.dispatcher });
  // A token that may not read files gets the sign-in page, with the status 200.
  if (!file.mimeType?.startsWith("text/") && /^<!doctype html/i.test(bytes.toString("latin1", 0, 20))) {
    throw new ChannelError(
      "permanent",
      "Slack sent a web page in place of the file. Add the scope files:read and reinstall the app",
    );
  }
  return bytes;
}
