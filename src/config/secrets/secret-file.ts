import { lstatSync, readFileSync, type Stats } from "node:fs";
import { jsonIn } from "../../../channels/json.ts";
import { UserError } from "../../errors.ts";
import { shellWord } from "../../shell-word.ts";
import { type Block, isBlock, valueAt } from "../key-path.ts";
import { decodeText } from "../text-file.ts";
import type { SecretProvider } from "./schema.ts";

const MAX_BYTES = 1024 * 1024;

/** OpenClaw's checks. Windows has no such modes or owners. */
function flawOf(file: string, stats: Stats, maxBytes: number): string | undefined {
  const user = process.geteuid?.();
  if (stats.isSymbolicLink()) return "is a symbolic link (name the file itself)";
  if (!stats.isFile()) return "is not a regular file";
  if (stats.nlink > 1) return "has another hard link (replace it with a copy)";
  if (stats.size > maxBytes) return `is larger than its provider's maxBytes, ${maxBytes}`;
  if (user === undefined) return undefined;
  if (stats.uid !== user) return "belongs to another user";
  return stats.mode & 0o066 ? `is open to other users (run chmod 600 ${shellWord(file)})` : undefined;
}

function readPrivate(file: string, maxBytes: number): string {
  let flaw: string | undefined;
  try {
    flaw = flawOf(file, lstatSync(file), maxBytes);
    const text = flaw === undefined ? decodeText(readFileSync(file), { allowsUtf16: true }) : undefined;
    if (text !== undefined) return text;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    flaw = code === "ENOENT" ? "does not exist" : `cannot be read (${code})`;
  }
  throw new UserError(`${file} ${flaw ?? "is not UTF-8 text"}`);
}

function parseObject(file: string, text: string): Block {
  // The parser's message would quote the file.
  const parsed = jsonIn(text);
  if (isBlock(parsed)) return parsed;
  throw new UserError(`${file} is not a JSON object (if it holds only the secret, set its mode to "singleValue")`);
}

// The errors of both hold none of the file's content.

export function readSecretFile(file: string, { mode, maxBytes = MAX_BYTES }: SecretProvider): string | Block {
  const text = readPrivate(file, maxBytes);
  if (text.trim() === "") throw new UserError(`${file} is empty`);
  return mode === "singleValue" ? text.replace(/\r?\n$/, "") : parseObject(file, text);
}

/** What `id` names in a file's content. */
export function secretIn(file: string, root: string | Block, id: string): unknown {
  if (typeof root === "string") {
    if (id !== "value") throw new UserError(`${file} holds a single value, and the id for that is "value"`);
    return root;
  }
  if (!id.startsWith("/")) throw new UserError(`the id is not a JSON pointer into ${file}, such as "/openai/apiKey"`);
  const steps = id.split("/").map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  const value = valueAt(root, steps.slice(1));
  if (value === undefined) throw new UserError(`${file} has nothing at ${JSON.stringify(id)}`);
  return value;
}
