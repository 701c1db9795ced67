import { agentText, type InboundMessage, type Sender, sourceKey } from "../../../machines/message.ts";
import { Imports } from "../../../storage/legacy/imports.ts";
import { lastReceivedAt, storeOverheard } from "../../../storage/legacy/overheard.ts";
import { digestOf } from "../../../storage/shared/deletions.ts";
import { newSession } from "../../decisions/session.ts";
import { botRefusal } from "../../inbound/access/bots.ts";
import { originalOf } from "../../inbound/dedupe.ts";
import { chatDigest, sessionDigest } from "../../inbound/deleted.ts";
import { textExcess } from "../../inbound/limits.ts";
import { findMention } from "../../inbound/mentions/find-mention.ts";
import { gateMention } from "../../inbound/mentions/gate.ts";
import { withoutQuote } from "../../inbound/quoted.ts";
import { broadcastGroupFor } from "../../routing/broadcast.ts";
import { type Route, routeMessage, routeTo } from "../../routing/route.ts";
import { Bans } from "../../rules/access/bans.ts";
import { checkAccess } from "../../rules/access/check-access.ts";
import type { Context } from "./context.ts";
import { isForgotten } from "./people.ts";

const GATE = { reason: "OpenClaw overheard it, and it was imported" };

const timeOf = ({ sentAt = 0 }: InboundMessage): number => sentAt;

/** Those that would have been let in, as they would have been stored. */
function admitted(context: Context, messages: InboundMessage[], agentIds: string[]): InboundMessage[] {
  const { config, registry, shared } = context;
  const bans = new Bans(config, registry, shared.blocks);
  return messages.flatMap((message) => {
    const traits = registry.traits(message.channel);
    const isUnwanted = (sender: Sender): boolean =>
      bans.of({ ...message, sender }) !== undefined || isForgotten(context, message.channel, sender.id);
    const isRefused =
      message.refusal ||
      textExcess(message) ||
      isUnwanted(message.sender) ||
      botRefusal(config, message, { mentioned: findMention(config, traits, message, agentIds) !== undefined }) ||
      checkAccess(config, traits, message, { paired: false }).outcome !== "admit";
    if (isRefused) return [];
    return message.ReplyToSender && isUnwanted(message.ReplyToSender) ? withoutQuote(message) : message;
  });
}

/** Those that are newer than all that has happened in the session here, and that its transcript lacks. */
function missingFrom(context: Context, route: Route, messages: InboundMessage[], agentIds: string[]): InboundMessage[] {
  const { config, registry, shared, now } = context;
  const { agentId, sessionKey } = route;
  const [first] = messages;
  const store = context.agent(agentId);
  if (!first || (store && new Imports(store).wasDeleted(sessionKey))) return [];
  const session = store?.sessions.get(sessionKey);
  const lastTurn = store?.transcript.lastWithRole(sessionKey, "user");
  const since = Math.max(
    (session?.startedAt ?? 0) - 1,
    lastTurn?.turn ? lastTurn.at : 0,
    // History is shown in the order in which it was stored.
    store ? lastReceivedAt(store, sessionKey, sourceKey(first)) : 0,
    ...[sessionDigest(sessionKey), chatDigest(first)].map((digest) => shared.deletions.deletedAt(digest, now) ?? 0),
  );
  const facts = { agentId, agentIds, activation: session?.overrides.activation, isControlCommand: false };
  // The bot may have kept silent in its turn.
  const wasTurn = (message: InboundMessage): boolean => {
    const { outcome, mentioned } = gateMention(config, registry.traits(message.channel), message, facts);
    return outcome !== "history" && (lastTurn ? timeOf(message) <= lastTurn.at : !mentioned);
  };
  return messages.filter(
    (message) => timeOf(message) > since && !wasTurn(message) && !(store && originalOf(store, message, now)),
  );
}

/**
 * Takes the last messages of one room or topic, the bot's among them, and makes those since the bot's last its pending
 * history. They go to no statechart, so none starts a turn. Returns how many were new.
 */
export function overhear(context: Context, thread: InboundMessage[], limit: number): number {
  const { config, registry, shared, now } = context;
  const last = thread.at(-1);
  if (!last) return 0;
  const { channel, accountId, peer, threadId, roomName: label } = last;
  const traits = registry.traits(channel);
  const source = sourceKey(last);
  const routed = routeMessage(config, traits, last);
  const team = broadcastGroupFor(config, last)?.agents;
  const agentIds = [routed.agentId, ...(team ?? [])];

  const spoke = thread.findLastIndex(({ sender }) => sender.isSelf);
  const heard = admitted(context, thread.slice(spoke + 1), agentIds).slice(-limit);
  const importedUntil = shared.imported.get("overheard", digestOf(source)) ?? 0;
  const fresh = heard.filter((message) => timeOf(message) > importedUntil);
  const passed = new Set(thread.slice(0, spoke + 1).map(({ id }) => id));
  const spokeAt = thread[spoke]?.sentAt ?? 0;

  const added = new Set<InboundMessage>();
  for (const route of team?.map((agentId) => routeTo(config, traits, last, agentId)) ?? [routed]) {
    const missing = missingFrom(context, route, fresh, agentIds);
    if (missing.length === 0 && !context.agent(route.agentId)) continue;
    const rows = missing.map((message) => {
      added.add(message);
      const at = Math.min(timeOf(message), now);
      return { message, at, text: agentText(message) };
    });
    const origin = { channel, accountId, peer, threadId, label };
    context.writeAgent(route.agentId, (store) =>
      storeOverheard(store, {
        session: { ...newSession(route.sessionKey, rows[0]?.at ?? now), origin },
        source,
        rows,
        reasons: { route: { reason: route.reason, key: route.key }, gate: GATE },
        limit,
        isPassed: ({ id, sentAt = 0 }) => passed.has(id) || sentAt < spokeAt,
      }),
    );
  }
  // Its rows may be deleted, and must not come back then.
  if (added.size > 0) shared.imported.set("overheard", digestOf(source), Math.max(...[...added].map(timeOf)));
  return added.size;
}
