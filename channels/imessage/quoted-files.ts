import { z } from "zod";
import type { Attachment } from "../../machines/message.ts";
import { unlessAborted } from "../shared/lifetime.ts";
import { attachmentOf, CAF, file, maybe, sentFiles } from "./content.ts";
import { FILE_MARK, type Row } from "./inbound.ts";
import type { Imsg } from "./rpc.ts";

/** imsg cannot fetch a message by its GUID, so the latest of the chat are searched. */
const SEARCHED = 100;
/** The reply, and all behind it in its chat, wait for the answer. */
const PATIENCE_MS = 3000;

const history = z.object({ messages: z.array(z.object({ guid: maybe, attachments: z.array(file).nullish() })) });

export function mayQuoteFiles({ thread_originator_guid: quoted, reply_to_text: text }: Row): boolean {
  return Boolean(quoted) && (!text || text.includes(FILE_MARK));
}

/** The files of the message that a row replies to, which may be the bot's own or older than the gateway. */
export async function quotedFiles(imsg: Imsg, message: Row): Promise<Attachment[] | undefined> {
  const asked = imsg.call("messages.history", { chat_id: message.chat_id, limit: SEARCHED, attachments: true });
  const latest = await unlessAborted(AbortSignal.timeout(PATIENCE_MS), asked);
  const quoted = history.parse(latest).messages.find(({ guid }) => guid === message.thread_originator_guid);
  // The gateway has a voice message stored in a form that can be transcribed.
  const files = sentFiles(quoted?.attachments)
    .map(attachmentOf)
    .filter(({ mimeType }) => mimeType !== CAF);
  return files.length > 0 ? files : undefined;
}
