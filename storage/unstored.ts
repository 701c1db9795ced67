import { open } from "node:fs/promises";
import { join } from "node:path";
import type { Incoming } from "../machines/message.ts";
import { syncPath } from "./sync.ts";

export const unstoredFile = (stateDir: string): string => join(stateDir, "unstored-messages.jsonl");

/** Keeps a message that its damaged database cannot take. It is on disk when this resolves. */
export async function keepUnstored(
  stateDir: string,
  line: { receivedAt: number; sessionKey: string; message: Incoming },
): Promise<void> {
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
