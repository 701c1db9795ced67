import type { Address, Peer } from "../../machines/message.ts";
import type { ChatLine } from "../../machines/transcript.ts";
import { agentIds } from "../config/agents.ts";
import type { Reader } from "../decisions/decision.ts";
import type { Scope } from "../decisions/scope.ts";
import { appendEntry, touchSession } from "../decisions/session.ts";
import type { Stores } from "../decisions/stores.ts";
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
  subject: RouteSubject;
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
  const routed = { sessionKey: routeMessage(config, traits, subject).sessionKey, subject };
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
      return { sessionKey, subject: { ...subjectOf(last.peer), guildId: last.guildId } };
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

/** It counts as an interaction, or the answer to it could reset the session and be all that the model sees. */
export function notePosted(scope: Scope, { subject, ...said }: Posted, { setups }: SessionPorts): void {
  const { config, channels } = setups.current;
  const { channel, accountId, peer, threadId } = subject;
  if (wasPosted(scope, said.sendKey)) return;
  const session = scope.session();
  const due = session?.state === "idle" && resetDue(config, subject, session, scope.now, channels.traits(channel));
  if (due) appendEntry(scope, null, { role: "reset", reason: due.reason });
  touchSession(scope, { origin: session?.origin ?? { channel, accountId, peer, threadId } });
  appendEntry(scope, null, postedLine(peer, { channel, ...said }));
}
