import { z } from "zod";
import { jsonIn } from "../json.ts";

/**
 * After a quiet week Telegram restarts its update IDs at random, and an old offset would then confirm new updates
 * unseen. It keeps an update for only a day, so an offset older than that has nothing left to confirm.
 */
const OFFSET_LIFETIME_MS = 24 * 60 * 60_000;

const stored = z.object({ stream: z.string(), offset: z.int(), movedAt: z.number() });

/** How far one stream of updates has been stored. Each bot has a stream of its own on each API server. */
export class Cursor {
  readonly #stream: string;
  #position: z.output<typeof stored> | undefined;

  constructor(stream: string, saved: string | undefined) {
    const position = stored.safeParse(jsonIn(saved ?? "")).data;
    this.#stream = stream;
    this.#position = position?.stream === stream ? position : undefined;
  }

  /** The offset to poll with. Without one, Telegram sends all that is unconfirmed, which is always safe. */
  offset(now: number): number | undefined {
    const position = this.#position;
    return position && Math.abs(now - position.movedAt) < OFFSET_LIFETIME_MS ? position.offset : undefined;
  }

  /** Moves past these updates. Returns the text to save, or undefined if they were all behind the cursor already. */
  advance(updateIds: number[], now: number): string | undefined {
    const offset = Math.max(...updateIds) + 1;
    if (offset <= (this.offset(now) ?? 0)) return undefined;
    this.#position = { stream: this.#stream, offset, movedAt: now };
    return JSON.stringify(this.#position);
  }
}
