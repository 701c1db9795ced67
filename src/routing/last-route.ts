import type { ChannelTraits } from "../../channels/traits.ts";
import type { Reason } from "../../machines/fate.ts";
import type { InboundMessage } from "../../machines/message.ts";
import { Account } from "../config/accounts.ts";
import type { Config } from "../config/schema.ts";
import type { Route } from "./route.ts";
import { senderList } from "./sender-list.ts";
import { WEBCHAT } from "./subject.ts";

export interface LastRouteDecision extends Reason {
  updates: boolean;
}

/** Whether an allowlist entry is one person's ID, and not a mask or a username. */
export function isSenderId(traits: ChannelTraits, id: string): boolean {
  return !id.includes("*") && (traits.senderIdPattern?.test(id) ?? true);
}

/** Whether an admitted message becomes its session's last route. A guest must not divert what is meant for the owner. */
export function updatesLastRoute(
  config: Config,
  traits: ChannelTraits,
  { channel, accountId, peer, sender }: InboundMessage,
  { dmScope }: Pick<Route, "dmScope">,
): LastRouteDecision {
  if (channel === WEBCHAT) return { updates: false, reason: "WebChat cannot be sent to" };
  if (peer.kind !== "direct" || dmScope !== "main") return { updates: true, reason: "it is the newest message" };

  const { value, key } = new Account(config, channel, accountId).get("allowFrom");
  const allowed = senderList(config, traits, channel, value);
  const [owner] = allowed.ids.size === 1 ? allowed.ids : [];
  if (owner === undefined || !isSenderId(traits, owner)) return { updates: true, reason: "no owner is pinned", key };
  return allowed.names(sender)
    ? { updates: true, reason: "the sender is the pinned owner", key }
    : { updates: false, reason: "the sender is not the pinned owner", key };
}
