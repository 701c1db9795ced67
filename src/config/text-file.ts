import { readFileSync, statSync } from "node:fs";
import { messageOf } from "../errors.ts";
import { ConfigError } from "./findings.ts";

const MAX_BYTES = 2 * 1024 * 1024;

/** A UTF-8 file, without its byte order mark. */
export function readTextFile(file: string): string {
  const refuse = (why: string): ConfigError => new ConfigError([`${file}: ${why}`]);
  let bytes: Buffer;
  try {
    const stats = statSync(file);
    if (stats.isDirectory()) throw refuse("expected a file, but this is a directory");
    if (stats.size > MAX_BYTES) throw refuse("is larger than 2 MB");
    bytes = readFileSync(file);
  } catch (error) {
    throw error instanceof ConfigError ? error : refuse(`cannot be read (${messageOf(error)})`);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw refuse("is not UTF-8 text: save it again as UTF-8");
  }
}
