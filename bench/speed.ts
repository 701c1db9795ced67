import { setTimeout as sleep } from "node:timers/promises";
import { fullTurn } from "./full-turn.ts";
import { medians, print, range } from "./rig/figures.ts";
import { withRig } from "./rig/rig.ts";

const CHATS = range(200).map((index) => 1000 + index);

function measure(name, { idleMs, turns, rounds }) {
  return withRig(name, {}, async (rig) => {
    const startMs = await rig.startUp();
    await sleep(idleMs);
    const { rssMb } = rig.gateway.usage();
    const latency = await rig.latency(turns);
    // One round keeps OpenClaw busy for over a minute.
    const burst = await rig.burst(CHATS, name === "openclaw" ? 1 : rounds);
    return {
      "start to first reply, ms": startMs,
      "idle RSS, MB": rssMb,
      "message to reply p50, ms": latency.p50,
      "message to reply p99, ms": latency.p99,
      "CPU per turn, 200 chats, ms": burst.cpuMs,
      "turns per second": burst.perSecond,
    };
  });
}

/** OpenClaw is measured once: it takes minutes, and is too far off for the noise to matter. */
async function compare(title, names, repeats, measureOne) {
  const results = await medians(names, repeats, measureOne);
  const columns = Object.fromEntries(names.map((name, index) => [name, results[index]]));
  if (process.env.OPENCLAW_BIN) columns.openclaw = await measureOne("openclaw");
  print(title, columns, { ratio: true });
}

export async function speed({ repeats, quick }) {
  const names = ["chartroom", "relay", "durable-relay"];
  const sizes = quick ? { idleMs: 1000, turns: 20, rounds: 10 } : { idleMs: 15_000, turns: 60, rounds: 10 };
  // An unmeasured start warms the page cache and any compile cache.
  for (const name of [...names, ...(process.env.OPENCLAW_BIN ? ["openclaw"] : [])])
    await withRig(name, {}, (rig) => rig.startUp());
  await compare("Beside a bare relay", names, repeats, (name) => measure(name, sizes));
}

export const turn = ({ repeats, quick }) =>
  compare("A full turn", ["chartroom", "agent-relay"], repeats, (name) => fullTurn(name, quick ? 2 : 5));
