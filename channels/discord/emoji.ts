import { ChannelError } from "../contract.ts";
import { standardEmoji } from "../shared/emoji.ts";
import type { Directory } from "./directory.ts";

export const EMOJI_ADVICE = "Discord takes one Unicode emoji, one of that server's own as :name:, or any as name:id";

/** An emoji as the path of a reaction names it. */
export async function toDiscordEmoji(given: string, channelId: string, directory: Directory): Promise<string> {
  const text = given.trim();
  const standard = standardEmoji(text);
  if (standard) return standard;
  // It may be newer than this Node's tables.
  if (/^\p{Extended_Pictographic}/u.test(text)) return text;

  const [, custom] = /^(?:<a?:)?(\w+:\d+)>?$/.exec(text) ?? [];
  if (custom) return custom;
  const [, name] = /^:?(\w+):?$/.exec(text) ?? [];
  const guildId = name && (await directory.place(channelId)).guildId;
  const own = guildId ? (await directory.emojis(guildId)).find((emoji) => emoji.name === name) : undefined;
  if (own) return `${name}:${own.id}`;
  throw new ChannelError("permanent", `${JSON.stringify(given)} is no emoji there. ${EMOJI_ADVICE}`);
}
