import { PLATFORMS } from "../../channels/registry.ts";
import { entriesAt, type RoomEntry, type RoomLevel } from "../../channels/room-layout.ts";
import type { KeyPath } from "./key-path.ts";
import type { ChannelConfig } from "./schema.ts";

const ANY_ID = /^/;
const GROUPS: readonly RoomLevel[] = ["groups", "topics"].map((key) => ({ key, of: "room", idPattern: ANY_ID }));

export interface WrittenEntry {
  level: RoomLevel;
  /** The IDs that lead to it, outermost first and its own last. */
  ids: string[];
  path: KeyPath;
  settings: RoomEntry;
  /** The entry that it is written in. */
  outer?: WrittenEntry;
}

function within(
  holder: Omit<WrittenEntry, "level">,
  [level, ...deeper]: readonly RoomLevel[],
  outer?: WrittenEntry,
): WrittenEntry[] {
  if (!level) return [];
  return Object.entries(entriesAt(holder.settings, level.key) ?? {}).flatMap(([id, settings]) => {
    const entry = { level, ids: [...holder.ids, id], path: [...holder.path, level.key, id], settings, outer };
    return [entry, ...within(entry, deeper, entry)];
  });
}

/** Every entry for a guild, room or topic in a channel's or an account's settings. */
export function roomEntries(channel: string, settings: object, path: KeyPath = []): WrittenEntry[] {
  return within({ ids: [], path, settings }, PLATFORMS.get(channel)?.rooms?.levels ?? GROUPS);
}

/** Those of a channel's block and of each of its accounts. */
export function allRoomEntries(channel: string, block: ChannelConfig): WrittenEntry[] {
  const path = ["channels", channel];
  const accounts = Object.entries(block.accounts ?? {});
  return [
    ...roomEntries(channel, block, path),
    ...accounts.flatMap(([id, account]) => roomEntries(channel, account, [...path, "accounts", id])),
  ];
}
