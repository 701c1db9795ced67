import type { Fate } from "../../machines/fate.ts";
import type { InboundMessage } from "../../machines/message.ts";
import { isUnheard, type StoredMessage, withSender } from "../../storage/agent/messages.ts";
import { DAMAGED } from "../decisions/decision.ts";
import { messageRef } from "./sessions.ts";

type Advice = (key: string, message: InboundMessage) => string;

const quoted = (id: string): string => JSON.stringify(id);
const allowSender: Advice = (key, { sender }) => `Add ${quoted(sender.id)} to ${key}.`;
const listRoom: Advice = (key, { peer }) => `Add an entry for ${quoted(peer.id)} to ${key}.`;
const raise: Advice = (key) => `Raise ${key}.`;

/** By the last part of the key that decided. */
const BY_KEY = new Map<string, Advice>(
  Object.entries<Advice>({
    dmPolicy: (key, { channel, sender }) =>
      `With ${key} at "pairing", approve them: \`chartroom pairing list ${channel}\` shows the code. Or add ${quoted(sender.id)} to allowFrom beside it.`,
    allowFrom: allowSender,
    groupAllowFrom: allowSender,
    users: allowSender,
    ownerAllowFrom: (key, { channel, sender }) => `Add ${quoted(`${channel}:${sender.id}`)} to ${key}.`,
    groupPolicy: (key) => `Set ${key} to "allowlist" or "open".`,
    roles: (key) => `Give the sender one of the roles in ${key}.`,
    groupChannels: (key, { peer }) => `Add ${quoted(peer.id)} to ${key}.`,
    groups: listRoom,
    channels: listRoom,
    guilds: (key, { guildId = "" }) => `Add an entry for ${quoted(guildId)} to ${key}.`,
    enabled: (key) => `Set ${key} to true.`,
    groupEnabled: (key) => `Set ${key} to true.`,
    requireMention: (key) => `Mention the bot, or set ${key} to false.`,
    unmentionedInbound: (key) => `Mention the bot, or set ${key} to "user_request".`,
    reactionNotifications: (key) => `To have the model told of every reaction, set ${key} to "all".`,
    reactionAllowlist: allowSender,
    allowBots: (key) => `Set ${key} to true to hear other bots.`,
    botLoopProtection: (key) => `If that pace is wanted, raise ${key}.maxEventsPerWindow.`,
    maxPerMinute: raise,
    cap: (key) => `Raise ${key}, or set messages.queue.mode to "collect".`,
    mode: (key) => `To have every message answered, set ${key} to "steer", "followup" or "collect".`,
    sendPolicy: (key) =>
      `Allow this chat in ${key}. If it was switched off with /send, an owner can say /send inherit.`,
    visibleReplies: (key) => `Set ${key} to "automatic", or use a model that calls tools reliably.`,
    providers: (key) => `Check the provider's apiKey, baseUrl and credit under ${key}.`,
    model: (key) => `Check ${key}, or give it fallbacks.`,
    compaction: (key) => `Say /new, or lower ${key}.keepRecentTokens.`,
    outageWaitSeconds: () => "`chartroom status` shows which model is failing. /stop ends the run.",
    timeoutSeconds: raise,
    maxSteps: raise,
    onUncertain: (key) => `It may have arrived. To risk a duplicate rather than a loss, set ${key} to "resend".`,
  }),
);

const GOES_ON = "It goes on by itself if the gateway runs, which `chartroom status` shows.";

const BY_FATE: Partial<Record<Fate, string>> = {
  received: GOES_ON,
  debouncing: GOES_ON,
  queued: `${GOES_ON} It waits for the session's run, or for one of the slots of agents.defaults.maxConcurrent.`,
  running: `${GOES_ON} /stop ends the run.`,
  replying: `${GOES_ON} If that takes long, the channel is down or keeps failing: see the gateway's log.`,
  history: "Mention the bot, or have an owner say /activation always.",
  set_aside: "This is a bug in Chartroom or an adapter, and the gateway's log has the stack trace.",
};

const WANTS_NOTHING: readonly Fate[] = ["answered", "merged", "steered", "duplicate", "applied"];

/** What an operator can change so that such a message is answered. */
export function adviceFor(agentId: string, stored: StoredMessage): string | undefined {
  const { id, fate, joined, timeline } = stored;
  const isKeptReaction = fate === "history" && stored.message.about?.type === "reaction";
  if (WANTS_NOTHING.includes(fate) || joined !== null || isKeptReaction) return undefined;
  const { key = "", reason = "" } = timeline.at(-1) ?? {};
  const byKey = fate === "queued" ? undefined : BY_KEY.get(key.split(".").at(-1) ?? "")?.(key, withSender(stored));
  const byDamage = reason.endsWith(DAMAGED.reason)
    ? "`chartroom status` says which file is damaged, and what to do."
    : undefined;
  if (key === "tools.media.audio") return `${GOES_ON} A transcription service has until ${key}.timeoutSeconds.`;
  const change = byDamage ?? byKey ?? BY_FATE[fate] ?? (key === "" ? undefined : `Change ${key}.`);
  if (fate !== "failed" && fate !== "set_aside" && !isUnheard(stored)) return change;
  const retry = `\`chartroom failed retry ${messageRef(agentId, id)}\` tries it again.`;
  return change ? `${change} ${retry}` : retry;
}
