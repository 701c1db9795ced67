import { unhealthy } from "../../../test/cluster/support/balancer.ts";
import { waitFor } from "../../rig/figures.ts";

/** Waits until one gateway reads Telegram and the others stand by, and resolves with that one. */
export function readerOf({ members }) {
  async function find() {
    const states = await Promise.all(members.map((member) => member.telegramState()));
    const standing = states.filter((state) => state === "standby");
    return standing.length === members.length - 1 && members[states.indexOf("connected")];
  }
  return waitFor("one gateway to read Telegram", find, 120_000, 100);
}

// Each fault strikes, and resolves with a function that mends what it broke.

export const endReader = (signal) => async (deployment) => {
  const reader = await readerOf(deployment);
  const ended = reader.stop(signal);
  return () => ended.then(reader.start);
};

export async function freezeReader(deployment) {
  const reader = await readerOf(deployment);
  reader.signal("SIGSTOP");
  // A balancer's health check takes it out. Its port would otherwise still accept connections.
  unhealthy.add(reader.endpointPort);
  return () => {
    reader.signal("SIGCONT");
    unhealthy.delete(reader.endpointPort);
  };
}

export async function killNode({ restate }, run) {
  const node = restate.nodes[run % restate.nodes.length];
  const ended = node.kill();
  return () => ended.then(node.start).then(restate.ready);
}
