import type { RichText } from "../../machines/rich-text.ts";
import { ChannelError } from "../contract.ts";
import { spellOutLinks } from "../shared/links.ts";

const LINE_BYTES = 512;
/** A server puts `:nick!user@host ` before a line that it relays, and may change the last two without notice. */
const LONGEST_USER_AND_HOST = 11 + 63;

/** Control characters would end the command, start a CTCP request or switch colours. */
function textOf(content: RichText): string {
  return spellOutLinks(content)
    .text.toWellFormed()
    .replace(/(?!\t)\p{Cc}/gu, " ");
}

/** Bytes. No line break fits in a message, so each line of a reply becomes a chunk and is retried on its own. */
export function measure(chunk: RichText): number {
  return chunk.text.includes("\n") ? Infinity : Buffer.byteLength(textOf(chunk));
}

/** The command that says `content`. It opens with the addressee's nick if there is room for that. */
export function privmsg(ownNick: string, to: string, content: RichText, addressee?: string): string {
  const room = LINE_BYTES - LONGEST_USER_AND_HOST - Buffer.byteLength(`:${ownNick}!@ \r\n`);
  const line = (addressee ? [`${addressee}: `, ""] : [""])
    .map((lead) => `PRIVMSG ${to} :${lead}${textOf(content)}`)
    .find((candidate) => Buffer.byteLength(candidate) <= room);
  if (line) return line;
  throw new ChannelError("permanent", `The name ${to} leaves too little room in an IRC line: lower textChunkLimit`);
}
