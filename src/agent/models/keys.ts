import type { Environment } from "../../../channels/contract.ts";
import type { Config, ProviderConfig } from "../../config/schema.ts";
import { isImportedVariable, providerVariable } from "../../config/secrets/imported.ts";
import { own } from "../../config/setting.ts";
import { BUILT_IN } from "./built-in.ts";

interface Key {
  apiKey: string | undefined;
  /** Where the key is set, for messages. */
  keySource: string;
}

const usualVariables = (id: string): string[] => own(BUILT_IN, id)?.keyVariables ?? [];

/** The config's key, else the provider's usual variable, else the one that was copied from OpenClaw. */
export function findKey(id: string, { apiKey }: ProviderConfig, env: Environment): Key {
  const configKey = `models.providers.${id}.apiKey`;
  const variables = usualVariables(id);
  // OpenClaw's files may hold the bare name of the provider's own variable.
  if (apiKey !== undefined && !variables.includes(apiKey)) return { apiKey: apiKey.trim(), keySource: configKey };
  const variable = [...variables, providerVariable(id)].find((name) => env[name]?.trim());
  if (variable) return { apiKey: env[variable]?.trim(), keySource: variable };
  return { apiKey: undefined, keySource: [...variables, configKey].join(" or ") };
}

/** Whoever sets a new key in the usual variable would otherwise not learn why the old one is still sent. */
export function outrankedKeyWarnings({ models }: Config, env: Environment): string[] {
  return Object.entries(models?.providers ?? {}).flatMap(([id, { apiKey }]) => {
    const usual = usualVariables(id).find((name) => env[name]?.trim());
    if (!apiKey || !usual || env[usual]?.trim() === apiKey) return [];
    const isCopied = Object.keys(env).some((name) => isImportedVariable(name) && env[name] === apiKey);
    return isCopied
      ? `${usual} is not used, because models.providers.${id}.apiKey names a key that was copied from OpenClaw. Remove the one that you do not want.`
      : [];
  });
}
