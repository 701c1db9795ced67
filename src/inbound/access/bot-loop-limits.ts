import type { InboundMessage } from "../../../machines/message.ts";
import { Account } from "../../config/accounts.ts";
import type { Config } from "../../config/schema.ts";
import { Room } from "../../routing/room.ts";

const DEFAULTS = { enabled: true, maxEventsPerWindow: 20, windowSeconds: 60, cooldownSeconds: 60 };

export type BotLoopLimits = typeof DEFAULTS & { key: string };

/** The `botLoopProtection` that applies to a message. None does to a person's, or where it is switched off. */
export function botLoopLimits(config: Config, message: InboundMessage): BotLoopLimits | undefined {
  if (!message.sender.isBot) return undefined;
  const account = new Account(config, message.channel, message.accountId);
  const layers = account.layers.map(({ path, settings }) => ({
    key: `${path}.botLoopProtection`,
    value: settings.botLoopProtection,
  }));
  if (message.peer.kind !== "direct") layers.unshift(new Room(account, message).get("botLoopProtection"));
  const key = layers.find(({ value }) => value !== undefined)?.key ?? `channels.${message.channel}.botLoopProtection`;
  const limits = layers.reduceRight<BotLoopLimits>((all, { value }) => ({ ...all, ...value }), { ...DEFAULTS, key });
  return limits.enabled ? limits : undefined;
}
