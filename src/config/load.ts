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
import { providerFiles } from "./secrets/files.ts";
import { KEYS_FILE, keysFileText, parseKeys } from "./secrets/imported.ts";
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
  return Object.fromEntries(Object.entries(raw).filter(([key]) => [only, "env", "secrets"].includes(key)));
}

function readWithIncludes(file: string, env: Environment): ReturnType<typeof readConfigFile> {
  const roots = (env.CHARTROOM_INCLUDE_ROOTS ?? "").split(delimiter).filter(Boolean);
  return readConfigFile(
    file,
    roots.map((root) => resolveUserPath(root, env)),
  );
}

/** The config's file as it was written, with its includes and with the keys that only OpenClaw reads. */
export function writtenConfig({ file, env }: Pick<LoadedConfig, "file" | "env">): unknown {
  return file === undefined ? {} : readWithIncludes(file, env).raw;
}

/** Finds, reads and checks the config, and writes nothing. Throws a `ConfigError`. */
export function loadConfig(options: LoadOptions): LoadedConfig {
  const { configFlag, stateDirFlag, env: processEnv, channels, pluginTools, only } = options;
  const stateDir = resolveStateDir(stateDirFlag, processEnv);
  const envFile = join(stateDir, ".env");
  const saved = existsSync(envFile) ? parseEnv(readTextFile(envFile)) : {};
  const env = layOver(layOver(processEnv, saved), parseKeys(keysFileText(stateDir) ?? ""));
  const loaded = (raw: unknown, parsed: ParsedConfig, watched: string[], file?: string): LoadedConfig => {
    const place = { file, stateDir, watched };
    return { ...parsed, ...place, gatewayFiles: gatewayFilesOf(raw, { ...place, env: parsed.env }) };
  };
  if (options.raw !== undefined)
    return loaded(options.raw, parseConfig(narrowed(options.raw, only), { channels, pluginTools, env }), []);

  const file = findConfigFile(configFlag, stateDir, env);
  const { raw, files, ...origin } = file === undefined ? { raw: {}, files: [] } : readWithIncludes(file, env);
  const parsed = parseConfig(narrowed(raw, only), { channels, pluginTools, env, file, ...origin });
  const secretFiles = [envFile, join(stateDir, KEYS_FILE), ...providerFiles(parsed.config, parsed.env)];
  // If a default file appears, it may take over.
  return loaded(raw, parsed, [...new Set([...files, ...defaultFiles(stateDir), ...secretFiles])], file);
}
