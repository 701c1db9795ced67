import type { Reason } from "../../machines/fate.ts";
import type { Job } from "../../storage/agent/jobs.ts";
import type { Setup } from "../agent/setups.ts";
import { broadcastGroupFor } from "../routing/broadcast.ts";
import { routeMessage } from "../routing/route.ts";
import { isWebChat } from "../rules/access/check-access.ts";

/** Why the sender who set a reminder could not ask this agent for it now, a ban aside. */
export function lostRight(setup: Setup, agentId: string, maker: NonNullable<Job["maker"]>): Reason | undefined {
  if (isWebChat(maker)) return undefined;
  const { config, channels } = setup;
  const { outcome, reason, key } = setup.accessOf(maker);
  if (outcome !== "admit") return { reason, key };
  const route = routeMessage(config, channels.traits(maker.channel), maker);
  const agents = broadcastGroupFor(config, maker)?.agents ?? [route.agentId];
  return agents.includes(agentId) ? undefined : { reason: "another agent now answers its sender", key: "bindings" };
}
