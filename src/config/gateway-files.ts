import { delimiter, dirname, isAbsolute } from "node:path";
import type { Environment } from "../../channels/contract.ts";
import { blockOf, isBlock, listOf, valueAt } from "./key-path.ts";
import { resolvePath } from "./paths.ts";
import { substitute } from "./variables.ts";

/** What a config makes the gateway read or run, wherever it is. No model may have any of it. All paths are absolute. */
export interface GatewayFiles {
  /** Files and folders of settings and credentials. */
  secrets: string[];
  /** The folders whose code a plugin or an MCP server may load. */
  programs: string[];
  /** The folders in which a command is looked for. */
  commands: string[];
}

const NAMES_A_SECRET = /File$|^(?:auth|media|agent)Dir$|^(?:db|config|cli|key)Path$/;
const VARIABLE_NAMES_A_SECRET = /(?:_FILE|CREDENTIALS|CREDENTIALS_PATH|KEY_PATH)$/;
const SCRIPT = /\.(?:[cm]?[jt]sx?|py|sh|bash|rb|php|pl|lua|jar|wasm|node)$/i;
/** An argument of a server that names one of these is taken for its settings. Any other may be what it works on. */
const SETTINGS = /\.(?:json5?|ya?ml|toml|ini|conf|cfg|env|pem|key|token)$/i;

export const isScript = (name: string): boolean => SCRIPT.test(name);

function valuesUnder(value: unknown, keys: RegExp): unknown[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, item]: [string, unknown]) =>
    typeof item === "string" ? (keys.test(key) ? [item] : []) : valuesUnder(item, keys),
  );
}

/** It goes by the file as written, since a key that nothing reads may still name a secret. */
export function gatewayFilesOf(
  raw: unknown,
  { env, stateDir, file, watched }: { env: Environment; stateDir: string; file?: string; watched: string[] },
): GatewayFiles {
  const texts = (values: unknown[]): string[] =>
    values.flatMap((value) => (typeof value === "string" && substitute(value, env).text.trim()) || []);
  const from = (bases: string[], paths: string[]): string[] =>
    paths.flatMap((path) => bases.map((base) => resolvePath(path.replace(/^file:\/\//, ""), base, env.HOME)));
  const configDir = file === undefined ? stateDir : dirname(file);

  const named = texts([
    ...valuesUnder(raw, NAMES_A_SECRET),
    ...valuesUnder(valueAt(raw, ["secrets", "providers"]), /^(?:path|command)$/),
    ...valuesUnder(env, VARIABLE_NAMES_A_SECRET),
  ]);
  const modules = listOf(valueAt(raw, ["plugins", "modules"])).map((one) => (isBlock(one) ? one.module : one));
  const plugins = from(
    [configDir],
    texts(modules).filter((module) => /^(?:[./~]|file:)/.test(module)),
  );
  const secrets = [...watched, ...from([stateDir, configDir, process.cwd()], named), ...plugins];
  const programs = plugins.map((plugin) => dirname(plugin));

  for (const server of Object.values(blockOf(valueAt(raw, ["mcp", "servers"]))).map(blockOf)) {
    const [cwd] = from([process.cwd()], texts([server.cwd]));
    const within = (paths: string[]): string[] => from([cwd ?? process.cwd()], paths);
    const given = texts([...listOf(server.args), ...Object.values(blockOf(server.env))]);
    // A word of a shell's command line, or the value of `--flag=value`.
    const words = given.flatMap((text) => [text, ...text.split(/[\s="']+/)]);
    const run = within([...texts([server.command]).filter((name) => /[/\\]/.test(name)), ...words.filter(isScript)]);
    const keys = texts(valuesUnder(server.env, VARIABLE_NAMES_A_SECRET));
    secrets.push(...run, ...within([...keys, ...words.filter((word) => SETTINGS.test(word))]));
    programs.push(...run.map((script) => dirname(script)), ...(cwd ? [cwd] : []));
  }
  const commands = (env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  return { secrets: [...new Set(secrets)], programs: [...new Set(programs)], commands };
}
