import type { ChannelTraits } from "../../channels/traits.ts";
import type { InboundMessage, Sender } from "../../machines/message.ts";

/** The operator's own chat. It has no adapter, and nothing is ever sent to it by address. */
export const WEBCHAT = "webchat";

/** What routing reads of a message. */
export interface RouteSubject extends Pick<
  InboundMessage,
  "channel" | "accountId" | "peer" | "threadId" | "guildId" | "teamId"
> {
  sender?: Pick<Sender, "roles">;
}

/** The thread, if it is a conversation of its own. One in a direct chat never is. */
export function threadOf(traits: ChannelTraits, { peer, threadId }: RouteSubject): string | undefined {
  return peer.kind === "direct" || traits.threads === "none" ? undefined : threadId?.trim();
}
