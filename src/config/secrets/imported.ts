import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { parse as parseEnv } from "dotenv";
import { readTextFile } from "../text-file.ts";

// What OpenClaw kept outside its config reaches Chartroom as variables. They have names of their own, because one
// such as TELEGRAM_BOT_TOKEN would also start an account, and could be set to something else already.

export const KEYS_FILE = "chartroom.env";

const PLAIN_ID = /^[a-z\d]+(?:[-:][a-z\d]+)*$/;
const JSON_LINE = /^(\w+=".*")$/m;

/** No two IDs share a variable, or one provider would be sent another's key. */
function variableFor(kind: string, id: string): string {
  const name = id.toUpperCase().replaceAll(":", "__").replace(/\W/g, "_");
  const mark = PLAIN_ID.test(id) ? "" : `___${createHash("sha256").update(id).digest("hex").slice(0, 8)}`;
  return `CHARTROOM_${kind}_${name}${mark.toUpperCase()}`;
}

export const providerVariable = (provider: string): string => variableFor("KEY", provider.toLowerCase());
export const profileVariable = (profile: string): string => variableFor("PROFILE", profile);
export const execVariable = (provider: string, id: string): string => variableFor("EXEC", `${provider}:${id}`);
export const storeVariable = (name: string): string => `CHARTROOM_STORE_${name}`;

export const isImportedVariable = (name: string): boolean => /^CHARTROOM_(?:KEY|PROFILE|EXEC|STORE)_/.test(name);

/** `.env` has no escapes and so cannot hold every value. Here a value in double quotes is a JSON string. */
export function keyLine(name: string, value: string): string {
  if (/^[\w.:/+=@-]+$/.test(value)) return `${name}=${value}\n`;
  const escape = (separator: string): string => `\\u${separator.charCodeAt(0).toString(16)}`;
  return `${name}=${JSON.stringify(value).replace(/[\u2028\u2029]/g, escape)}\n`;
}

function parsePiece(piece: string): Record<string, string> {
  const [, name, quoted] = /^(\w+)=(".*")$/.exec(piece) ?? [];
  try {
    return name && quoted ? { [name]: String(JSON.parse(quoted)) } : parseEnv(piece);
  } catch {
    return parseEnv(piece);
  }
}

export const parseKeys = (text: string): Record<string, string> =>
  Object.fromEntries(text.split(JSON_LINE).flatMap((piece) => Object.entries(parsePiece(piece))));

export function keysFileText(stateDir: string): string | undefined {
  const file = join(stateDir, KEYS_FILE);
  return existsSync(file) ? readTextFile(file, { allowsUtf16: true }) : undefined;
}
