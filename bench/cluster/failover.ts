import { setTimeout as sleep } from "node:timers/promises";
import { newText } from "../../test/support/fake-model.ts";
import { percentile, print, range } from "../rig/figures.ts";
import { withRig } from "../rig/rig.ts";
import { SPREAD_MS, withDeployment } from "./rig/deployment.ts";
import { endReader, freezeReader, killNode, readerOf } from "./rig/faults.ts";
import { createSteadyLoad, ROUND_MS } from "./rig/steady.ts";

const FAULTS = [
  { title: "SIGKILL of the reading gateway", strike: endReader("SIGKILL"), runs: 20, quickRuns: 3 },
  { title: "SIGKILL of each Restate node in turn", strike: killNode, runs: 20, quickRuns: 3 },
  { title: "SIGSTOP of the reading gateway", strike: freezeReader, runs: 5, quickRuns: 1 },
  { title: "SIGTERM of the reading gateway", strike: endReader("SIGTERM"), runs: 5, quickRuns: 1 },
  { title: "No fault", strike: async () => () => {}, runs: 3, quickRuns: 1 },
];

const config = {
  defaults: { maxConcurrent: 64 },
  messages: { queue: { mode: "followup", cap: 1000, debounceMsByChannel: { telegram: 0 } } },
};

/** Strikes a settled deployment under load, and leaves it mended, with nothing unanswered. */
async function timeFault(deployment, load, strike) {
  await Promise.all(deployment.members.map((member) => member.ready()));
  await readerOf(deployment);
  await sleep(SPREAD_MS);
  load.resume();
  // A fixed wait would strike at the same point of a turn each time.
  await sleep(ROUND_MS * (1 + Math.random() / 2));
  const mend = await strike();
  const seconds = await load.probe();
  load.pause();
  await load.drained();
  await mend();
  return seconds;
}

async function timeFaults(deployment, load, quick) {
  console.log("\nSeconds from a fault until each of 12 chats has an answer to a message written after it");
  for (const { title, strike, runs, quickRuns } of FAULTS) {
    const [times, before] = [[], load.audit()];
    process.stdout.write(`${title}:`);
    for (const run of range(quick ? quickRuns : runs)) {
      times.push(await timeFault(deployment, load, () => strike(deployment, run)));
      process.stdout.write(` ${times.at(-1).toFixed(2)}`);
    }
    const [median, worst] = [50, 100].map((rank) => percentile(times, rank).toFixed(2));
    console.log(`\n  median ${median}, worst ${worst}, repeats ${load.audit().repeats - before.repeats}`);
  }
}

/** Two gateways on three Restate nodes. One deployment serves every run. */
export const failover = ({ quick }) =>
  withRig("chartroom", { config }, (rig) =>
    withDeployment(rig, { gateways: 2, nodes: 3, config }, async (deployment) => {
      rig.model.script = (body) => sleep(50, `re: ${newText(body)}`);
      const load = createSteadyLoad(rig.telegram);
      await deployment.start();
      try {
        await timeFaults(deployment, load, quick);
      } finally {
        load.pause();
        print("What became of the messages", { count: load.audit() });
      }
      if (load.audit()["out of order"] > 0) throw new Error("Some messages were answered out of order.");
    }),
  );
