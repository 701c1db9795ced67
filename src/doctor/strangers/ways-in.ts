import { PLATFORMS } from "../../../channels/registry.ts";
import type { InboundMessage, PeerKind } from "../../../machines/message.ts";
import type { Account } from "../../config/accounts.ts";
import { DEFAULT_ACCOUNT } from "../../config/ids.ts";
import { blockOf, listOf } from "../../config/key-path.ts";
import { namingOf } from "../../config/matchable/survey.ts";
import { roomEntries } from "../../config/room-entries.ts";
import type { Config } from "../../config/schema.ts";
import type { Installation } from "../../installation.ts";
import { checkAccess } from "../../rules/access/check-access.ts";
import { STRANGER } from "../access.ts";

/** A chat in which someone whom the config does not name is admitted. */
export interface WayIn {
  /** In words, such as "direct messages on telegram". */
  name: string;
  /** The config key that admits them. */
  key: string | undefined;
  message: InboundMessage;
}

/** An unset ID stands for one that no rule has. */
interface Spot {
  kind?: PeerKind;
  room?: string;
  threadId?: string;
  guildId?: string;
  teamId?: string;
}

/** The chats that some rule singles out, since each may have its own agent or tools. */
function namedSpots({ bindings = [], broadcast }: Config, account: Account): Spot[] {
  const { channel } = account;
  const platform = PLATFORMS.get(channel);
  const listed = roomEntries(channel, account.merged()).map(({ ids }): Spot => {
    const known = ids.map((id) => (id === "*" ? undefined : id));
    const [guildId, room, threadId] = platform?.rooms?.levels[0].of === "guild" ? known : [undefined, ...known];
    return { guildId, room, threadId: threadId ?? (ids.length > 1 && !platform?.rooms ? STRANGER : undefined) };
  });
  const matches = bindings.map(({ match }) => match).filter((match) => match.channel === channel);
  const bound = matches.flatMap(({ peer, guildId, teamId }): Spot[] => {
    const [room, threadId] = peer && peer.id !== "*" ? peer.id.split(":topic:") : [];
    const inRooms = peer?.kind === "direct" ? [] : [{ room, threadId, guildId, teamId }];
    return room === undefined && teamId !== undefined ? [...inRooms, { kind: "direct", teamId }] : inRooms;
  });
  const teams = Object.keys(broadcast).flatMap((key): Spot[] => {
    const isBare = platform?.ownsBareBroadcastKeys === true && !key.includes(":");
    const room = isBare ? key : key.startsWith(`${channel}:`) ? key.slice(channel.length + 1) : undefined;
    return room === undefined ? [] : [{ room }];
  });
  const groupDms = platform?.rooms ? groupDmsOf(account) : [];
  return [...groupDms, ...listed, ...bound, ...teams];
}

function groupDmsOf(account: Account): Spot[] {
  const listed = listOf(account.first((settings) => blockOf(settings.dm).groupChannels)).map(String);
  return [undefined, ...listed.filter((id) => id !== "*")].map((room) => ({ kind: "group", room }));
}

function nameOf({ channel, id }: Account, { kind, room, threadId, guildId, teamId }: Spot): string {
  const anyRoom = kind === "direct" ? "direct messages" : kind === "group" ? "group DMs" : "any room";
  const topic = threadId === undefined ? "" : threadId === STRANGER ? "topics of " : `topic ${threadId} of `;
  const within = room === undefined ? (guildId ?? teamId) : undefined;
  const account = id === DEFAULT_ACCOUNT ? channel : `${channel}/${id}`;
  return `${topic}${room ?? anyRoom}${within === undefined ? "" : ` of ${within}`} on ${account}`;
}

/** Asks the gateway's own access check about a stranger in each kind of chat. */
export function waysIn({ config, registry }: Installation, account: Account): WayIn[] {
  const { channel, id: accountId } = account;
  const platform = PLATFORMS.get(channel);
  const form = namingOf(registry, channel)?.room;
  const canBe = ({ room }: Spot): boolean => room === undefined || !form || form.spell(room) !== undefined;
  const spots: Spot[] = [{ kind: "direct" }, {}, ...namedSpots(config, account).filter(canBe)];
  return spots.flatMap((spot) => {
    const { kind = platform?.naming.roomKinds[0] ?? "group", room = STRANGER, threadId, teamId } = spot;
    const guildId = kind === "channel" ? (spot.guildId ?? STRANGER) : spot.guildId;
    // Whoever is in a Discord server has the role with its ID.
    const sender = { id: STRANGER, roles: guildId === undefined ? [] : [guildId] };
    const message = { channel, accountId, peer: { kind, id: room }, threadId, guildId, teamId, sender };
    const { outcome, key } = checkAccess(config, registry.traits(channel), message, { paired: false });
    return outcome === "admit" ? [{ name: nameOf(account, spot), key, message }] : [];
  });
}
