import { now, range, sum } from "../../rig/figures.ts";

const CHATS = range(100).map((index) => 1000 + index);

/** Rounds of a message in every chat at once. */
export const bursts = (rounds) => range(rounds).map(() => CHATS);

/** Rounds of one message, in each chat in turn. */
export const singly = (turns) => range(turns).map((index) => [CHATS[index % CHATS.length]]);

/**
 * Plays each round as soon as the one before is answered. A subject has `play(chats)` and `cpuMs()`, which lists its
 * processes, and may have `restate` and `bytes()`.
 */
export async function measure({ play, cpuMs, restate, bytes }, rounds) {
  const read = () => ({ at: now(), own: cpuMs(), restate: restate?.cpuMs() ?? 0, bytes: bytes?.() ?? 0 });
  const invocations = await restate?.invocations();
  const before = read();
  for (const chats of rounds) await play(chats);
  const after = read();
  const turns = rounds.flat().length;
  const own = after.own.map((ms, index) => (ms - before.own[index]) / turns);
  const ofRestate = (after.restate - before.restate) / turns;
  return {
    "turns/s": (turns * 1000) / (after.at - before.at),
    "CPU per turn, ms": sum(own) + ofRestate,
    "of which Restate": ofRestate,
    "of which the busiest Node process": Math.max(...own),
    "invocations per turn": restate ? ((await restate.invocations()) - invocations) / turns : 0,
    "bytes per turn": (after.bytes - before.bytes) / turns,
  };
}
