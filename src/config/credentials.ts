import type { ChannelDefinition, Environment } from "../../channels/contract.ts";
import { DEFAULT_ACCOUNT } from "./ids.ts";
import { isSecret, keysOf } from "./schema-shapes.ts";
import type { AccountConfig, ChannelConfig } from "./schema.ts";

/** For each credential that identifies an account, the keys that can give it, such as `botToken` and `tokenFile`. */
function credentialKeys({ settings }: ChannelDefinition): string[][] {
  const fields = Object.entries(keysOf(settings)?.named ?? {});
  const files = fields.map(([key]) => key).filter((key) => key.endsWith("File"));
  return fields
    .filter(([key, schema]) => isSecret(schema) && !key.startsWith("webhook"))
    .map(([key]) => [key, ...files.filter((file) => `${key}File`.toLowerCase().endsWith(file.toLowerCase()))]);
}

const sets = (settings: AccountConfig, keys: readonly string[]): boolean =>
  keys.some((key) => settings[key] !== undefined);

/** Gives each account its own credentials only, and an account `default` to credentials that no other one uses. */
export function assignCredentials(
  block: ChannelConfig,
  definition: ChannelDefinition,
  env: Environment,
): ChannelConfig {
  const named = Object.entries(block.accounts ?? {});
  if (named.length === 0) return block;
  const credentials = credentialKeys(definition);
  const atRoot = credentials.filter((keys) => sets(block, keys));
  const ownAtRoot = (definition.ownKeys ?? []).filter((key) => block[key] !== undefined);

  // Set to undefined explicitly, or an inherited `botToken` would outrank the account's own `tokenFile`.
  const accounts = named.map(([id, account]): [string, AccountConfig] => {
    const replaced = atRoot.filter((keys) => sets(account, keys)).flat();
    const withheld = [...replaced, ...(id === DEFAULT_ACCOUNT ? [] : ownAtRoot)];
    return [id, { ...Object.fromEntries(withheld.map((key) => [key, undefined])), ...account }];
  });

  const spare =
    atRoot.length > 0
      ? atRoot.some((keys) => named.every(([, account]) => sets(account, keys)))
      : ownAtRoot.length > 0 || definition.configuredBy?.(env);
  return { ...block, accounts: { ...(spare && { [DEFAULT_ACCOUNT]: {} }), ...Object.fromEntries(accounts) } };
}
