import type { Budget } from "../../../machines/usage.ts";
import { budgetsOf } from "../../agent/usage/budgets.ts";
import { enabledAccounts } from "../../config/accounts.ts";
import { getOrCreate } from "../../config/setting.ts";
import { authorityIn, authorityOf, isGuest } from "../../rules/access/authority.ts";
import { commandsOpenTo } from "../../inbound/commands/catalogue.ts";
import type { Installation } from "../../installation.ts";
import { broadcastGroupFor } from "../../routing/broadcast.ts";
import { type Route, routeMessage, routeTo } from "../../routing/route.ts";
import { mainSessionKey } from "../../routing/session-key.ts";
import { crossingRefusal } from "../../rules/cross-context.ts";
import { restrictionsOn, sendableBy } from "../../rules/guests.ts";
import { MESSAGE_TOOL, toolFilter } from "../../rules/tool-policy.ts";
import type { Finding } from "../finding.ts";
import { type ReachedTool, reachedTools, workspaceWriters } from "./tools.ts";
import { type WayIn, waysIn } from "./ways-in.ts";

/** What a stranger gets from one agent. */
interface Reach {
  agent: string;
  /** The members of a Slack channel or Discord server that is listed by its ID are not. */
  isGuest: boolean;
  /** Theirs alone, that of everyone in the room, or the agent's main one. */
  session: "own" | "room" | "main";
  tools: ReachedTool[];
  /** The MCP servers through which the turn may change the workspace. */
  workspaceWriters: string[];
  commands: string[];
  messagesOtherChats: boolean;
  /** Besides the conversation's own files. Unset if the turn cannot send any. */
  sendsFiles?: { folders: string[]; urls: boolean };
}

export interface OpenWay extends Reach {
  /** The chats in which it is so, in words. */
  where: string[];
  /** The config keys that admit strangers there. */
  keys: string[];
}

export interface Strangers {
  ways: OpenWay[];
  budgets: Pick<Budget, "key" | "holder" | "unit" | "per" | "limit">[];
}

const UNKNOWN = { paired: false, storedOwners: [] };

function reachOf(installation: Installation, { message }: WayIn, route: Route): Reach {
  const { config, registry } = installation;
  const { agentId, sessionKey } = route;
  const traits = registry.traits(message.channel);
  const guest = isGuest(config, traits, message, UNKNOWN);
  const filter = toolFilter(config, agentId, message, traits);
  const sends = filter.allows(MESSAGE_TOOL).allowed;
  const crosses = (distance: "chat" | "channel"): boolean =>
    crossingRefusal(config, { agentId, isGuest: guest }, distance) === undefined;
  const apart = message.peer.kind === "direct" ? "own" : "room";
  return {
    agent: agentId,
    isGuest: guest,
    session: sessionKey === mainSessionKey(config, agentId) ? "main" : apart,
    tools: reachedTools(installation, filter, guest),
    workspaceWriters: workspaceWriters(installation, agentId, filter),
    commands: commandsOpenTo(
      authorityIn(config, route, message, authorityOf(config, traits, message, UNKNOWN)),
      restrictionsOn(config, guest),
    ),
    messagesOtherChats: sends && (crosses("chat") || crosses("channel")),
    ...(sends && { sendsFiles: sendableBy(config, guest) }),
  };
}

function routesOf({ config, registry }: Installation, { message }: WayIn): Route[] {
  const traits = registry.traits(message.channel);
  const team = broadcastGroupFor(config, message)?.agents;
  return team?.map((agentId) => routeTo(config, traits, message, agentId)) ?? [routeMessage(config, traits, message)];
}

/** What someone whom the config does not name can reach and spend. Chats in which that is the same are one way. */
export function strangersOf(installation: Installation): Strangers {
  const { config, registry, env } = installation;
  const ways = new Map<string, OpenWay>();
  for (const way of enabledAccounts(config, registry, env).flatMap((account) => waysIn(installation, account))) {
    for (const route of routesOf(installation, way)) {
      const reach = reachOf(installation, way, route);
      const { where, keys } = getOrCreate(ways, JSON.stringify(reach), () => ({ where: [], keys: [], ...reach }));
      if (!where.includes(way.name)) where.push(way.name);
      if (way.key !== undefined && !keys.includes(way.key)) keys.push(way.key);
    }
  }
  return { ways: [...ways.values()], budgets: budgetsOf(config) };
}

/** A sender's budget is no cap, since anyone can be many senders. */
export function checkSpending({ ways, budgets }: Strangers): Finding[] {
  if (!ways.some((way) => way.isGuest) || budgets.some(({ holder }) => holder !== "sender")) return [];
  const problem =
    budgets.length === 0
      ? "Nothing caps what strangers can spend."
      : "budgets.sender caps each stranger, but not a crowd or one person with many IDs.";
  const fix = "Set tokensPerDay, costPerDay or costPerMonth under budgets.total or budgets.agent.";
  return [{ severity: "warning", check: "access", problem, fix }];
}

/** What one guest writes to the workspace, the next one's model reads. */
export function checkWriting({ ways }: Strangers): Finding[] {
  const servers = new Set(ways.filter((way) => way.isGuest).flatMap((way) => way.workspaceWriters));
  return [...servers].map((server) => ({
    severity: "warning",
    check: "access",
    problem: `mcp.servers.${server} is given the workspace. If it can write, guests can leave files for each other and rewrite AGENTS.md.`,
    fix: 'Add "write" to tools.deny, or give the server another folder.',
  }));
}
