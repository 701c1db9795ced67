import { accountOfScope } from "../decisions/scope-keys.ts";
import type { Offer, Share } from "./protocol.ts";

/** `id` is that of the invocation which it attends. */
export type Member = Offer & Pick<Share, "number" | "epochs"> & { id: string };

/** The gateways in the order in which they joined, the last epoch and number given out, and the newest config's slots. */
export type Roster = { members: Member[]; epoch: number; number: number; slots: number };

export const isNumbered = (partition: string): boolean => accountOfScope(partition) === undefined;

/** Partitions and slots are split evenly. A gateway that would have no slot holds no session either. */
export function shareOf({ members, slots }: Roster, member: Member, partitions: number): Share {
  const rank = members.indexOf(member);
  const workers = Math.min(members.length, slots, partitions);
  const part = (total: number): number => (rank < workers ? Math.ceil((total - rank) / workers) : 0);
  return { number: member.number, epochs: member.epochs, quota: part(partitions), slots: part(slots) };
}

/** Gives out every partition that nobody holds. None is ever taken from a gateway that is there: it lets go itself. */
export function assign(roster: Roster, partitions: number): void {
  const { members } = roster;
  const taken = new Set(members.flatMap(({ epochs }) => Object.keys(epochs)));
  const numbers = Array.from({ length: partitions }, (_, index) => String(index));
  for (const partition of new Set([...numbers, ...members.flatMap(({ accounts }) => accounts)])) {
    const numbered = isNumbered(partition);
    const load = (member: Member): number =>
      Object.keys(member.epochs).filter((held) => isNumbered(held) === numbered).length -
      (numbered ? shareOf(roster, member, partitions).quota : 0);
    const able = taken.has(partition) ? [] : members.filter(({ accounts }) => numbered || accounts.includes(partition));
    const [idlest] = able.sort((a, b) => load(a) - load(b));
    if (idlest) idlest.epochs[partition] = ++roster.epoch;
  }
}
