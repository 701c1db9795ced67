import type { APIEmbed, APIMessage, APIRole, APIUser } from "discord-api-types/v10";
import { note } from "../shared/content.ts";

type Written = Pick<APIMessage, "content" | "mentions">;
type Shown = Written & Pick<APIMessage, "embeds" | "sticker_items" | "poll">;

export const nameOf = (user: APIUser): string => user.global_name ?? user.username;

/** The text with names in place of Discord's tags for people, roles and custom emoji. */
export function readable({ content, mentions }: Written, roles: readonly APIRole[]): string {
  return content.replace(/<a?(:\w+:)\d+>/g, "$1").replace(/<@([!&]?)(\d+)>/g, (tag, kind: string, id: string) => {
    const user = mentions.find((mentioned) => mentioned.id === id);
    const name = kind === "&" ? roles.find((role) => role.id === id)?.name : user && nameOf(user);
    return name === undefined ? tag : `@${name}`;
  });
}

/** All that a reader sees of a message, apart from its files and the previews of its links. */
export function bodyOf(message: Shown, roles: readonly APIRole[]): string {
  const { embeds, sticker_items: stickers = [], poll } = message;
  const choices = poll?.answers.map((answer) => answer.poll_media.text) ?? [];
  return [
    readable(message, roles),
    ...embeds.filter(({ url }) => !url || !message.content.includes(url)).flatMap(wordsOf),
    ...stickers.map(({ name }) => note("Sticker", name)),
    poll && note("Poll", poll.question.text, ...choices),
  ]
    .filter(Boolean)
    .join("\n");
}

function wordsOf({ title, description, fields = [] }: APIEmbed): (string | undefined)[] {
  return [title, description, ...fields.map(({ name, value }) => `${name}: ${value}`)];
}
