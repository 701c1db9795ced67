import type { ChannelTraits } from "../../channels/traits.ts";
import type { Reason } from "../../machines/fate.ts";
import { Account } from "../config/accounts.ts";
import { agentConfig, defaultAgentId } from "../config/agents.ts";
import type { Binding, Config, DmScope } from "../config/schema.ts";
import { type BindingMatch, type BindingTier, findBinding } from "./bindings.ts";
import { Room } from "./room.ts";
import { directKey, mainSessionKey, roomKey } from "./session-key.ts";
import { asFormerly, type RouteSubject, threadOf, WEBCHAT } from "./subject.ts";

interface AgentChoice extends Reason {
  agentId: string;
  /** `topic` is a forum topic's own `agentId`, and `chosen` an agent that the caller named. */
  tier: BindingTier | "topic" | "default" | "chosen";
  /** The index of the binding that chose the agent. */
  binding?: number;
}

interface Session {
  sessionKey: string;
  /** What policy judges the turn by. For an external DM it is never the main session's key. */
  policyKey: string;
  dmScope: DmScope;
}

export type Route = AgentChoice & Session;

const TIER_REASONS: Record<BindingTier, string> = {
  peer: "a binding names this conversation",
  parent: "a binding names the room that holds this thread",
  kind: "a binding covers every conversation of this kind",
  roles: "a binding names this guild and one of the sender's roles",
  guild: "a binding names this guild",
  team: "a binding names this team",
  account: "a binding covers this account",
  channel: "a binding covers this channel",
};

function topicAgent(config: Config, traits: ChannelTraits, subject: RouteSubject): AgentChoice | undefined {
  if (traits.threads !== "topic" || threadOf(traits, subject) === undefined) return undefined;
  const { value, key } = new Room(new Account(config, subject.channel, subject.accountId), subject).get("agentId");
  if (value === undefined) return undefined;
  return { agentId: value, tier: "topic", reason: "the topic has its own agent", key };
}

function boundAgent({ binding: { agentId }, index, tier }: BindingMatch): AgentChoice {
  return { agentId, tier, binding: index, reason: TIER_REASONS[tier], key: `bindings[${index}]` };
}

function defaultAgent(config: Config): AgentChoice {
  const agentId = defaultAgentId(config);
  const key = agentConfig(config, agentId).default ? `agents.entries.${agentId}.default` : "agents.entries";
  return { agentId, tier: "default", reason: "no binding matches, so the default agent answers", key };
}

function sessionOf(
  config: Config,
  traits: ChannelTraits,
  subject: RouteSubject,
  agentId: string,
  scopes: Binding["session"],
): Session {
  const { channel, accountId, peer } = subject;
  const dmScope = channel === WEBCHAT ? "main" : (scopes?.dmScope ?? config.session?.dmScope ?? "main");
  if (channel !== WEBCHAT && peer.kind === "direct") {
    const chat = { channel, accountId, peerId: peer.id };
    const sessionKey = directKey(config, agentId, dmScope, chat);
    const policyKey = dmScope === "main" ? directKey(config, agentId, "per-account-channel-peer", chat) : sessionKey;
    return { sessionKey, policyKey, dmScope };
  }
  const inMain = channel === WEBCHAT || (scopes?.groupScope ?? config.session?.groupScope) === "main";
  const sessionKey = inMain ? mainSessionKey(config, agentId) : roomKey(traits, agentId, asFormerly(subject));
  return { sessionKey, policyKey: sessionKey, dmScope };
}

/** The one agent and session that a message belongs to. */
export function routeMessage(config: Config, traits: ChannelTraits, subject: RouteSubject): Route {
  const match = findBinding(config, traits, subject);
  const choice = topicAgent(config, traits, subject) ?? (match ? boundAgent(match) : defaultAgent(config));
  return { ...choice, ...sessionOf(config, traits, subject, choice.agentId, match?.binding.session) };
}

/**
 * The route to an agent that is already chosen: a broadcast's member, or WebChat's selection.
 * A matching binding still sets the scopes, so that conversations which it keeps apart stay apart.
 */
export function routeTo(config: Config, traits: ChannelTraits, subject: RouteSubject, agentId: string): Route {
  const session = sessionOf(config, traits, subject, agentId, findBinding(config, traits, subject)?.binding.session);
  return { agentId, tier: "chosen", reason: "the agent was chosen by name", ...session };
}
