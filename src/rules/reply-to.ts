import type { SharedSettings } from "../../channels/shared-settings.ts";
import type { ChannelTraits } from "../../channels/traits.ts";
import type { InboundMessage } from "../../machines/message.ts";
import { Account } from "../config/accounts.ts";
import type { Config } from "../config/schema.ts";
import { Room } from "../routing/room.ts";

export type ReplyToMode = NonNullable<SharedSettings["replyToMode"]>;

export interface ReplyTo {
  mode: ReplyToMode;
  /** The model's `[[reply_to…]]` tags set a reference. They are stripped either way. */
  honoursTags: boolean;
}

/** Which messages of a reply refer to the one that they answer. */
export function replyToSettings(
  config: Config,
  traits: ChannelTraits,
  message: Pick<InboundMessage, "channel" | "accountId" | "peer" | "threadId" | "guildId">,
): ReplyTo {
  const { kind } = message.peer;
  const account = new Account(config, message.channel, message.accountId);
  const inRoom = kind === "direct" ? undefined : new Room(account, message).get("replyToMode").value;
  const onAccount = account.first((settings) => settings.replyToModeByChatType?.[kind] ?? settings.replyToMode);
  const mode = inRoom ?? onAccount ?? traits.replyToMode;
  return { mode, honoursTags: mode !== "off" || !traits.strictReplyToOff };
}
