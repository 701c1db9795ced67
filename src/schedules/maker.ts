import type { Reason } from "../../machines/fate.ts";
import type { Job } from "../../storage/agent/jobs.ts";
import type { Setup } from "../agent/setups.ts";
import { CRON_TOOL } from "../config/tool-rules.ts";
import { broadcastGroupFor } from "../routing/broadcast.ts";
import { routeMessage } from "../routing/route.ts";
import { isWebChat } from "../rules/access/check-access.ts";
import { maySetReminders } from "../rules/guests.ts";
import { toolFilter } from "../rules/tool-policy.ts";

type Maker = NonNullable<Job["maker"]>;

function lostAccess(setup: Setup, agentId: string, maker: Maker): Reason | undefined {
  if (isWebChat(maker)) return undefined;
  const { config, channels } = setup;
  const { outcome, reason, key } = setup.accessOf(maker);
  if (outcome !== "admit") return { reason, key };
  const route = routeMessage(config, channels.traits(maker.channel), maker);
  const agents = broadcastGroupFor(config, maker)?.agents ?? [route.agentId];
  return agents.includes(agentId) ? undefined : { reason: "another agent now answers its sender", key: "bindings" };
}

function lostTool(setup: Setup, agentId: string, maker: Maker): Reason | undefined {
  const { config, channels } = setup;
  if (!maySetReminders(config, setup.isGuest(maker)))
    return { reason: "its sender is a guest, and guests have no reminders", key: "guests.cron" };
  const { allowed, reason, key } = toolFilter(config, agentId, maker, channels.traits(maker.channel)).allows(CRON_TOOL);
  return allowed ? undefined : { reason: `its sender may no longer use the cron tool: ${reason}`, key };
}

/** Why the sender who set a reminder could not ask this agent for it now, a ban aside. */
export const lostRight = (setup: Setup, agentId: string, maker: Maker): Reason | undefined =>
  lostAccess(setup, agentId, maker) ?? lostTool(setup, agentId, maker);
