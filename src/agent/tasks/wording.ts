import type { Json } from "../../../machines/transcript.ts";
import type { Chat, Task } from "../../../storage/agent/tasks.ts";
import { oneLine } from "../framing/escape.ts";

// How a task is put to people.

/** Characters that do not show, or that change how their neighbours do, and what would end a code block. */
const DECEPTIVE = /(?![\n ])[\p{C}\p{Z}\p{DI}]|`(?=``)/gu;
const LONGEST_NAME = 60;

const escaped = (text: string): string =>
  text
    .split("")
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
    .join("");

/** A call's arguments as JSON that reads as it parses. */
export function exactArguments(args: Json): string {
  return JSON.stringify(args, null, 2).replace(DECEPTIVE, escaped);
}

const named = (name: string | undefined, id: string): string =>
  name ? `${oneLine(name.replace(/\p{Bidi_C}/gu, ""), LONGEST_NAME)} (${id})` : id;

export const personInWords = (channel: string, { id, name }: NonNullable<Task["sender"]>): string =>
  named(name, `${channel}:${id}`);

export function chatInWords({ address, peer, label }: Pick<Chat, "address" | "peer" | "label">): string {
  const thread = address.threadId === undefined ? "" : `, thread ${address.threadId}`;
  return named(label, `${address.channel}:${peer.id}${thread}`);
}

/** Who led to it, and in which room. */
export function originInWords({ chat, sender }: Pick<Task, "chat" | "sender">): string {
  if (!sender) return `a schedule or webhook, for ${chatInWords(chat)}`;
  const person = personInWords(chat.address.channel, sender);
  return chat.peer.kind === "direct" ? person : `${person} in ${chatInWords(chat)}`;
}

const UNITS = { day: 86_400_000, hour: 3_600_000, minute: 60_000 };

/** Rounded down, so that nobody counts on more time than there is. */
export function durationInWords(ms: number): string {
  const [unit, size] = Object.entries(UNITS).find(([, length]) => ms >= 2 * length) ?? ["second", 1000];
  const count = Math.floor(ms / size);
  return `${count} ${unit}${count === 1 ? "" : "s"}`;
}
