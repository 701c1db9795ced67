import { startRestate } from "../../../test/cluster/support/restate.ts";
import { sum } from "../../rig/figures.ts";
import { usageOf } from "../../rig/target.ts";

/** Each attempt counts, and so does the return of a suspended invocation. A delayed send counts once it is due. */
async function invocationsOn({ ports }) {
  const metrics = await (await fetch(`http://127.0.0.1:${ports.fabric}/metrics`)).text();
  const started = metrics.matchAll(/^restate_invoker_invocation_tasks_total\{.*status="started".*\} (\d+)$/gm);
  return sum([...started].map(([, count]) => Number(count)));
}

/** Gives `body` fresh Restate nodes, and what they have used so far. */
export async function withRestate({ nodes = 1, streams }, body) {
  const restate = await startRestate(nodes, { streams });
  const cpuMs = () => sum(restate.nodes.map(({ pid }) => usageOf(pid).cpuMs));
  const invocations = async () => sum(await Promise.all(restate.nodes.map(invocationsOn)));
  try {
    return await body({ ...restate, cpuMs, invocations });
  } finally {
    await restate.close();
  }
}
