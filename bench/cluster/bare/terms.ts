// What the shapes have in common, so that they differ only in shape.
import { randomBytes } from "node:crypto";

export const OPTIONS = { enableLazyState: true, journalRetention: 0 };
export const MESSAGE = randomBytes(750).toString("base64");
export const DECISION = randomBytes(3750).toString("base64");

const waiting = [];
let free = 32;

/** A turn's first decision takes the message. The other two, which begin and end its run, need one of these slots. */
export async function inSlot(run) {
  if (free > 0) free--;
  else await new Promise((resolve) => waiting.push(resolve));
  await run();
  if (waiting.length > 0) waiting.shift()();
  else free++;
}
