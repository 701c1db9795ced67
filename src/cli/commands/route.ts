import type { Peer } from "../../../machines/message.ts";
import { accountIdFor, accountIds, defaultAccountId } from "../../config/accounts.ts";
import { isGarbledAccount } from "../../config/ids.ts";
import { UserError } from "../../errors.ts";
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

const ABOUT_ROUTING = /^(?:bindings\[|broadcast\.|channels\.\S+\.agentId: )/;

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
    options.account === undefined ? defaultAccountId(config, channel) : accountIdFor(config, channel, options.account);
  if (isGarbledAccount(accountId)) {
    const known = accountIds(config, channel).join(", ");
    throw new UserError(`${channel} has no account ${JSON.stringify(accountId)}. Name one of: ${known}.`);
  }
  const { peer, thread: threadId, guild: guildId, team: teamId, roles } = options;
  const subject = { channel, accountId, peer, threadId, guildId, teamId, sender: { roles } };
  const warnings = installation.warnings.filter((warning) => ABOUT_ROUTING.test(warning));
  const explained = { accountId, ...explainRoute(config, channels.traits(channel), subject) };
  report(options, { ...explained, ...(warnings.length > 0 && { warnings }) }, () =>
    [inWords(explained), ...warnings.map((warning) => `Warning: ${warning}`)].join("\n"),
  );
}
