import type { ChannelTraits } from "../../../channels/traits.ts";
import type { Incoming, Sender } from "../../../machines/message.ts";
import { Account } from "../../config/accounts.ts";
import type { Config } from "../../config/schema.ts";
import type { Bans } from "./bans.ts";
import { checkAccess } from "./check-access.ts";

/** Whether the model may see context from someone, who is unset if the platform did not say. */
export type ContextFilter = (author: Sender | undefined, kind: "history" | "quote" | "forward") => boolean;

/** Applies `contextVisibility` around an admitted message. Whatever it says, those whom `bans` names are hidden. */
export function contextFilter(
  config: Config,
  traits: ChannelTraits,
  message: Incoming,
  bans?: Pick<Bans, "of">,
): ContextFilter {
  const account = new Account(config, message.channel, message.accountId);
  const { value: visibility = "all" } = account.get("contextVisibility");
  return (author, kind) => {
    if (bans?.of({ ...message, sender: author })) return false;
    if (visibility === "all" || (visibility === "allowlist_quote" && kind === "quote")) return true;
    if (author?.isSelf || (author && author.id === message.sender?.id)) return true;
    // No list holds the empty ID, so an unknown author passes only where anyone would.
    const sender = author ?? { id: "" };
    return checkAccess(config, traits, { ...message, sender }, { paired: false }).outcome === "admit";
  };
}
