import { readFileSync, statSync } from "node:fs";
import { messageOf } from "../errors.ts";
import { ConfigError } from "./findings.ts";

const MAX_BYTES = 2 * 1024 * 1024;

interface Decoding {
  /** For a file that a Windows shell may have written. It is known by its byte order mark. */
  allowsUtf16?: boolean;
}

/** The text without its byte order mark, or nothing if the bytes are not text. */
export function decodeText(bytes: Buffer, { allowsUtf16 }: Decoding = {}): string | undefined {
  const utf16 = allowsUtf16 ? { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] : undefined;
  try {
    return new TextDecoder(utf16 ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** A UTF-8 file, without its byte order mark. */
export function readTextFile(file: string, decoding?: Decoding): string {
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
  const text = decodeText(bytes, decoding);
  if (text === undefined) throw refuse("is not UTF-8 text: save it again as UTF-8");
  return text;
}
