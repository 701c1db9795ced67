import type { ChannelRegistry } from "../../channels/registry.ts";
import type { Address, InboundMessage } from "../../machines/message.ts";
import { Account } from "../config/accounts.ts";
import { agentSetting } from "../config/agents.ts";
import { isBlock } from "../config/key-path.ts";
import type { Config } from "../config/schema.ts";
import type { Setting } from "../config/setting.ts";
import { Room } from "../routing/room.ts";
import { isListedOnChannel } from "../routing/sender-list.ts";
import { type RouteSubject, WEBCHAT } from "../routing/subject.ts";

// When a person has to step in, who that may be, and for how long.

const DAY_SECONDS = 86_400;

export const approvalWaitMs = (config: Config): number => (config.approvals?.timeoutSeconds ?? DAY_SECONDS) * 1000;
export const lapseMsOf = (config: Config): number => (config.takeover?.lapseSeconds ?? DAY_SECONDS) * 1000;

/** Each is `<channel>:<id>`. `storedOwners` are those that pairing made. */
export function ownersOf(config: Config, storedOwners: () => readonly string[]): string[] {
  return [...(config.commands?.ownerAllowFrom ?? []), ...storedOwners()];
}

export function approversOf(config: Config, storedOwners: () => readonly string[]): Setting<readonly string[]> {
  const { approvers } = config.approvals ?? {};
  if (approvers) return { value: approvers, key: "approvals.approvers" };
  return { value: ownersOf(config, storedOwners), key: "commands.ownerAllowFrom" };
}

/** Whoever is signed in to the gateway could answer in the console just as well. */
export function isApprover(
  { config, channels }: { config: Config; channels: ChannelRegistry },
  storedOwners: () => readonly string[],
  message: Pick<InboundMessage, "channel" | "sender">,
): boolean {
  const { channel } = message;
  return (
    channel === WEBCHAT || isListedOnChannel(approversOf(config, storedOwners).value, channels.traits(channel), message)
  );
}

const asksForReview = (value: unknown): boolean =>
  isBlock(value) && (value.reviewReplies === true || Object.values(value).some(asksForReview));

/** The account's own rooms, or else its channel's. */
const reviewsSomeRoom = (account: Account): boolean =>
  Object.entries(account.merged()).some(([key, value]) => key !== "accounts" && asksForReview(value));

/**
 * Whether replies to a chat are held for review: by its room, else its account or channel, else the agent. Without a
 * `place` it could be any of the account's rooms.
 */
export function isReviewed(
  config: Config,
  agentId: string,
  { channel, accountId }: Pick<Address, "channel" | "accountId">,
  place: RouteSubject | undefined,
): boolean {
  if (channel === WEBCHAT) return false;
  const account = new Account(config, channel, accountId);
  if (!place && reviewsSomeRoom(account)) return true;
  const inRoom =
    place && place.peer.kind !== "direct" ? new Room(account, place).get("reviewReplies").value : undefined;
  const onChannel = inRoom ?? account.first(({ reviewReplies }) => reviewReplies);
  return onChannel ?? agentSetting(config, agentId, ({ reviewReplies }) => reviewReplies) ?? false;
}

/** Under `dmPolicy: "disabled"` not even an approver is heard in a direct chat. */
export function takesDirect(config: Config, { channel, accountId }: Pick<Address, "channel" | "accountId">): boolean {
  return new Account(config, channel, accountId).get("dmPolicy").value !== "disabled";
}
