import { type Account, accountIds } from "./accounts.ts";
import type { Config } from "./schema.ts";

// Settings that are valid, and admit nobody extra, but cannot do what their author meant.

function directMessageAdvice(account: Account): string[] {
  const policy = account.get("dmPolicy");
  const { value: senders = [], key } = account.get("allowFrom");
  if (policy.value === "allowlist" && senders.length === 0) {
    return [`${policy.key}: is "allowlist" but ${key} is empty, so every direct message is refused`];
  }
  if (policy.value === "open" && !senders.includes("*")) {
    return [`${policy.key}: is "open" but ${key} lacks "*", so only the senders listed there are admitted`];
  }
  return [];
}

function defaultAccountAdvice(config: Config): string[] {
  return Object.entries(config.channels).flatMap(([id, { defaultAccount }]) => {
    if (defaultAccount === undefined || accountIds(config, id).includes(defaultAccount)) return [];
    return `channels.${id}.defaultAccount: names no configured account, so it is ignored`;
  });
}

export function advice(config: Config, enabled: readonly Account[]): string[] {
  return [...enabled.flatMap(directMessageAdvice), ...defaultAccountAdvice(config)];
}
