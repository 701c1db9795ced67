import { z } from "zod";
import { platformId } from "./fields.ts";
import { roomFields, sharedSettings, type SharedSettings, type TopicSettings } from "./shared-settings.ts";

/** A map from IDs, or `"*"`, to settings. */
export interface RoomLevel {
  key: string;
  /** Whose IDs it holds. */
  of: "guild" | "room";
  idPattern: RegExp;
}

/**
 * Where a platform's rooms are configured, in place of `groups`. An entry names its senders in `users`. The
 * platform's peers of kind `group` are group DMs, which need `dm.groupEnabled`.
 */
export interface RoomLayout {
  /** Outermost first. Each entry of one level may hold the map of the next. */
  levels: readonly [RoomLevel, ...RoomLevel[]];
  /** Senders have roles, and an entry's `roles` admits them too. */
  roles?: boolean;
}

export type RoomEntry = TopicSettings & { users?: string[]; roles?: string[] };

export interface GroupDmSettings {
  groupEnabled?: boolean;
  groupChannels?: string[];
}

const ids = z.array(platformId).optional();

/** The keys that a layout has in place of `groups`. */
export function layoutKeys({ levels, roles }: RoomLayout): z.ZodRawShape {
  const entry = roomFields.omit({ allowFrom: true }).extend({ users: ids, ...(roles && { roles: ids }) });
  const maps = levels.reduceRight<z.ZodRawShape>(
    (inner, { key }) => ({ [key]: z.record(z.string(), entry.extend(inner)).optional() }),
    {},
  );
  return { ...maps, dm: z.object({ groupEnabled: z.boolean().optional(), groupChannels: ids }).optional() };
}

/** The keys of a channel that the gateway reads itself. */
export function sharedSettingsOf(layout: RoomLayout | undefined): z.ZodObject & z.ZodType<SharedSettings> {
  return layout ? sharedSettings.omit({ groups: true }).extend(layoutKeys(layout)) : sharedSettings;
}

/** The map under a key of settings that were checked with `sharedSettingsOf`. */
export function entriesAt(settings: object, key: string): Record<string, RoomEntry> | undefined {
  return (settings as Record<string, Record<string, RoomEntry> | undefined>)[key];
}
