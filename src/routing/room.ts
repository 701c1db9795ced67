import { PLATFORMS } from "../../channels/registry.ts";
import { entriesAt, type RoomEntry, type RoomLayout, type RoomLevel } from "../../channels/room-layout.ts";
import type { InboundMessage } from "../../machines/message.ts";
import type { Account } from "../config/accounts.ts";
import { oncePer, own, type Setting } from "../config/setting.ts";

type Place = Pick<InboundMessage, "peer" | "threadId" | "formerly" | "guildId">;

interface Layer<T = RoomEntry> {
  path: string;
  settings: T;
}

interface Listing {
  /** Most specific first. */
  layers: Layer[];
  /** The last map that was looked in, with the ID that was looked for. */
  list: Setting<Record<string, RoomEntry> | undefined>;
  id: string;
  listed: boolean;
}

/** The settings of one room: those of its most specific entry, then those of `"*"` and of the entries around it. */
export class Room {
  /** There is an entry for this room's own ID. */
  readonly listedById: boolean;
  /** There is an entry for this room's ID or for `"*"`, in each list that it has to be on. */
  readonly listed: boolean;
  /** The list has any entry. */
  readonly hasList: boolean;
  /** The list that the room is on, or is missing from. */
  readonly listKey: string;
  readonly #path: string;
  readonly #layers: Layer[];

  constructor(account: Account, place: Place) {
    const levels = PLATFORMS.get(account.channel)?.rooms?.levels;
    const listing = levels ? inLevels(mapOf(account, levels[0]), levels, place) : inGroups(account, place);
    const { layers, list, id, listed } = listing;
    const isListed = (name: string | undefined): boolean => name !== undefined && own(list.value, name) !== undefined;
    this.listedById = isListed(place.peer.id) || isListed(place.formerly?.peerId);
    this.listed = listed;
    this.hasList = listed || (list.value !== undefined && hasEntries(list.value));
    this.listKey = list.key;
    this.#path = `${list.key}.${id}`;
    this.#layers = layers;
  }

  /** Some entry on the way to it is for an ID: its own, its parent's or its guild's. */
  get isNamed(): boolean {
    return this.#layers.some(({ path }) => !path.endsWith(".*"));
  }

  /** Each entry that applies, the most specific first. */
  get entries(): readonly Layer[] {
    return this.#layers;
  }

  /** The first layer that sets a field. An unset field is reported under the room's own entry. */
  get<K extends keyof RoomEntry>(name: K): Setting<RoomEntry[K] | undefined> {
    const layer = this.#layers.find(({ settings }) => settings[name] !== undefined);
    return { value: layer?.settings[name], key: `${layer?.path ?? this.#path}.${name}` };
  }
}

function inGroups(account: Account, { peer, threadId, formerly }: Place): Listing {
  const groups = account.get("groups");
  const rooms = entriesFor(groups, [peer.id, formerly?.peerId]);
  const topics = rooms.flatMap(({ path, settings }) =>
    entriesFor({ key: `${path}.topics`, value: settings.topics }, [threadId]),
  );
  return { layers: [...topics, ...rooms], list: groups, id: peer.id, listed: rooms.length > 0 };
}

function mapOf(account: Account, { key }: RoomLevel): Listing["list"] {
  return account.read(key, (settings) => entriesAt(settings, key), undefined);
}

/** Like any field, the next level's map comes whole from the first entry that has one. */
function inLevels(list: Listing["list"], [level, ...inner]: RoomLayout["levels"], place: Place): Listing {
  const [next, ...deeper] = inner;
  const { peer, threadId, formerly, guildId } = place;
  const layers = entriesFor(list, level.of === "guild" ? [guildId] : [threadId, peer.id, formerly?.peerId]);
  const here = { layers, list, id: level.of === "guild" ? (guildId ?? "*") : peer.id, listed: layers.length > 0 };
  if (!next) return here;
  const holder = layers.find(({ settings }) => entriesAt(settings, next.key) !== undefined);
  const map = holder && { key: `${holder.path}.${next.key}`, value: entriesAt(holder.settings, next.key) };
  if (!map?.value || !hasEntries(map.value)) return here;
  const below = inLevels(map, [next, ...deeper], place);
  return { ...below, layers: [...below.layers, ...layers] };
}

/** `"*"` stands for any ID, and so not for a message that has none. */
function entriesFor<T>(
  { key, value }: Setting<Record<string, T> | undefined>,
  ids: (string | undefined)[],
): Layer<T>[] {
  const known = ids.filter((id) => id !== undefined);
  return (known.length > 0 ? [...known, "*"] : []).flatMap((name) => {
    const settings = own(value, name);
    return settings === undefined ? [] : [{ path: `${key}.${name}`, settings }];
  });
}

// Listing the keys takes as long as the map is large.
const hasEntries = oncePer((map: object): boolean => Object.keys(map).length > 0);
