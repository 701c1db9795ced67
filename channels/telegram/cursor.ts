import { z } from "zod";
import type { Link } from "../contract.ts";
import { jsonIn } from "../json.ts";
import type { Supergroups, Upgrade } from "./supergroups.ts";

/**
 * After a quiet week Telegram restarts its update IDs at random, and an old offset would then confirm new updates
 * unseen. It keeps an update for only a day, so an offset older than that has nothing left to confirm.
 */
export const OFFSET_LIFETIME_MS = 24 * 60 * 60_000;

export const storedPosition = z.object({ stream: z.string(), offset: z.int(), movedAt: z.number() });
const storedUpgrades = z.object({ upgrades: z.array(z.object({ from: z.int(), to: z.int() })) });

export const upgradesIn = (cursor = ""): Upgrade[] => storedUpgrades.safeParse(jsonIn(cursor)).data?.upgrades ?? [];

export const streamOf = (botId: number | string, apiRoot: string): string => `${botId}@${new URL(apiRoot).host}`;

/**
 * What an account keeps across restarts: how far its stream of updates has been stored, and which groups became
 * supergroups. Each bot has a stream of its own on each API server, while a chat's ID is the same for all.
 */
export class Cursor {
  #position: z.output<typeof storedPosition> | undefined;
  #lastRead: string | undefined;

  constructor(
    private readonly stream: string,
    private readonly link: Link,
    private readonly supergroups: Supergroups,
  ) {
    const position = storedPosition.safeParse(jsonIn(link.cursor() ?? "")).data;
    this.#position = position?.stream === stream ? position : undefined;
    this.readUpgrades();
  }

  /** Takes in the saved upgrades, to which another gateway that serves the same webhook may have added. */
  readUpgrades(): void {
    const saved = this.link.cursor();
    if (saved === this.#lastRead) return;
    this.#lastRead = saved;
    for (const upgrade of upgradesIn(saved)) this.supergroups.add(upgrade);
  }

  /** The offset to poll with. Without one, Telegram sends all that is unconfirmed, which is always safe. */
  offset(now: number): number | undefined {
    const position = this.#position;
    return position && Math.abs(now - position.movedAt) < OFFSET_LIFETIME_MS ? position.offset : undefined;
  }

  /** Moves past these updates. Returns false if they were all behind the cursor already. */
  advance(updateIds: number[], now: number): boolean {
    const offset = Math.max(...updateIds) + 1;
    if (offset <= (this.offset(now) ?? 0)) return false;
    this.#position = { stream: this.stream, offset, movedAt: now };
    return true;
  }

  save(): Promise<void> {
    const upgrades = this.supergroups.all();
    return this.link.saveCursor(JSON.stringify({ ...this.#position, ...(upgrades.length > 0 && { upgrades }) }));
  }
}
