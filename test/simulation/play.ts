import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

// The crashes are simulated, so waiting for a real disk would only slow them down.
const SCRATCH = existsSync("/dev/shm") ? "/dev/shm" : tmpdir();
export const newStateDir = () => mkdtempSync(join(SCRATCH, "chartroom-simulation-"));

/** Steps the world until its end or a broken rule, and then clears up. `process` gives the gateway's latest. */
export async function play({ stateDir, world, checks, platform }, { start, endsAt, process }) {
  let steps = 0;
  try {
    start();
    for (; world.now() < endsAt() && !checks.violation; steps++) {
      await world.step();
      checks.catchUp();
    }
    if (!checks.violation) checks.atRest(process().gateway, platform);
    const [{ fates, violation }, { faults, kills }] = [checks, world];
    return { steps, events: checks.events(), fates, faults, kills, violation };
  } finally {
    process().isDead = true;
    await process().gateway.close();
    for (const { db } of checks.stores) db.close();
    rmSync(stateDir, { recursive: true, force: true });
  }
}
