import { PLATFORMS } from "../../channels/registry.ts";
import type { Peer } from "../../machines/message.ts";
import type { Account } from "../config/accounts.ts";
import { channelMeant } from "../config/channel-blocks.ts";
import { DEFAULT_ACCOUNT } from "../config/ids.ts";
import type { Binding } from "../config/schema.ts";
import { idOnChannel } from "../config/sender-ids.ts";
import type { Installation } from "../installation.ts";
import { findBinding } from "../routing/bindings.ts";
import { broadcastGroupFor } from "../routing/broadcast.ts";
import { isSenderId } from "../routing/last-route.ts";
import { WEBCHAT } from "../routing/subject.ts";
import { STRANGER } from "./access.ts";
import type { Finding } from "./finding.ts";

type Obstacle = [why: string, fix: string];
type Match = Binding["match"];

const ANY_PEER: Peer[] = [
  { kind: "direct", id: STRANGER },
  { kind: "group", id: STRANGER },
];

function missingChannel({ registry }: Installation, { channel }: Match): Obstacle {
  const setUp = `Set up channels.${channel}, or remove the binding.`;
  if (registry.get(channel)) return [`the channel ${channel} is not set up, or is disabled`, setUp];
  const meant = channelMeant(channel, registry);
  const fix = meant ? `Write "${meant}".` : "Add a plugin for that channel, or remove the binding.";
  return [`there is no channel "${channel}"`, fix];
}

function missingAccount({ channel, accountId }: Match, enabled: readonly string[]): Obstacle {
  const why =
    accountId === undefined
      ? `without an accountId it covers only the account ${DEFAULT_ACCOUNT}, which ${channel} does not have`
      : `${channel} has no enabled account ${accountId}`;
  return [why, `Set match.accountId to ${enabled.join(" or ")}, or to "*" for every account.`];
}

function impossibleField({ registry }: Installation, match: Match): Obstacle | undefined {
  const { channel, peer } = match;
  const platform = PLATFORMS.get(channel);
  for (const field of ["guildId", "roles", "teamId"] as const) {
    // A plugin's messages may have any field.
    if (!match[field]?.length || !platform) continue;
    const where = platform.bindingFields?.[field];
    if (!where) return [`messages on ${channel} have no ${field}`, `Remove match.${field}.`];
    if (where === "inRooms" && peer?.kind === "direct")
      return [`a direct message has no ${field}`, `Remove match.${field}.`];
  }
  if (!peer || peer.id === "*") return undefined;
  const traits = registry.traits(channel);
  const bare = idOnChannel(peer.id, channel, traits);
  if (bare !== undefined) return ["a peer's ID has no prefix", `Set match.peer.id to ${JSON.stringify(bare)}.`];
  const isDirect = peer.kind === "direct";
  if (isDirect ? isSenderId(traits, peer.id) : (platform?.roomIdPattern?.test(peer.id) ?? true)) return undefined;
  const fix = 'Use the ID, not the name, and the kind "direct" for a person only. chartroom sessions list shows IDs.';
  return [`${JSON.stringify(peer.id)} is not the ID of a ${isDirect ? "person" : "room"} on ${channel}`, fix];
}

/** Routes the plainest messages that the binding matches. Whatever beats it on those beats it on all. */
function outranked(
  { config, registry }: Installation,
  binding: Binding,
  accountIds: readonly string[],
): Obstacle | undefined {
  const { channel, peer, guildId, teamId, roles } = binding.match;
  const peers = peer ? [peer.id === "*" ? { ...peer, id: STRANGER } : peer] : ANY_PEER;
  const senders = roles?.length ? roles.map((role) => ({ roles: [role] })) : [{}];
  const subjects = accountIds.flatMap((accountId) =>
    peers.flatMap((each) => senders.map((sender) => ({ channel, accountId, peer: each, guildId, teamId, sender }))),
  );
  const winners = subjects.map((subject) => findBinding(config, registry.traits(channel), subject));
  if (!winners.some((winner) => winner?.binding === binding)) {
    const names = [...new Set(winners.map((winner) => `bindings[${winner?.index}]`))].join(" and ");
    const fix = "Remove it, or make one of them narrower. Among equals the earlier wins.";
    return [`all its messages go to ${names}`, fix];
  }
  // Under a broadcast, a binding still sets the scopes.
  const team = peer && !binding.session ? broadcastGroupFor(config, { channel, peer }) : undefined;
  return team && [`${team.key} chooses the agents for that conversation`, "Remove the binding or the broadcast group."];
}

function obstacleTo(installation: Installation, binding: Binding, accounts: readonly Account[]): Obstacle | undefined {
  const { match } = binding;
  if (match.channel === WEBCHAT) return ["in WebChat the agent is chosen by name", "Remove the binding."];
  const enabled = accounts.filter(({ channel }) => channel === match.channel).map(({ id }) => id);
  if (enabled.length === 0) return missingChannel(installation, match);
  const covered = enabled.filter((id) => match.accountId === "*" || id === (match.accountId ?? DEFAULT_ACCOUNT));
  if (covered.length === 0) return missingAccount(match, enabled);
  return impossibleField(installation, match) ?? outranked(installation, binding, covered);
}

/** The bindings that no message can ever take. `accounts` are the enabled ones. */
export function checkBindings(installation: Installation, accounts: readonly Account[]): Finding[] {
  return (installation.config.bindings ?? []).flatMap((binding, index): Finding[] => {
    const obstacle = obstacleTo(installation, binding, accounts);
    if (!obstacle) return [];
    const problem = `bindings[${index}] never sends a message to ${binding.agentId}: ${obstacle[0]}.`;
    return [{ severity: "warning", check: "routing", problem, fix: obstacle[1] }];
  });
}
