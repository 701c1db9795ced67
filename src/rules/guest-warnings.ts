import { traitsOf } from "../../channels/registry.ts";
import { Account, accountIds } from "../config/accounts.ts";
import type { Config } from "../config/schema.ts";
import { routeMessage } from "../routing/route.ts";
import { mainSessionKey } from "../routing/session-key.ts";
import { isOpenToGuests, type Place } from "./guests.ts";

/** A room that no entry names, and those that the account lists under `groups`. */
function roomsOf(account: Account): Place[] {
  const ids = new Set(["*", ...Object.keys(account.get("groups").value ?? {})]);
  return [...ids].map((id) => ({ channel: account.channel, accountId: account.id, peer: { kind: "channel", id } }));
}

/** Warns where guests write in rooms that share the main session. Shared direct chats have a warning of their own. */
export function sharedRoomWarnings(config: Config): string[] {
  const isShared = (room: Place): boolean => {
    const traits = traitsOf(room.channel);
    const { agentId, sessionKey } = routeMessage(config, traits, room);
    return sessionKey === mainSessionKey(config, agentId) && isOpenToGuests(config, traits, room);
  };
  const accountsOf = (channel: string): Account[] =>
    accountIds(config, channel)
      .map((id) => new Account(config, channel, id))
      .filter(({ layers }) => layers.every(({ settings }) => settings.enabled !== false));
  return Object.keys(config.channels)
    .filter((channel) => accountsOf(channel).flatMap(roomsOf).some(isShared))
    .map(
      (channel) =>
        `Anyone can write in rooms on ${channel}, and those share the main session with other chats. ` +
        'Set groupScope to "per-group" to keep them apart.',
    );
}
