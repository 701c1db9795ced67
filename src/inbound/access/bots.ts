import type { Reason } from "../../../machines/fate.ts";
import type { InboundMessage } from "../../../machines/message.ts";
import { Account } from "../../config/accounts.ts";
import type { Config } from "../../config/schema.ts";

/** Why a message is dropped for being a bot's, if it is. A direct message counts as a mention. */
export function botRefusal(
  config: Config,
  message: InboundMessage,
  { mentioned }: { mentioned: boolean },
): Reason | undefined {
  if (message.sender.isSelf) return { reason: "it is the bot's own message" };
  if (!message.sender.isBot) return undefined;
  const { value: allowBots = false, key } = new Account(config, message.channel, message.accountId).get("allowBots");
  if (allowBots === false) return { reason: "the sender is a bot", key };
  if (allowBots === true || mentioned || message.peer.kind === "direct") return undefined;
  return { reason: "the sender is a bot and did not mention the agent", key };
}
