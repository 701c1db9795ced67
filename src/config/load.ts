import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { parse as parseEnv } from "dotenv";
import type { Environment } from "../../channels/contract.ts";
import type { ChannelRegistry } from "../../channels/registry.ts";
import { readConfigFile } from "./config-file.ts";
import { ConfigError } from "./findings.ts";
import { type GatewayFiles, gatewayFilesOf } from "./gateway-files.ts";
import { isBlock } from "./key-path.ts";
import { parseConfig, type ParsedConfig, type ParseOptions } from "./parse.ts";
import { resolveStateDir, resolveUserPath } from "./paths.ts";
import { readTextFile } from "./text-file.ts";
import { layOver } from "./variables.ts";

export interface LoadOptions {
  configFlag?: string;
  stateDirFlag?: string;
  /** A config as it would be written in the file, to use in place of any file. */
  raw?: unknown;
  /** The process's variables. They are read, never changed. */
  env: Environment;
  channels: ChannelRegistry;
  pluginTools?: ParseOptions["pluginTools"];
  /** Reads only this section, whatever is in the others. */
  only?: "plugins" | "gateway";
}

export interface LoadedConfig extends ParsedConfig {
  /** Unset if there is no config file. */
  file: string | undefined;
  stateDir: string;
  /** The files that it was read from, or would have been if they existed. */
  watched: string[];
  gatewayFiles: GatewayFiles;
}

const defaultFiles = (stateDir: string): string[] =>
  ["chartroom.json5", "openclaw.json"].map((name) => join(stateDir, name));

function findConfigFile(flag: string | undefined, stateDir: string, env: Environment): string | undefined {
  const named = flag || env.CHARTROOM_CONFIG_PATH;
  if (!named) return defaultFiles(stateDir).find(existsSync);
  const file = resolveUserPath(named, env);
  if (existsSync(file)) return file;
  throw new ConfigError([`${file}: does not exist (named by ${flag ? "--config" : "CHARTROOM_CONFIG_PATH"})`]);
}

function narrowed(raw: unknown, only: LoadOptions["only"]): unknown {
  if (only === undefined || !isBlock(raw)) return raw;
  return Object.fromEntries(Object.entries(raw).filter(([key]) => key === only || key === "env"));
}

/** Finds, reads and checks the config, and writes nothing. Throws a `ConfigError`. */
export function loadConfig(options: LoadOptions): LoadedConfig {
  const { configFlag, stateDirFlag, env: processEnv, channels, pluginTools, only } = options;
  const stateDir = resolveStateDir(stateDirFlag, processEnv);
  const envFile = join(stateDir, ".env");
  const env = layOver(processEnv, existsSync(envFile) ? parseEnv(readTextFile(envFile)) : {});
  const loaded = (raw: unknown, watched: string[], origin: Partial<ParseOptions> = {}): LoadedConfig => {
    const parsed = parseConfig(narrowed(raw, only), { channels, pluginTools, env, ...origin });
    const place = { file: origin.file, stateDir, watched };
    return { ...parsed, ...place, gatewayFiles: gatewayFilesOf(raw, { ...place, env: parsed.env }) };
  };
  if (options.raw !== undefined) return loaded(options.raw, []);

  const file = findConfigFile(configFlag, stateDir, env);
  const includeRoots = (env.CHARTROOM_INCLUDE_ROOTS ?? "")
    .split(delimiter)
    .filter(Boolean)
    .map((root) => resolveUserPath(root, env));
  const { raw, files, ...origin } = file === undefined ? { raw: {}, files: [] } : readConfigFile(file, includeRoots);
  // If a default file appears, it may take over.
  const watched = [...new Set([...files, ...defaultFiles(stateDir), envFile])];
  return loaded(raw, watched, { file, ...origin });
}
