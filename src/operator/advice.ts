import type { Fate } from "../../machines/fate.ts";
import type { InboundMessage } from "../../machines/message.ts";
import { IN_REVIEW } from "../../machines/session/replies.ts";
import { isUnheard, type StoredMessage, withSender } from "../../storage/agent/messages.ts";
import { BY_COMMAND } from "../agent/blame.ts";
import { DAMAGED } from "../decisions/decision.ts";
import { UNPAIRED } from "../inbound/access/pairing.ts";
import { shellWord } from "../shell-word.ts";
import { isBlocking } from "../rules/access/bans.ts";
import { triggerObstacle } from "./retry-rules.ts";
import { messageRef } from "./sessions.ts";

type Advice = (key: string, message: InboundMessage, reason: string) => string;

const quoted = (id: string): string => JSON.stringify(id);
const allowSender: Advice = (key, { sender }) => `Add ${quoted(sender.id)} to ${key}.`;
const listRoom: Advice = (key, { peer }) => `Add an entry for ${quoted(peer.id)} to ${key}.`;
const raise: Advice = (key) => `Raise ${key}.`;
const raiseBudget: Advice = (key) =>
  `Wait until it starts afresh, or raise ${key}. \`chartroom usage\` shows what was spent.`;
const answerAll: Advice = (key) => `To have every message answered, set ${key} to "steer", "followup" or "collect".`;

function liftBlock({ channel, sender }: InboundMessage): string {
  const command = `chartroom unblock --channel ${shellWord(channel)} --sender ${shellWord(sender.id)}`;
  return `\`${command}\` lifts the block, and \`chartroom blocks\` shows whether it still stands.`;
}

const admitDirectly: Advice = (key, { channel, sender }, reason) => {
  const allowFrom = `${quoted(sender.id)} to ${key.replace(/dmPolicy$/, "allowFrom")}`;
  const list = `chartroom pairing list ${channel}`;
  if (reason === UNPAIRED.offered || reason === UNPAIRED.waiting)
    return `With ${key} at "pairing", approve them: \`${list}\` shows the code. Or add ${quoted(sender.id)} to allowFrom beside it.`;
  if (reason === UNPAIRED.full)
    return `They have no code yet. Approve or reject one of the requests that \`${list}\` shows, have them write again, and approve theirs. Or add ${allowFrom}.`;
  if (reason === UNPAIRED.rejected)
    return `To let them in after all, approve the code that \`${list} --rejected\` shows. Or add ${allowFrom}.`;
  if (reason.startsWith("the sender is not paired"))
    return `They have no code yet. Have them write again, and approve the one that \`${list}\` then shows. Or add ${allowFrom}.`;
  return `Set ${key} to "allowlist" and add ${allowFrom}. Or set it to "pairing", have them write again, and approve them.`;
};

const askHook = (key: string): string => `The hook ${key} decided that, and the gateway's log has any error of it.`;

/** By the last part of the key that decided. */
const BY_KEY = new Map<string, Advice>(
  Object.entries<Advice>({
    dmPolicy: admitDirectly,
    allowFrom: (key, message, reason) =>
      key === "commands.allowFrom"
        ? `Add ${quoted(message.sender.id)} to ${key}.${message.channel}. That list alone then decides, so put everyone on it who may give commands.`
        : allowSender(key, message, reason),
    denyFrom: (key) => `To lift the ban, take the sender off ${key}, or out of the access group that it names.`,
    groupAllowFrom: allowSender,
    users: allowSender,
    ownerAllowFrom: (key, { channel, sender }) => `Add ${quoted(`${channel}:${sender.id}`)} to ${key}.`,
    groupPolicy: (key) => `Set ${key} to "open", or to "allowlist" and list the room and the sender.`,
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
    historyLimit: raise,
    allowBots: (key) => `Set ${key} to true to hear other bots.`,
    botLoopProtection: (key) =>
      `If the exchange is wanted, raise ${key}.maxEventsPerWindow. A pause that has begun still lasts its cooldownSeconds.`,
    maxPerMinute: raise,
    cap: raise,
    mode: answerAll,
    sendPolicy: (key) =>
      `Allow this chat in ${key}: remove any rule that denies it, since those win, and set default to "allow" or add a rule that allows it.`,
    visibleReplies: (key) => `Set ${key} to "automatic", or use a model that calls tools reliably.`,
    providers: (key) => `Check the provider's apiKey, baseUrl and credit under ${key}.`,
    model: (key) => `Check ${key}, or give it fallbacks.`,
    compaction: (key) => `Say \`/new\`, or lower ${key}.keepRecentTokens.`,
    outageWaitSeconds: () => "`chartroom status` shows which model is failing. /stop ends the run.",
    timeoutSeconds: raise,
    maxSteps: raise,
    tokensPerDay: raiseBudget,
    costPerDay: raiseBudget,
    costPerMonth: raiseBudget,
    beforeTurn: askHook,
    beforeTool: askHook,
    beforeSend: askHook,
    onUncertain: (key) => `It may have arrived. To risk a duplicate rather than a loss, set ${key} to "resend".`,
  }),
);

/** By how the reason ends, where no key decided. */
const BY_ENDING = Object.entries({
  [DAMAGED.reason]:
    "`chartroom status` says which file is damaged, and what to do. That loses this message, so have its sender write again afterwards.",
  [IN_REVIEW.reason]: "Send, edit or discard it in the console's Inbox. `chartroom drafts list` shows it too.",
  [BY_COMMAND.sessionQueue]: "Say `/queue reset` in that chat. Until then its /queue wins over the config.",
  [BY_COMMAND.inlineQueue]:
    "Leave /queue out of the next message. It wins over the config for the message that has it.",
  [BY_COMMAND.send]: "Have an owner say `/send on` in that chat.",
  [BY_COMMAND.model]: "Say `/model default` in that chat, or choose another model. A chosen one has no fallbacks.",
  "during the same step of its run":
    "Find out what ends the process, such as a lack of memory: the system's log or the gateway's may say.",
});

const GOES_ON = "It goes on by itself if the gateway runs, which `chartroom status` shows.";

const BY_FATE: Partial<Record<Fate, string>> = {
  received: GOES_ON,
  debouncing: GOES_ON,
  queued: `${GOES_ON} It waits for the session's run, or for one of the slots of agents.defaults.maxConcurrent.`,
  running: `${GOES_ON} /stop ends the run.`,
  replying: `${GOES_ON} If that takes long, the channel is down or keeps failing: see the gateway's log.`,
  history: "Mention the bot, or have an owner say `/activation always`.",
  taken_over: "A person answers that chat. `chartroom sessions release` gives its later messages back to the model.",
  set_aside: "This is a bug in Chartroom or an adapter, and the gateway's log has the stack trace.",
};

const WANTS_NOTHING: readonly Fate[] = ["answered", "merged", "steered", "duplicate", "applied"];

function wantsNothing({ fate, joined, message, prompt }: StoredMessage): boolean {
  const isContext = fate === "history" && (message.about?.type === "reaction" || prompt?.origin === "webhook");
  return WANTS_NOTHING.includes(fate) || joined !== null || isContext;
}

/** What an operator can change so that such a message is answered. */
export function changeFor(stored: StoredMessage): string | undefined {
  if (wantsNothing(stored)) return undefined;
  const { fate, timeline } = stored;
  const { key = "", reason = "" } = timeline.at(-1) ?? {};
  if (isBlocking({ reason })) return liftBlock(withSender(stored));
  if (key === "tools.media.audio") return `${GOES_ON} A transcription service has until ${key}.timeoutSeconds.`;
  const [, approval] = (fate === "running" && /waits for approval (\w+)$/.exec(reason)) || [];
  if (approval)
    return `\`chartroom approvals list\` shows the call, and \`chartroom approvals approve ${approval}\` lets it run.`;
  const advice = key.startsWith("messages.queue.byChannel.") ? answerAll : BY_KEY.get(key.split(".").at(-1) ?? "");
  const byKey = fate === "queued" ? undefined : advice?.(key, withSender(stored), reason);
  const [, byEnding] = BY_ENDING.find(([ending]) => reason.endsWith(ending)) ?? [];
  return byEnding ?? byKey ?? BY_FATE[fate] ?? (key === "" ? undefined : `Change ${key}.`);
}

/** The change, and for a failure the command that tries it again. */
export function adviceFor(agentId: string, stored: StoredMessage): string | undefined {
  const change = changeFor(stored);
  const isFailure = stored.fate === "failed" || stored.fate === "set_aside" || isUnheard(stored);
  // In a restored database its ID would be another message's.
  const isInDamage = stored.timeline.at(-1)?.reason === DAMAGED.reason;
  if (!isFailure || isInDamage || wantsNothing(stored)) return change;
  const retry =
    triggerObstacle(stored) ?? `\`chartroom failed retry ${messageRef(agentId, stored.id)}\` tries it again.`;
  return change ? `${change} ${retry}` : retry;
}
