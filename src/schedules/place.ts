import type { Address, Incoming } from "../../machines/message.ts";
import { chatAt, type ChatPorts, conversationAt } from "../agent/chats.ts";
import type { Setup } from "../agent/setups.ts";
import { reachOwners } from "../agent/tasks/approvers.ts";
import { enabledAccounts } from "../config/accounts.ts";
import { DEFAULT_ACCOUNT } from "../config/ids.ts";
import { UserError } from "../errors.ts";
import { isSenderId } from "../routing/last-route.ts";
import { senderList } from "../routing/sender-list.ts";
import { WEBCHAT } from "../routing/subject.ts";
import { resolveTarget, type TargetRequest } from "../routing/targets.ts";
import { heartbeatSession, heartbeatSettings } from "../rules/heartbeat.ts";

// Where the answer to a turn that nobody typed goes.

export interface Place {
  /** The conversation whose settings apply. */
  conversation: Incoming;
  /** Unset, the answer stays in its session, where the console shows it. */
  address?: Address;
  /** The platform was asked which chat that is, and did not say. */
  isUnidentified?: true;
}

export const inNoChat = (sessionKey: string): Place => ({
  conversation: { channel: WEBCHAT, accountId: DEFAULT_ACCOUNT, peer: { kind: "direct", id: sessionKey } },
});

/** A chat that the platform has not identified lends the turn none of its settings, since a guess could be laxer. */
export async function placeAt(ports: ChatPorts, setup: Setup, sessionKey: string, address?: Address): Promise<Place> {
  if (!address) return inNoChat(sessionKey);
  const chat = await chatAt(ports, setup, address);
  if (chat.problem !== undefined && !chat.isCertain) return { ...inNoChat(sessionKey), address, isUnidentified: true };
  return { conversation: conversationAt(chat), address };
}

export async function lastRouteOf(
  { stores, reader }: Pick<ChatPorts, "stores" | "reader">,
  key: string,
): Promise<Address | undefined> {
  return reader.read([key], () => stores.ofSession(key).sessions.get(key)?.lastRoute);
}

/** As `resolveTarget`, and it throws for a channel that is not set up, where a reply would wait in vain. */
export function reachableTarget(
  { config, channels, env }: Pick<Setup, "config" | "channels" | "env">,
  request: TargetRequest,
  lastRoute?: Address,
): Address {
  const address = resolveTarget(config, channels, request, lastRoute);
  if (enabledAccounts(config, channels, env).some(({ channel }) => channel === address.channel)) return address;
  throw new UserError(`${address.channel} is not set up. Add channels.${address.channel} to the config.`);
}

/** The first owner's direct chat, or else that of the first sender whom an account's `allowFrom` names. */
export function ownerAddress({ stores }: Pick<ChatPorts, "stores">, setup: Setup): Address | undefined {
  const { config, channels, env, bans } = setup;
  const [owner] = reachOwners(setup, () => stores.shared.pairing.owners()).addresses;
  if (owner) return owner;
  for (const account of enabledAccounts(config, channels, env)) {
    const { channel, id: accountId } = account;
    const traits = channels.traits(channel);
    const named = [...senderList(config, traits, channel, account.get("allowFrom").value).ids];
    const id = named.find((one) => isSenderId(traits, one) && !bans.of({ channel, accountId, sender: { id: one } }));
    if (id === undefined) continue;
    return resolveTarget(config, channels, { channel, accountId, to: channels.get(channel)?.directTarget?.(id) ?? id });
  }
  return undefined;
}

/**
 * Where an agent's heartbeat settings send an alert, for a turn in `sessionKey`. Nothing if they name a chat that there
 * is not yet: an owner, or a last route. It throws if they are wrong.
 */
export async function heartbeatPlace(
  ports: ChatPorts,
  setup: Setup,
  { agentId, sessionKey }: { agentId: string; sessionKey: string },
): Promise<Place | undefined> {
  const { target: written, to, accountId, directPolicy } = heartbeatSettings(setup.config, agentId);
  const target = written?.trim().toLowerCase() || "owner";
  if (target === "none") return inNoChat(sessionKey);
  const last = await lastRouteOf(ports, heartbeatSession(setup.config, agentId));
  let address: Address | undefined;
  if (target === "owner") {
    const owner = ownerAddress(ports, setup);
    // The account by which the owner last wrote is one that can reach them.
    const isLast = owner && last?.channel === owner.channel && last.to === owner.to && accountId === undefined;
    address = isLast ? last : owner && reachableTarget(setup, { ...owner, accountId: accountId ?? owner.accountId });
  } else if (to !== undefined || (last && [last.channel, "last"].includes(target)))
    address = reachableTarget(setup, { channel: target, to, accountId }, last);
  else if (target !== "last" && !setup.channels.get(target))
    throw new UserError(`The target "${written}" is not owner, last, none or a channel. A chat goes in "to".`);
  if (!address) return undefined;
  const place = await placeAt(ports, setup, sessionKey, address);
  return directPolicy === "block" && place.conversation.peer.kind === "direct" ? inNoChat(sessionKey) : place;
}
