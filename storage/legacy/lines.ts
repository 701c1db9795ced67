import { constants, type FileHandle, open } from "node:fs/promises";

const CHUNK_BYTES = 256 * 1024;
const MAX_LINE_MB = 64;
const NEWLINE = 0x0a;

const utf8 = new TextDecoder("utf-8", { fatal: true });

type Content = { text: string; value: unknown } | { problem: string };

/** `end` is how far into the transcript the line reaches. */
export type Line = { number: number; end: number } & Content;

async function* split(file: FileHandle, size: number): AsyncGenerator<{ bytes?: Buffer; end: number }> {
  let pieces: Buffer[] = [];
  let lineStart = 0;
  for (let offset = 0; offset < size;) {
    const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size - offset));
    const { bytesRead } = await file.read(chunk, 0, chunk.length, offset);
    if (bytesRead < chunk.length) throw new Error("it shrank while it was read");
    for (let from = 0; from < chunk.length;) {
      const to = chunk.indexOf(NEWLINE, from) + 1 || chunk.length;
      const end = offset + to;
      const fits = end - lineStart <= MAX_LINE_MB * 1024 * 1024;
      if (fits) pieces.push(chunk.subarray(from, to));
      if (chunk[to - 1] === NEWLINE || end === size) {
        yield { bytes: fits ? Buffer.concat(pieces) : undefined, end };
        pieces = [];
        lineStart = end;
      }
      from = to;
    }
    offset += chunk.length;
  }
}

/** Nothing if it is blank. */
export function lineIn(bytes: Uint8Array): Content | undefined {
  try {
    const text = utf8.decode(bytes).trim();
    return text === "" ? undefined : { text, value: JSON.parse(text) };
  } catch (error) {
    return { problem: error instanceof SyntaxError ? "is not JSON" : "is not UTF-8 text" };
  }
}

/**
 * The JSON lines in the first `size` bytes of a file, one in memory at a time. Unlike `readline` this survives a
 * line of any length, and does not pass damaged text off as whole.
 */
export async function* jsonLines(path: string, size: number): AsyncGenerator<Line> {
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW);
  try {
    let number = 0;
    for await (const { bytes, end } of split(file, size)) {
      number++;
      const line = bytes ? lineIn(bytes) : { problem: `is longer than ${MAX_LINE_MB} MB` };
      if (line) yield { number, end, ...line };
    }
  } finally {
    await file.close();
  }
}
