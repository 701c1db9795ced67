import type { APIUser } from "discord-api-types/v10";
import { nameOf, type Reader } from "./reader.ts";

/** Each may cost a request. */
const MOST_CHANNELS = 10;
const TAG = /<(?:@[!&]?|#)\d+>/g;
const CHANNEL_TAG = /<#(\d{1,20})>/g;

/** By tag, what a reader sees in its place. */
export type Names = ReadonlyMap<string, string>;

/** The names for the tags in a text. Discord sends those of people along, and those of roles and channels are asked for. */
export async function namesIn(
  text: string,
  people: readonly APIUser[],
  guildId: string | undefined,
  reader: Reader,
): Promise<Names> {
  const names = new Map<string, string>();
  for (const user of people) for (const tag of [`<@${user.id}>`, `<@!${user.id}>`]) names.set(tag, `@${nameOf(user)}`);
  if (!guildId) return names;

  const roles = text.includes("<@&") ? await reader.optional(reader.directory.roles(guildId)) : [];
  for (const { id, name } of roles ?? []) names.set(`<@&${id}>`, name === "@everyone" ? name : `@${name}`);
  const channelIds = new Set(Array.from(text.matchAll(CHANNEL_TAG), ([, id = ""]) => id));
  const lookUps = [...channelIds].slice(0, MOST_CHANNELS).map(async (id) => {
    const name = await reader.optional(reader.directory.channelName(guildId, id));
    // A name is no target for a send.
    if (name !== undefined) names.set(`<#${id}>`, `#${name} (channel:${id})`);
  });
  await Promise.all(lookUps);
  return names;
}

/** The text with names in place of Discord's tags for people, roles, channels and custom emoji. */
export function readable(text: string, names: Names): string {
  return text.replace(/<a?(:\w+:)\d+>/g, "$1").replace(TAG, (tag) => names.get(tag) ?? tag);
}
