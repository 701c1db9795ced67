import type { ChannelTraits } from "../../channels/traits.ts";
import type { InboundMessage, Sender } from "../../machines/message.ts";

/** The operator's own chat. It has no adapter, and nothing is ever sent to it by address. */
export const WEBCHAT = "webchat";

/** What routing reads of a message. */
export interface RouteSubject extends Pick<
  InboundMessage,
  "channel" | "accountId" | "peer" | "threadId" | "formerly" | "guildId" | "teamId"
> {
  sender?: Pick<Sender, "roles">;
}

/** A message in a room that has a new ID, as it would have been before. Any other is returned as it is. */
export function asFormerly(subject: RouteSubject): RouteSubject {
  const { peer, formerly } = subject;
  if (!formerly) return subject;
  return { ...subject, peer: { ...peer, id: formerly.peerId }, threadId: formerly.threadId, formerly: undefined };
}

/** The thread, if it is a conversation of its own. One in a direct chat never is. */
export function threadOf(traits: ChannelTraits, { peer, threadId }: RouteSubject): string | undefined {
  return peer.kind === "direct" || traits.threads === "none" ? undefined : threadId?.trim();
}
