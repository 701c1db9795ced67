import { readFile } from "node:fs/promises";
import { type AccountContext, ChannelError } from "../contract.ts";
import { expandHome } from "./settings.ts";

/** Where one of an account's credentials may come from. */
export interface Credential {
  platform: string;
  /** What the platform calls it, such as `bot token`. */
  name: string;
  /** The setting that holds it. */
  key: string;
  /** The setting that names a file which holds it. */
  fileKey?: string;
  variable?: string;
  /** The variable that names a file which holds it. */
  fileVariable?: string;
  /** What it must look like. By default it is one line, so that it cannot break out of a header or a command. */
  shape?: { pattern: RegExp; advice: string };
}

type Account = Pick<AccountContext, "settings" | "env" | "log">;

interface Found {
  text: string;
  source: string;
}

const ONE_LINE = { pattern: /^\P{Cc}+$/u, advice: "it should be one line of text" };

/** From the file, else the setting, else the environment, and trimmed. No error holds any of it. */
export async function readCredential(account: Account, credential: Credential): Promise<string> {
  const value = await readOptionalCredential(account, credential);
  if (value !== undefined) return value;
  const { platform, name, key, fileKey, variable, fileVariable } = credential;
  const either = (...names: (string | undefined)[]): string => names.filter(Boolean).join(" or ");
  const variables = variable ? `, or for the default account ${either(variable, fileVariable)}` : "";
  throw new ChannelError("auth", `${platform} needs a ${name}: set ${either(key, fileKey)}${variables}`);
}

export async function readOptionalCredential(account: Account, credential: Credential): Promise<string | undefined> {
  const found = await find(account, credential);
  if (!found) return undefined;
  const { platform, name, shape = ONE_LINE } = credential;
  const value = found.text.trim();
  if (shape.pattern.test(value)) return value;
  throw new ChannelError("auth", `${found.source} does not hold a ${platform} ${name}: ${shape.advice}`);
}

async function find({ settings, env, log }: Account, credential: Credential): Promise<Found | undefined> {
  const { platform, key, fileKey = "", variable = "", fileVariable = "" } = credential;
  const value = settings[key];
  const path = settings[fileKey];
  if (typeof path === "string") {
    if (value) log.warn(`Both ${fileKey} and ${key} apply to this ${platform} account; ${fileKey} is used`);
    return fromFile(platform, fileKey, path);
  }
  if (value === "") {
    throw new ChannelError(
      "auth",
      `${platform}'s ${key} is empty: set the environment variable or secret that it refers to`,
    );
  }
  if (typeof value === "string") return { text: value, source: key };
  if (env[variable]) return { text: env[variable], source: variable };
  return env[fileVariable] ? fromFile(platform, fileVariable, env[fileVariable]) : undefined;
}

async function fromFile(platform: string, setting: string, path: string): Promise<Found> {
  const source = `${setting} ${path}`;
  try {
    return { text: await readFile(expandHome(path), "utf8"), source };
  } catch (error) {
    throw new ChannelError("auth", `Cannot read ${platform}'s ${source}: ${String(error)}`);
  }
}
