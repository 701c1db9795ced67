import { afterAll, afterEach, beforeAll, expect, vi } from "vitest";
import { DEFAULT_PARTITIONS } from "../../../src/cluster/protocol.ts";
import { Restate } from "../../../src/cluster/restate.ts";
import { deploy, eventually } from "../../hosts/deployment.ts";
import { createHold } from "../../support/fake-model.ts";
import { clusterBlocks } from "./balancer.ts";
import { startRestate } from "./restate.ts";

/** One Restate node for a file's tests. `start` deploys gateways on it, in this process. */
export function useCluster() {
  const restate = {};
  beforeAll(async () => void Object.assign(restate, await startRestate(1)));
  afterAll(() => restate.close?.());
  afterEach(() => vi.restoreAllMocks());
  const start = async (config, options, gateways = 2) =>
    deploy(await clusterBlocks(restate, gateways), config, options);
  return { restate, start };
}

export const answered = (d, ...messages) =>
  eventually(() => expect(d.fates(...messages)).toEqual(messages.map(() => "answered")));

export const numbered = ({ host }) => [...host.replica.epochs.keys()].filter((name) => !name.startsWith("account:"));

/** Waits until each gateway holds as many partitions as it should. */
export const balanced = (d) =>
  eventually(() => {
    const counts = d.running().map((gateway) => numbered(gateway).length);
    expect(counts).toEqual(d.running().map(({ host }) => host.holdings.share?.quota));
    expect(counts.reduce((a, b) => a + b)).toBe(DEFAULT_PARTITIONS);
  });

const holds = ({ gateway }, scope) => gateway?.host.replica.epochs.has(gateway.host.replica.partitionOf(scope));

/** The member that holds a scope's partition, and then another. */
export async function holderOf(d, scope) {
  await balanced(d);
  await eventually(() => expect(d.members.filter((member) => holds(member, scope))).toHaveLength(1));
  return d.members.toSorted((a, b) => Number(holds(b, scope) ?? 0) - Number(holds(a, scope) ?? 0));
}

/** A sender whose session is this member's, where each has their own. */
export function senderOf(member, after = 0) {
  for (let from = after + 1; ; from++) if (holds(member, `agent:main:direct:${from}`)) return String(from);
}

/** Holds back the first call to a partition whose handler and input have these words, or its answer. */
export function delay(handler, words, until = "sent") {
  const { partition } = Restate.prototype;
  const late = { ...createHold(), isHeld: false };
  vi.spyOn(Restate.prototype, "partition").mockImplementation(async function (...args) {
    if (late.isHeld || args[1] !== handler || !JSON.stringify(args[2]).includes(words))
      return partition.apply(this, args);
    const answer = until === "answered" ? await partition.apply(this, args) : undefined;
    Object.assign(late, { isHeld: true, args });
    await late.promise;
    return (late.answer = answer ?? (await partition.apply(this, args)));
  });
  late.reached = () => eventually(() => expect(late.isHeld).toBe(true));
  return late;
}
