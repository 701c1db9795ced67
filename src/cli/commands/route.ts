import type { Peer } from "../../../machines/message.ts";
import { defaultAccountId } from "../../config/accounts.ts";
import { normaliseAccountId } from "../../config/ids.ts";
import { loadInstallation } from "../../installation.ts";
import { explainRoute, type RouteExplanation } from "../../routing/explain.ts";
import { report, type ReportOptions, table } from "../output.ts";
import { checkChannel, sourceOf } from "../state.ts";

export interface RouteOptions extends ReportOptions {
  channel: string;
  account?: string;
  peer: Peer;
  thread?: string;
  guild?: string;
  roles?: string[];
  team?: string;
}

function inWords(route: RouteExplanation & { accountId: string }): string {
  const { accountId, agentId, sessionKey, policyKey, tier, reason, key, broadcast, nearMisses, nearMissesOmitted } =
    route;
  const facts = table([
    ["Account", accountId],
    ["Agent", agentId],
    ["Session", sessionKey],
    ...(policyKey === sessionKey ? [] : [["Policy key", policyKey]]),
    ["Tier", tier],
    ["Decided by", `${key}: ${reason}`],
    ...(broadcast
      ? [["Broadcast", `${broadcast.key} overrides this (${broadcast.strategy}): ${broadcast.sessionKeys.join(", ")}`]]
      : []),
  ]);
  const misses = nearMisses.map((miss) => `  bindings[${miss.binding}] (${miss.agentId}): ${miss.reason}`);
  if (nearMissesOmitted > 0) misses.push(`  and ${nearMissesOmitted} more`);
  return misses.length > 0 ? `${facts}\n\nNear misses\n${misses.join("\n")}` : facts;
}

export async function route(options: RouteOptions): Promise<void> {
  const installation = await loadInstallation(sourceOf(options));
  const { config, registry: channels } = installation;
  const channel = options.channel.trim().toLowerCase();
  checkChannel(installation, channel);
  const accountId =
    options.account === undefined ? defaultAccountId(config, channel) : normaliseAccountId(options.account);
  const { peer, thread: threadId, guild: guildId, team: teamId, roles } = options;
  const subject = { channel, accountId, peer, threadId, guildId, teamId, sender: { roles } };
  report(options, { accountId, ...explainRoute(config, channels.traits(channel), subject) }, inWords);
}
