import type { Environment } from "../../channels/contract.ts";
import type { ChannelRegistry } from "../../channels/registry.ts";
import { Account, accountIds } from "./accounts.ts";
import type { Config } from "./schema.ts";
import { own } from "./setting.ts";

/** The accounts to connect. A disabled channel disables all its accounts, whatever they say. */
export function enabledAccounts(config: Config, channels: ChannelRegistry, env: Environment): Account[] {
  return channels.all().flatMap((definition) => {
    const block = own(config.channels, definition.id);
    if (block ? block.enabled === false : !definition.configuredBy?.(env)) return [];
    return accountIds(config, definition.id)
      .map((id) => new Account(config, definition.id, id))
      .filter((account) => account.get("enabled").value !== false);
  });
}
