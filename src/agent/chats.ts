import { PLATFORMS } from "../../channels/registry.ts";
import type { Address, Peer } from "../../machines/message.ts";
import type { ChatLine } from "../../machines/transcript.ts";
import { agentIds } from "../config/agents.ts";
import type { Reader, Writer } from "../decisions/decision.ts";
import type { Scope } from "../decisions/scope.ts";
import { appendEntry, touchSession } from "../decisions/session.ts";
import type { Stores } from "../decisions/stores.ts";
import { broadcastGroupFor } from "../routing/broadcast.ts";
import { resetDue } from "../routing/reset.ts";
import { routeMessage, routeTo } from "../routing/route.ts";
import type { RouteSubject } from "../routing/subject.ts";
import { postedLine } from "./chat-lines.ts";
import type { SessionPorts } from "./ports.ts";
import type { Setup } from "./setups.ts";

// A send names an address. Whoever answers there reaches a session, which has to know what was sent.

/** How far back a send is looked for that a crash has made repeat. */
const LOOK_BACK = 50;

export interface ChatSession {
  sessionKey: string;
  /** The sessions of the other agents, if the chat is a broadcast's. */
  others: string[];
  subject: RouteSubject;
  /** The subject is known to be the chat's own, and not a guess from its target. */
  isCertain: boolean;
}

export interface ChatPorts {
  stores: Stores;
  reader: Reader;
}

/**
 * A target leaves out what bindings may go by, and often what kind of chat it is. So a room's stored session counts
 * first, with any agent. Only then is the chat routed, as a direct one unless its channel says otherwise.
 */
export async function sessionAt(
  { stores, reader }: ChatPorts,
  { config, channels }: Pick<Setup, "config" | "channels">,
  address: Address,
): Promise<ChatSession> {
  const { channel, accountId, to, threadId } = address;
  const traits = channels.traits(channel);
  const known = channels.get(channel)?.peerOf?.(to);
  const subjectOf = (peer: Peer): RouteSubject => ({ channel, accountId, peer, threadId });
  const subject = subjectOf(known ?? { kind: "direct", id: to });
  const found = (sessionKey: string, place: RouteSubject, isCertain: boolean): ChatSession => {
    const team = broadcastGroupFor(config, place)?.agents.map((id) => routeTo(config, traits, place, id).sessionKey);
    const [first = sessionKey, ...others] = team ?? [];
    return { sessionKey: first, others, subject: place, isCertain };
  };
  // Where rooms are configured by layout, their entries go by a guild or a parent, which no target names.
  const isWhole = known?.kind === "direct" || (known !== undefined && !PLATFORMS.get(channel)?.rooms);
  const routed = found(routeMessage(config, traits, subject).sessionKey, subject, isWhole);
  if (known?.kind === "direct") return routed;

  const rooms = (["group", "channel"] as const).flatMap((kind) => {
    const room = subjectOf({ kind, id: subject.peer.id });
    const agents = new Set([routeMessage(config, traits, room).agentId, ...agentIds(config)]);
    return [...agents].map((agentId) => routeTo(config, traits, room, agentId).sessionKey);
  });
  return reader.read(rooms, () => {
    for (const sessionKey of rooms) {
      const last = stores.ofSession(sessionKey).messages.newest({ sessionKey }, 1)[0]?.message;
      if (last?.channel !== channel || last.peer.kind === "direct" || last.peer.id !== subject.peer.id) continue;
      return found(sessionKey, { ...subjectOf(last.peer), guildId: last.guildId }, true);
    }
    return routed;
  });
}

export interface Posted extends Pick<ChatLine, "sender" | "text" | "sendKey"> {
  subject: RouteSubject;
}

export function wasPosted(scope: Scope, sendKey: string | undefined): boolean {
  const recent = sendKey === undefined ? [] : scope.stored.transcript.latest(scope.key, LOOK_BACK);
  return recent.some(({ entry }) => entry.role === "marker" && entry.line?.sendKey === sendKey);
}

/**
 * For something that a chat gets long after it last wrote. A reset that is due comes first, and it counts as an
 * interaction. Otherwise the answer to it could reset the session, and be all that the model sees.
 */
export function freshen(scope: Scope, { config, channels }: Setup, subject: RouteSubject): void {
  const { channel, accountId, peer, threadId } = subject;
  const session = scope.session();
  const isAtRest = session?.state === "idle" || session?.state === "awaitingReview";
  const due = isAtRest && resetDue(config, subject, session, scope.now, channels.traits(channel));
  if (due) appendEntry(scope, null, { role: "reset", reason: due.reason });
  touchSession(scope, { origin: session?.origin ?? { channel, accountId, peer, threadId } });
}

export function notePosted(scope: Scope, { subject, ...said }: Posted, { setups }: SessionPorts): void {
  if (wasPosted(scope, said.sendKey)) return;
  freshen(scope, setups.current, subject);
  appendEntry(scope, null, postedLine(subject.peer, { channel: subject.channel, ...said }));
}

/** Tells each of a chat's sessions, except the one that sent it and so knows. */
export async function noteInSessions(
  writer: Writer<SessionPorts>,
  chat: ChatSession,
  said: Omit<Posted, "subject">,
  except: string,
): Promise<void> {
  const keys = [chat.sessionKey, ...chat.others].filter((key) => key !== except);
  await Promise.all(keys.map((key) => writer.request(key, notePosted, { subject: chat.subject, ...said })));
}
