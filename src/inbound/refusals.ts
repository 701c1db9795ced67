import type { Refusal } from "../../storage/agent/messages.ts";
import type { Scope } from "../decisions/scope.ts";

// How many refused messages are kept. Duplicates have the same limits, and are counted apart so that a redelivered
// batch does not push out the very messages that it repeats.
const PER_SENDER = { direct: 50, room: 1000 };
const PER_AGENT = { direct: 5000, room: 20_000 };
/** By default all direct chats share a session, so this holds for all strangers together. */
const PER_SESSION = 200;
/** How many of a session's newest rows a decision reads, so that a refusal costs the same in a session of any age. */
const LOOK_BACK = 2 * PER_SESSION;

/** These come out differently when they are judged again, so dedupe has to find them. */
const isForPace = ({ key }: Pick<Refusal, "key">): boolean => /\.(maxPerMinute|botLoopProtection)$/.test(key ?? "");

type Counted = Pick<Refusal, "fate" | "isDirect" | "source" | "senderId">;

/** Is shown refusals and duplicates, the newest first, and says which are too many. */
export class RefusalQuota {
  readonly #counts = new Map<string, number>();

  constructor(private readonly totals = PER_AGENT) {}

  /** Counts it and returns true, if there is room for it. */
  take({ fate, isDirect, source, senderId }: Counted): boolean {
    const place = isDirect ? "direct" : "room";
    const [all, own] = [fate + place, fate + source + senderId];
    const count = (key: string): number => this.#counts.get(key) ?? 0;
    if (count(all) >= this.totals[place] || count(own) >= PER_SENDER[place]) return false;
    for (const key of [all, own]) this.#counts.set(key, count(key) + 1);
    return true;
  }

  /** Returns those to delete. One that drew a reply stays, or its redelivery would draw another. */
  surplus(refusals: readonly Refusal[], paceKeptAfter: number): Refusal[] {
    const stays = (refusal: Refusal): boolean =>
      refusal.drewReply || (isForPace(refusal) && refusal.receivedAt > paceKeptAfter);
    return refusals.filter((refusal) => !this.take(refusal) && !stays(refusal));
  }
}

/**
 * Deletes the session's oldest refusals from direct chats, or those of a banned sender in a room, in the commit that
 * stores one more. What else lies in rooms, is spread over sessions or was refused for its pace is left to the pruner.
 */
export function makeRoomFor(scope: Scope, newest: Counted & Pick<Refusal, "key">, isBanned: boolean): void {
  const { isDirect, source, senderId } = newest;
  if (!(isDirect || isBanned) || isForPace(newest)) return;
  const quota = new RefusalQuota({ direct: PER_SESSION, room: isDirect ? PER_AGENT.room : PER_SENDER.direct });
  quota.take(newest);
  const counted = scope.stored.messages
    .refusalsOf(scope.key, LOOK_BACK)
    .filter((one) => isDirect || (one.source === source && one.senderId === senderId && one.fate === "refused"));
  const ids = quota.surplus(counted, -Infinity).map(({ id }) => id);
  if (ids.length > 0) scope.records.push({ type: "pruned", rows: { table: "messages", sessionKey: scope.key, ids } });
}
