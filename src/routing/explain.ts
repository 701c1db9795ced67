import type { ChannelTraits } from "../../channels/traits.ts";
import type { Reason } from "../../machines/fate.ts";
import { accountIds } from "../config/accounts.ts";
import { DEFAULT_ACCOUNT } from "../config/ids.ts";
import type { Binding, Config } from "../config/schema.ts";
import { exactPeerId, MATCH_FIELDS, type MatchField, offeredBy, tierOf, wantedBy } from "./bindings.ts";
import { type BroadcastTeam, broadcastGroupFor } from "./broadcast.ts";
import { foldId } from "./identity-links.ts";
import { type Route, routeMessage, routeTo } from "./route.ts";
import type { RouteSubject } from "./subject.ts";

const MOST_NEAR_MISSES = 20;
const ACCOUNT_FIX = 'set accountId to "*" for every account';

export interface NearMiss extends Reason {
  binding: number;
  agentId: string;
}

export interface RouteExplanation extends Route {
  /** Closest first. */
  nearMisses: NearMiss[];
  /** How many more there are than were listed. */
  nearMissesOmitted: number;
  /** The broadcast group that answers instead of the routed agent. */
  broadcast?: BroadcastTeam & { sessionKeys: string[] };
}

function differs(what: string, wanted: string | undefined, actual: string | undefined): string {
  return `it is for ${what} ${wanted}, ${actual === undefined ? `and the message has no ${what}` : `not ${actual}`}`;
}

function whyMissed({ match }: Binding, field: MatchField, subject: RouteSubject): string {
  switch (field) {
    case "channel":
      return differs("channel", match.channel, subject.channel);
    case "accountId":
      return match.accountId === undefined
        ? `it has no accountId, so it covers only the account ${DEFAULT_ACCOUNT}, not ${subject.accountId} (${ACCOUNT_FIX})`
        : differs("account", match.accountId, subject.accountId);
    case "teamId":
      return differs("team", match.teamId, subject.teamId);
    case "guildId":
      return differs("guild", match.guildId, subject.guildId);
    case "peer":
      return differs("peer", `${match.peer?.kind}:${match.peer?.id}`, `${subject.peer.kind}:${subject.peer.id}`);
    case "roles":
      return `the sender has none of the roles ${match.roles?.join(", ")}`;
  }
}

function whyOutranked(tier: string, route: Route): string {
  if (route.tier === "topic") return "it matches, but the topic's own agentId outranks every binding";
  return tier === route.tier
    ? `it matches, but ${route.key} is in the same tier and comes first`
    : `it matches in the ${tier} tier, but ${route.key} matches in the stronger ${route.tier} tier`;
}

/** The bindings that matched and lost, then those that name this conversation, then those that one field rules out. */
function nearMisses(config: Config, traits: ChannelTraits, subject: RouteSubject, route: Route): NearMiss[] {
  const offered = offeredBy(traits, subject);
  const exactId = exactPeerId(traits, subject);
  const ownIds = [exactId, subject.peer.id].map(foldId);
  const outranked: NearMiss[] = [];
  const aimedHere: NearMiss[] = [];
  const oneOff: NearMiss[] = [];

  for (const [index, binding] of (config.bindings ?? []).entries()) {
    if (index === route.binding) continue;
    const wanted = wantedBy(binding);
    const failed = MATCH_FIELDS.filter(
      (field) => wanted[field].length > 0 && !wanted[field].some((value) => offered[field].includes(value)),
    );
    const miss = { binding: index, agentId: binding.agentId, key: `bindings[${index}]` };
    if (failed.length === 0) {
      outranked.push({ ...miss, reason: whyOutranked(tierOf(binding, exactId), route) });
      continue;
    }
    const reason = failed.map((field) => whyMissed(binding, field, subject)).join("; ");
    const missed = { ...miss, reason, key: `${miss.key}.match.${failed[0]}` };
    if (binding.match.peer && ownIds.includes(foldId(binding.match.peer.id))) aimedHere.push(missed);
    else if (failed.length === 1 && failed[0] !== "channel") oneOff.push(missed);
  }
  return [...outranked, ...aimedHere, ...oneOff];
}

/** The route, and why each binding that came close lost. Unlike routing, this reads every binding. */
export function explainRoute(config: Config, traits: ChannelTraits, subject: RouteSubject): RouteExplanation {
  const route = routeMessage(config, traits, subject);
  const misses = nearMisses(config, traits, subject, route);
  const group = broadcastGroupFor(config, subject);
  const sessionKeys = group?.agents.map((agentId) => routeTo(config, traits, subject, agentId).sessionKey) ?? [];
  return {
    ...route,
    nearMisses: misses.slice(0, MOST_NEAR_MISSES),
    nearMissesOmitted: Math.max(0, misses.length - MOST_NEAR_MISSES),
    ...(group && { broadcast: { ...group, sessionKeys } }),
  };
}

/** Warns of bindings that look as if they covered a channel's every account, and do not. */
export function bindingWarnings(config: Config): string[] {
  return (config.bindings ?? []).flatMap(({ match }, index) => {
    if (match.accountId !== undefined) return [];
    const missed = accountIds(config, match.channel).filter((id) => id !== DEFAULT_ACCOUNT);
    if (missed.length === 0) return [];
    return (
      `bindings[${index}].match.accountId is not set, so the binding covers only the account ${DEFAULT_ACCOUNT} ` +
      `and misses messages to ${missed.join(", ")}. Name an account, or ${ACCOUNT_FIX}.`
    );
  });
}
