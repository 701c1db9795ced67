import { ChannelError, type SentMessage } from "../../channels/contract.ts";
import { spellOutLinks } from "../../channels/shared/links.ts";
import type { Chunk } from "../../machines/chunk.ts";
import type { ChatLine } from "../../machines/transcript.ts";
import type { Writer } from "../decisions/decision.ts";
import type { Scope } from "../decisions/scope.ts";
import { appendEntry } from "../decisions/session.ts";
import { messageOf } from "../errors.ts";
import type { Post } from "../outbound/delivery.ts";
import type { RouteSubject } from "../routing/subject.ts";
import { postedLine } from "./chat-lines.ts";
import { type Chat, chatAt, type ChatPorts, isTakenOver } from "./chats.ts";
import type { SessionPorts } from "./ports.ts";
import { freshen } from "./resets.ts";

// A post goes to a chat from outside its session. Whoever answers there reaches that session, which has to know of it.

/** How far back a post is looked for that a crash has made repeat. */
const LOOK_BACK = 50;

export const TAKEN_OVER_ELSEWHERE = "a person has taken that chat over";

export interface PostPorts extends ChatPorts, Pick<SessionPorts, "setups" | "log"> {
  writer: Writer<SessionPorts>;
}

interface Posted extends Pick<ChatLine, "sender" | "text" | "sendKey"> {
  subject: RouteSubject;
}

export function wasPosted(scope: Scope, sendKey: string | undefined): boolean {
  const recent = sendKey === undefined ? [] : scope.stored.transcript.latest(scope.key, LOOK_BACK);
  return recent.some(({ entry }) => entry.role === "marker" && entry.line?.sendKey === sendKey);
}

export function notePosted(scope: Scope, { subject, ...said }: Posted, { setups }: SessionPorts): void {
  if (wasPosted(scope, said.sendKey)) return;
  freshen(scope, setups.current, subject);
  appendEntry(scope, null, postedLine(subject.peer, { channel: subject.channel, ...said }));
}

function wordsOf({ content, media, buttons = [] }: Chunk): string {
  const file = media && `<${media.kind}${media.fileName ? `: ${media.fileName}` : ""}>`;
  return [spellOutLinks(content).text, file, ...buttons.map(({ label }) => `[${label}]`)].filter(Boolean).join("\n");
}

/** The session that sent it knows already. */
async function noteInSessions(ports: PostPorts, guess: Chat, { scope, address, chunk, poster }: Post): Promise<void> {
  // A platform may know a chat only once it has been written to.
  const chat = guess.problem === undefined ? guess : await chatAt(ports, ports.setups.current, address);
  const said = { subject: chat.subject, sender: poster.name, text: wordsOf(chunk), sendKey: chunk.idempotencyKey };
  const keys = chat.sessionKeys.filter((key) => key !== scope);
  await Promise.all(keys.map((key) => ports.writer.request(key, notePosted, said)));
  if (chat.problem !== undefined) throw new Error(chat.problem);
}

/** The note is stored before the send is, so a crash between them repeats both, and the note is then left out. */
export async function sendPost(
  ports: PostPorts,
  post: Post,
  transmit: () => Promise<SentMessage>,
): Promise<SentMessage> {
  const { channel, to } = post.address;
  const chat = await chatAt(ports, ports.setups.current, post.address);
  if (post.poster.isAutomatic && (await isTakenOver(ports, chat)))
    throw new ChannelError("permanent", TAKEN_OVER_ELSEWHERE);
  const sent = await transmit();
  await noteInSessions(ports, chat, post).catch((error: unknown) =>
    ports.log.warn(
      { channel, to },
      `a message was sent, but its chat's session may not know of it: ${messageOf(error)}`,
    ),
  );
  return sent;
}
