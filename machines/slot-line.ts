import { hasKey, itemOf, withItem, withKey, withoutKey } from "./key-list.ts";

/** For whom a session wants a run slot. */
export interface Claim {
  agent: string;
  sender: string;
}

/** Who waits for a run slot. Agents take turns, so do the senders of each, and a sender's sessions go in order. */
export interface SlotLine {
  /** Session keys, first come first. */
  waiting: string[];
  claims?: ({ key: string } & Claim)[];
  /** The sessions that have a claim, by agent and sender, each list in the order of their turns. */
  turns?: { key: string; senders: { key: string; sessions: string[] }[] }[];
}

/** Changes one sender's sessions. Those who have just been `served` go to the back, and those with none left go. */
function turnsWith(
  { turns = [] }: SlotLine,
  { agent, sender }: Claim,
  change: (sessions: string[]) => string[],
  served = false,
): SlotLine["turns"] {
  const put = <T extends { key: string }>(list: T[], item: T, size: number): T[] => {
    if (size === 0) return withoutKey(list, item.key);
    return withItem(served ? withoutKey(list, item.key) : list, item);
  };
  const before = itemOf(turns, agent)?.senders ?? [];
  const sessions = change(itemOf(before, sender)?.sessions ?? []);
  const senders = put(before, { key: sender, sessions }, sessions.length);
  return put(turns, { key: agent, senders }, senders.length);
}

/** A session that waits already keeps its place. */
export function join(line: SlotLine, key: string, claim?: Claim): Partial<SlotLine> {
  if (hasKey(line.waiting, key)) return {};
  const waiting = withKey(line.waiting, key, true);
  if (!claim) return { waiting };
  const turns = turnsWith(line, claim, (sessions) => withKey(sessions, key, true));
  return { waiting, turns, claims: withItem(line.claims ?? [], { key, ...claim }) };
}

export function leave(line: SlotLine, key: string, served = false): Partial<SlotLine> {
  const { claims = [] } = line;
  const waiting = withoutKey(line.waiting, key);
  const claim = itemOf(claims, key);
  if (!claim) return { waiting };
  const turns = turnsWith(line, claim, (sessions) => withoutKey(sessions, key), served);
  return { waiting, turns, claims: withoutKey(claims, key) };
}

/** A session without a claim is served once all that came before it have been. */
export function nextOf({ waiting: { 0: oldest = "" }, claims = [], turns = [] }: SlotLine): string {
  return hasKey(claims, oldest) ? (turns[0]?.senders[0]?.sessions[0] ?? oldest) : oldest;
}
