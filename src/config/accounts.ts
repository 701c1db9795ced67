import type { Environment } from "../../channels/contract.ts";
import type { ChannelRegistry } from "../../channels/registry.ts";
import { DEFAULT_ACCOUNT, isGarbledAccount, nameAmong, normaliseAccountId } from "./ids.ts";
import type { AccountConfig, Config } from "./schema.ts";
import { type Candidate, firstSet, own, type Setting } from "./setting.ts";

/** The settings of one channel account: its own keys, then the channel's, then `channels.defaults`. */
export class Account {
  /** Most specific first. */
  readonly layers: readonly { path: string; settings: AccountConfig }[];

  constructor(
    config: Config,
    readonly channel: string,
    readonly id: string,
  ) {
    const root = own(config.channels, channel);
    const account = own(root?.accounts, id);
    this.layers = [
      ...(account ? [{ path: `channels.${channel}.accounts.${id}`, settings: account }] : []),
      { path: `channels.${channel}`, settings: root ?? {} },
      { path: "channels.defaults", settings: config.channelDefaults },
    ];
  }

  /** The first layer that sets a top-level key. Maps and lists are taken whole, never merged. */
  get<K extends keyof AccountConfig>(name: K): Setting<AccountConfig[K] | undefined> {
    return this.read(name, (settings) => settings[name], undefined);
  }

  /** The first layer where `pick` finds something. `name` is the dotted path that it reads. */
  read<T>(name: string, pick: (settings: AccountConfig) => T | undefined, fallback: T): Setting<T> {
    const candidates = this.layers.map(({ path, settings }): Candidate<T> => [`${path}.${name}`, pick(settings)]);
    return firstSet([...candidates, [`channels.${this.channel}.${name}`, undefined]], fallback);
  }

  /** Like `read`, for a value whose key is never reported. */
  first<T>(pick: (settings: AccountConfig) => T | undefined): T | undefined {
    return this.layers.map(({ settings }) => pick(settings)).find((value) => value !== undefined);
  }

  /** All the keys at once, as an adapter gets them. */
  merged(): AccountConfig {
    return this.layers.reduceRight<AccountConfig>((merged, { settings }) => ({ ...merged, ...settings }), {});
  }

  /** A variable holds one credential, so only the default account may read them. */
  variables(env: Environment): Environment {
    return this.id === DEFAULT_ACCOUNT ? env : {};
  }
}

/** The accounts that a channel block declares, sorted. A block without `accounts` is the account `default`. */
export function accountIds(config: Config, channel: string): string[] {
  const declared = Object.keys(own(config.channels, channel)?.accounts ?? {});
  return declared.length > 0 ? declared.sort() : [DEFAULT_ACCOUNT];
}

/** The ID that a name stands for. A name that would only become another account's ID stays as it is, and matches none. */
export function accountIdFor({ garbledNames }: Config, channel: string, name: string): string {
  const declared = isGarbledAccount(name) ? nameAmong(own(garbledNames?.accounts, channel), name) : name;
  return declared === undefined ? name : normaliseAccountId(declared);
}

/** The account for a send that names none. */
export function defaultAccountId(config: Config, channel: string): string {
  const ids = accountIds(config, channel);
  const preferred = [own(config.channels, channel)?.defaultAccount, DEFAULT_ACCOUNT];
  return preferred.find((id) => id !== undefined && ids.includes(id)) ?? ids[0] ?? DEFAULT_ACCOUNT;
}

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
