import { existsSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import type { Incoming } from "../machines/message.ts";
import { syncPath } from "./sync.ts";

export const unstoredFile = (stateDir: string): string => join(stateDir, "unstored-messages.jsonl");

export interface Unstored {
  receivedAt: number;
  sessionKey: string;
  message: Incoming;
}

/** Keeps a message that its damaged database cannot take. It is on disk when this resolves. */
export async function keepUnstored(stateDir: string, line: Unstored): Promise<void> {
  const file = await open(unstoredFile(stateDir), "a", 0o600);
  try {
    // One write, so that lines which are added at the same time do not mix.
    const bytes = Buffer.from(`${JSON.stringify(line)}\n`);
    const { bytesWritten } = await file.write(bytes);
    if (bytesWritten < bytes.length) throw new Error(`There is no room in ${unstoredFile(stateDir)}`);
    await file.sync();
  } finally {
    await file.close();
  }
  syncPath(stateDir);
}

function parsed(line: Buffer): Unstored | undefined {
  try {
    return JSON.parse(line.toString()) as Unstored;
  } catch {
    return undefined;
  }
}

/**
 * Overwrites each line for which `revise` returns a shorter one, or blanks it for nothing. The file is not replaced,
 * since a line that is being added would be lost.
 */
export async function reviseUnstored(
  stateDir: string,
  revise: (line: Unstored) => Unstored | undefined,
): Promise<void> {
  if (!existsSync(unstoredFile(stateDir))) return;
  const file = await open(unstoredFile(stateDir), "r+");
  try {
    const bytes = await file.readFile();
    for (let start = 0, end; (end = bytes.indexOf("\n", start)) !== -1; start = end + 1) {
      const line = parsed(bytes.subarray(start, end));
      const revised = line && revise(line);
      if (revised === line) continue;
      const padded = Buffer.alloc(end - start, " ");
      padded.write(revised ? JSON.stringify(revised) : "");
      await file.write(padded, 0, padded.length, start);
    }
    await file.sync();
  } finally {
    await file.close();
  }
}
