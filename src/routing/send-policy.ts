import type { ChannelRegistry } from "../../channels/registry.ts";
import type { Reason } from "../../machines/fate.ts";
import type { Address, PeerKind } from "../../machines/message.ts";
import type { SessionOverrides } from "../../machines/settings.ts";
import type { Config } from "../config/schema.ts";
import { foldId } from "./identity-links.ts";
import { canonicalKey, readingsOfKey, restOfKey } from "./parse-key.ts";
import { routeTo } from "./route.ts";

const PEER_KINDS: readonly PeerKind[] = ["direct", "group", "channel"];

type Policy = NonNullable<NonNullable<Config["session"]>["sendPolicy"]>;
type Match = NonNullable<NonNullable<Policy["rules"]>[number]["match"]>;

export interface SendFacts {
  sessionKey: string;
  /** Of the conversation. Where these are not given, they are read from the key. */
  channel?: string;
  chatType?: PeerKind;
  /** What `/send` has stored on the session. */
  override?: SessionOverrides["sendPolicy"];
}

export interface SendDecision extends Reason {
  allowed: boolean;
}

function startsWith(key: string, prefix: string): boolean {
  // A prefix is completed to a key, so that its `dm` is respelled even where no peer follows.
  const respelled = canonicalKey(`${foldId(prefix)}:_`).slice(0, -2);
  return key.startsWith(foldId(prefix)) || key.startsWith(respelled);
}

function holds({ channel, chatType, keyPrefix, rawKeyPrefix }: Match, facts: SendFacts): boolean {
  const key = facts.sessionKey;
  return (
    (channel === undefined || foldId(channel) === facts.channel) &&
    (chatType === undefined || chatType === facts.chatType) &&
    (keyPrefix === undefined || startsWith(key, keyPrefix) || startsWith(restOfKey(key), keyPrefix)) &&
    (rawKeyPrefix === undefined || startsWith(key, rawKeyPrefix))
  );
}

/** Whether anything of a session may go out. */
export function sendPolicy(config: Config, { sessionKey, channel, chatType, override }: SendFacts): SendDecision {
  if (override !== undefined) {
    return { allowed: override === "allow", reason: `/send is ${override === "allow" ? "on" : "off"} in this session` };
  }
  const policy = config.session?.sendPolicy;
  if (policy === undefined) return { allowed: true, reason: "there is no send policy" };

  const [reading, another] = readingsOfKey(sessionKey);
  if (another) {
    const reason = "the session key is ambiguous, so no rule can judge it";
    return { allowed: false, reason, key: "session.sendPolicy" };
  }
  const facts = {
    sessionKey: canonicalKey(sessionKey).toLowerCase(),
    channel: channel ?? reading?.channel,
    chatType: chatType ?? reading?.kind,
  };
  for (const action of ["deny", "allow"]) {
    const index = policy.rules?.findIndex((rule) => rule.action === action && holds(rule.match ?? {}, facts)) ?? -1;
    if (index !== -1) return decided(action === "allow", "a rule", `rules[${index}]`);
  }
  return decided(policy.default !== "deny", "the default", "default");
}

/** Whether a send to some other address may go out. A target does not say what kind of chat it is, so none may be denied. */
export function sendPolicyFor(
  config: Config,
  channels: ChannelRegistry,
  agentId: string,
  address: Address,
): SendDecision {
  const { channel, accountId, to, threadId } = address;
  const id = channels.get(channel)?.peerOf?.(to)?.id ?? to;
  const decisions = PEER_KINDS.map((kind) => {
    const subject = { channel, accountId, peer: { kind, id }, threadId };
    const { sessionKey } = routeTo(config, channels.traits(channel), subject, agentId);
    return sendPolicy(config, { sessionKey, channel, chatType: kind });
  });
  return decisions.find(({ allowed }) => !allowed) ?? { allowed: true, reason: "no rule of the send policy denies it" };
}

function decided(allowed: boolean, decider: string, key: string): SendDecision {
  const reason = `${decider} of the send policy ${allowed ? "allows" : "denies"} it`;
  return { allowed, reason, key: `session.sendPolicy.${key}` };
}
