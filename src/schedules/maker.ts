import type { Reason } from "../../machines/fate.ts";
import type { Job } from "../../storage/agent/jobs.ts";
import type { Setup } from "../agent/setups.ts";
import { CRON_TOOL } from "../config/tool-rules.ts";
import { agentOfScope } from "../decisions/scope-keys.ts";
import { broadcastGroupFor } from "../routing/broadcast.ts";
import { routeMessage, routeTo } from "../routing/route.ts";
import { mainSessionKey } from "../routing/session-key.ts";
import { isWebChat } from "../rules/access/check-access.ts";
import { maySetReminders } from "../rules/guests.ts";
import { toolFilter } from "../rules/tool-policy.ts";

type Maker = NonNullable<Job["maker"]>;

function lostAccess(setup: Setup, sessionKey: string, maker: Maker): Reason | undefined {
  if (isWebChat(maker)) return undefined;
  const { config, channels } = setup;
  const { outcome, reason, key } = setup.accessOf(maker);
  if (outcome !== "admit") return { reason, key };
  const [agentId, traits] = [agentOfScope(sessionKey), channels.traits(maker.channel)];
  const route = routeMessage(config, traits, maker);
  const agents = broadcastGroupFor(config, maker)?.agents ?? [route.agentId];
  if (!agents.includes(agentId)) return { reason: "another agent now answers its sender", key: "bindings" };
  // Its answer could repeat what others have said there since.
  const now = route.agentId === agentId ? route : routeTo(config, traits, maker, agentId);
  if (sessionKey !== mainSessionKey(config, agentId) || now.sessionKey === sessionKey) return undefined;
  const scope = maker.peer.kind === "direct" ? "dmScope" : "groupScope";
  return { reason: "its sender no longer shares the main session", key: `session.${scope}` };
}

function lostTool(setup: Setup, agentId: string, maker: Maker): Reason | undefined {
  const { config, channels } = setup;
  if (!maySetReminders(config, setup.isGuest(maker)))
    return { reason: "its sender is a guest, and guests have no reminders", key: "guests.cron" };
  const { allowed, reason, key } = toolFilter(config, agentId, maker, channels.traits(maker.channel)).allows(CRON_TOOL);
  return allowed ? undefined : { reason: `its sender may no longer use the cron tool: ${reason}`, key };
}

/** Why the sender who set a reminder could not ask for it in this session now, a ban aside. */
export const lostRight = (setup: Setup, sessionKey: string, maker: Maker): Reason | undefined =>
  lostAccess(setup, sessionKey, maker) ?? lostTool(setup, agentOfScope(sessionKey), maker);
