import type { SharedSettings } from "../../channels/shared-settings.ts";
import type { ChannelTraits } from "../../channels/traits.ts";
import type { InboundMessage } from "../../machines/message.ts";
import { Account } from "../config/accounts.ts";
import type { Config } from "../config/schema.ts";
import { type Candidate, firstSet } from "../config/setting.ts";
import { Room } from "../routing/room.ts";

export type ReplyToMode = NonNullable<SharedSettings["replyToMode"]>;

export interface ReplyTo {
  mode: ReplyToMode;
  /** The model's `[[reply_to…]]` tags set a reference. They are stripped either way. */
  honoursTags: boolean;
  key: string;
}

/** Which messages of a reply refer to the one that they answer. */
export function replyToSettings(
  config: Config,
  traits: ChannelTraits,
  message: Pick<InboundMessage, "channel" | "accountId" | "peer" | "threadId" | "guildId">,
): ReplyTo {
  const { kind } = message.peer;
  const account = new Account(config, message.channel, message.accountId);
  const room = kind === "direct" ? undefined : new Room(account, message).get("replyToMode");
  const candidates = account.layers.flatMap(({ path, settings }): Candidate<ReplyToMode>[] => [
    [`${path}.replyToModeByChatType.${kind}`, settings.replyToModeByChatType?.[kind]],
    [`${path}.replyToMode`, settings.replyToMode],
  ]);
  if (room) candidates.unshift([room.key, room.value]);
  candidates.push([`channels.${message.channel}.replyToMode`, undefined]);

  const { value: mode, key } = firstSet(candidates, traits.replyToMode);
  return { mode, honoursTags: mode !== "off" || !traits.strictReplyToOff, key };
}
