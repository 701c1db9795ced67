import type { ChannelTraits } from "../../channels/traits.ts";
import type { Incoming } from "../../machines/message.ts";
import { Account } from "../config/accounts.ts";
import { dmScopesInUse } from "../config/dm-scopes.ts";
import type { AccountConfig, Config } from "../config/schema.ts";
import { oncePer, type Setting } from "../config/setting.ts";
import { foldId, linkedName } from "./identity-links.ts";
import { agentIdOfKey, readingsOfKey } from "./parse-key.ts";
import { type DirectChat, directKey } from "./session-key.ts";

/** No account has this ID, so only the channel's own keys are read. */
const UNKNOWN_ACCOUNT = "";

// Session keys are in lowercase, while `dms` has IDs as the platform spells them.
const overridesOf = oncePer(
  (dms: NonNullable<AccountConfig["dms"]>) =>
    new Map(Object.entries(dms).map(([name, { historyLimit }]) => [foldId(name), { name, historyLimit }])),
);

function limitFor(account: Account, peer: string | undefined, fallback: number): Setting<number> {
  const dms = account.get("dms");
  const override = dms.value && peer !== undefined ? overridesOf(dms.value).get(foldId(peer)) : undefined;
  if (override?.historyLimit !== undefined) {
    return { value: override.historyLimit, key: `${dms.key}.${override.name}.historyLimit` };
  }
  return account.read("dmHistoryLimit", (settings) => settings.dmHistoryLimit, fallback);
}

/** The session peer of an observed chat, provided that the chat would still be given this key. */
function confirmedPeer(config: Config, sessionKey: string, chat: DirectChat): string | undefined {
  const agentId = agentIdOfKey(sessionKey) ?? "";
  const fits = [...dmScopesInUse(config)].some((scope) => directKey(config, agentId, scope, chat) === sessionKey);
  return fits ? (linkedName(config, chat.channel, chat.peerId) ?? chat.peerId) : undefined;
}

/**
 * How many recent user turns of a transcript the model sees, where 0 is all of them.
 * `observed` is the direct chat of the current message, or else the one recorded on the session.
 */
export function transcriptWindow(config: Config, sessionKey: string, observed?: DirectChat): Setting<number> {
  const readings = readingsOfKey(sessionKey);
  const reading = readings.find(({ kind }) => kind === "direct");
  if (reading?.channel === undefined) return { value: 0, key: "session.dmScope" };

  const chat = observed?.channel === reading.channel ? observed : undefined;
  const ambiguous = readings.length > 1;
  const accountId = (ambiguous ? undefined : reading.accountId) ?? chat?.accountId ?? UNKNOWN_ACCOUNT;
  const peer = ambiguous ? chat && confirmedPeer(config, sessionKey, chat) : reading.peer;
  return limitFor(new Account(config, reading.channel, accountId), peer, 0);
}

/** The window grows by half before it is cut back, so that the prompt's start stays the same and can be cached. */
export function turnsToKeep(limit: number, userTurns: number): number {
  const most = Math.ceil(1.5 * limit);
  if (limit === 0 || userTurns <= most) return userTurns;
  return limit + ((userTurns - limit) % (most - limit + 1));
}

/** How many of the recent messages that a channel supplies may join a direct chat's prompt, where 0 is none. */
export function channelWindow(config: Config, traits: ChannelTraits, message: Incoming): Setting<number> {
  const account = new Account(config, message.channel, message.accountId);
  const { value, key } = limitFor(account, message.sender?.id ?? message.peer.id, traits.dmWindow.default);
  return { value: Math.min(value, traits.dmWindow.max), key };
}

/** How many unanswered messages a room's history buffer holds. With 0 there is no buffer. */
export function historyLimit(
  config: Config,
  traits: ChannelTraits,
  message: Pick<Incoming, "channel" | "accountId">,
): Setting<number> {
  const { key, value } = new Account(config, message.channel, message.accountId).get("historyLimit");
  if (value !== undefined) return { value, key };
  const shared = config.messages?.groupChat?.historyLimit;
  return { value: shared ?? traits.historyLimit, key: "messages.groupChat.historyLimit" };
}
