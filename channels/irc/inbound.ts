import { randomUUID } from "node:crypto";
import type { Client, Said } from "irc-framework";
import type { InboundMessage, Sender } from "../../machines/message.ts";
import type { AccountContext } from "../contract.ts";
import { note } from "../shared/content.ts";
import { NICK } from "./names.ts";

/** Colours with their numbers, and the switches for bold and the like. */
// oxlint-disable-next-line no-control-regex
const FORMATTING = /\x03(?:\d\d?(?:,\d\d?)?)?|\x04(?:[\da-f]{6}(?:,[\da-f]{6})?)?|(?!\t)\p{Cc}/giu;
const WORD = /[\p{L}\p{M}\p{N}[\]\\`_^{|}-]+/gu;
const ADDRESS = /^@?([^\s:,]+)[:,]?\s+/;
/** The rest of the request is the address to fetch the file from. */
const FILE_OFFER = /^DCC S?SEND (?:"([^"]*)"|(\S+))/i;
/** Servers and bouncers replay old lines on a join, which were answered when they were new. */
const REPLAYS = ["chathistory", "znc.in/playback"];

export interface Listener {
  account: AccountContext;
  client: Client;
  matchesNicks: boolean;
}

/** The nick of whoever wrote the message with this ID. */
export function authorOf(messageId: string): string | undefined {
  const nick = /^[\da-f-]{36}:(.+)$/.exec(messageId)?.[1];
  return nick !== undefined && NICK.test(nick) ? nick : undefined;
}

type Kind = "privmsg" | "action" | "ctcp request";

/** Of the requests that clients make of each other, only the offer of a file is a person's message. */
function textOf({ message }: Said, kind: Kind): string {
  const text = message.replace(FORMATTING, "").trim();
  if (kind !== "ctcp request") return text;
  const offer = FILE_OFFER.exec(text);
  return offer ? note("File offered by DCC, which cannot be received", offer[1] ?? offer[2]) : "";
}

export function toInbound(said: Said, kind: Kind, listener: Listener): InboundMessage | undefined {
  const { account, client } = listener;
  const isMe = (name: string): boolean => client.caseCompare(name, client.user.nick);
  const text = textOf(said, kind);
  const inRoom = client.network.isChannelName(said.target);
  if (text === "" || !said.nick || REPLAYS.includes(said.batch?.type ?? "")) return undefined;
  // A server-wide broadcast cannot be answered.
  if (!inRoom && !isMe(said.target)) return undefined;

  const sender = senderOf(said, listener);
  const body = kind === "action" ? `* ${said.nick} ${text}` : text;
  return {
    channel: "irc",
    accountId: account.accountId,
    id: `${randomUUID()}:${said.nick}`,
    // Whoever takes a nick next must not inherit its conversation.
    peer: inRoom ? { kind: "group", id: roomId(said.target, listener) } : { kind: "direct", id: sender.id },
    to: inRoom ? undefined : said.nick,
    sender,
    sentAt: said.time,
    Body: body,
    BodyForCommands: body.replace(ADDRESS, (address, name: string) => (isMe(name) ? "" : address)),
    mentions: { bot: (text.match(WORD) ?? []).some(isMe) },
    ...(said.group && { refusal: "it was written to a part of the room only, and an answer would go to all of it" }),
  };
}

function senderOf({ nick, ident, hostname, tags }: Said, { client, matchesNicks }: Listener): Sender {
  const id = `${nick}!${ident}@${hostname}`;
  return {
    id,
    name: nick,
    aliases: [client.caseLower(id), ...(matchesNicks ? [nick, client.caseLower(nick)] : [])],
    ...("bot" in tags && { isBot: true }),
    ...(client.caseCompare(nick, client.user.nick) && { isSelf: true }),
  };
}

/** Case means nothing in a room's name and differs from line to line, so the room is spelled as its settings are. */
export function roomId(room: string, { account, client }: Pick<Listener, "account" | "client">): string {
  const listed = Object.keys(account.settings.groups ?? {});
  return listed.find((name) => client.caseCompare(name, room)) ?? client.caseLower(room);
}
