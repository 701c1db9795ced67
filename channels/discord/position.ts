import { z } from "zod";

const stored = z.object({ botId: z.string(), sessionId: z.string(), resumeURL: z.string(), sequence: z.int() });

/** A gateway session, and the last of its events that is on disk. */
export type Position = z.output<typeof stored>;

/** The saved position, unless it is unreadable or another bot's. */
export function readPosition(cursor: string | undefined, botId: string): Position | undefined {
  try {
    const position = stored.parse(JSON.parse(cursor ?? ""));
    return position.botId === botId ? position : undefined;
  } catch {
    return undefined;
  }
}
