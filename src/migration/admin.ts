import { setTimeout as sleep } from "node:timers/promises";
import { quoted } from "../cluster/restate.ts";
import { messageOf, UserError } from "../errors.ts";
import { inParallel } from "./parallel.ts";

/** Restate's admin API. A path has no leading slash, an answer may have no body, and a refusal (4xx) rejects. */
export interface Admin {
  query<Row>(sql: string): Promise<Row[]>;
  request<Result>(method: string, path: string, body?: object): Promise<Result>;
}

const REQUESTS_AT_ONCE = 16;
const FIRST_PAUSE_MS = 50;
/** The pauses double, and come to 25 seconds. */
const ROUNDS_WITHOUT_PROGRESS = 9;

export const quotedList = (texts: readonly string[]): string => `(${texts.map(quoted).join()})`;

/**
 * Asks for each item to be removed until `list` has none. Restate removes some only after it has answered, and refuses
 * one that has gone meanwhile, so the list alone says whether it worked.
 */
export async function removeAll(
  what: string,
  list: () => Promise<string[]>,
  remove: (item: string) => Promise<unknown>,
): Promise<void> {
  let problem = "it takes the requests and does not act on them";
  let fewest = Infinity;
  let stalls = 0;
  for (let items = await list(); items.length > 0; items = await list()) {
    stalls = items.length < fewest ? 0 : stalls + 1;
    fewest = Math.min(fewest, items.length);
    if (stalls === ROUNDS_WITHOUT_PROGRESS)
      throw new UserError(`Restate still has ${items.length} ${what}: ${problem}`);
    await inParallel(items, REQUESTS_AT_ONCE, (item) =>
      remove(item).catch((error: unknown) => (problem = messageOf(error))),
    );
    await sleep(FIRST_PAUSE_MS * 2 ** stalls);
  }
}
