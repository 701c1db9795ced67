import type { MessageEntity, UserFromGetMe } from "grammy/types";
import type { Mentions } from "../../machines/message.ts";
import type { Typed } from "./wording.ts";

/** Whom the text names. Only Telegram's entities count, so a name inside code or a mail address does not. */
export function mentionsIn({ text, entities }: Typed, me: UserFromGetMe): Mentions {
  const named = entities.map((entity) => whoIsNamed(entity, text, me));
  return { bot: named.includes("bot"), someoneElse: named.includes("someoneElse") };
}

/** The text without the bot's name where that only addresses it: in `/status@bot` and in `@bot /status`. */
export function withoutAddress(text: string, me: UserFromGetMe): string {
  return text
    .replace(/^\s*@(\w+)[,:]?\s*/, (whole, name: string) => (isMyName(name, me) ? "" : whole))
    .replace(/(?<!\S)(\/\w+)@(\w+)/g, (whole, command: string, name: string) => (isMyName(name, me) ? command : whole));
}

function whoIsNamed(entity: MessageEntity, text: string, me: UserFromGetMe): "bot" | "someoneElse" | undefined {
  if (entity.type === "text_mention") return entity.user.id === me.id ? "bot" : "someoneElse";
  if (entity.type !== "mention" && entity.type !== "bot_command") return undefined;
  const [, name] = text.slice(entity.offset, entity.offset + entity.length).split("@");
  if (name === undefined) return undefined;
  return isMyName(name, me) ? "bot" : "someoneElse";
}

function isMyName(name: string, me: UserFromGetMe): boolean {
  return name.toLowerCase() === me.username.toLowerCase();
}
