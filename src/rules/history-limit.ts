import type { ChannelTraits } from "../../channels/traits.ts";
import type { Incoming } from "../../machines/message.ts";
import { Account } from "../config/accounts.ts";
import type { Config } from "../config/schema.ts";
import type { Setting } from "../config/setting.ts";

/** How many unanswered messages a room's history buffer holds. With 0 there is no buffer. */
export function historyLimit(config: Config, traits: ChannelTraits, message: Incoming): Setting<number> {
  const { key, value } = new Account(config, message.channel, message.accountId).get("historyLimit");
  if (value !== undefined) return { value, key };
  const shared = config.messages?.groupChat?.historyLimit;
  return { value: shared ?? traits.historyLimit, key: "messages.groupChat.historyLimit" };
}
