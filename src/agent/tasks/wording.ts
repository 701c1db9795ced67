import type { Json } from "../../../machines/transcript.ts";
import type { Approval, Chat, Task } from "../../../storage/agent/tasks.ts";
import { WEBCHAT } from "../../routing/subject.ts";
import { oneLine } from "../framing/escape.ts";

// How a task is put to people.

/** Characters that do not show, or that change how their neighbours do, and what would end a code block. */
const DECEPTIVE = /(?![\n ])[\p{C}\p{Z}\p{DI}]|`(?=``)/gu;
const LONGEST_NAME = 60;
const LONGEST_TRIGGER_NAME = 200;

const escaped = (text: string): string =>
  text
    .split("")
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
    .join("");

/** A call's arguments as JSON that reads as it parses. */
export function exactArguments(args: Json): string {
  return JSON.stringify(args, null, 2).replace(DECEPTIVE, escaped);
}

const plainName = (name: string, longest: number): string => oneLine(name.replace(/\p{Bidi_C}/gu, ""), longest);

const named = (name: string | undefined, id: string): string =>
  name ? `${plainName(name, LONGEST_NAME)} (${id})` : id;

export const personInWords = (channel: string, { id, name }: NonNullable<Task["sender"]>): string =>
  named(name, `${channel}:${id}`);

export function chatInWords({ address, peer, label }: Pick<Chat, "address" | "peer" | "label">): string {
  const thread = address.threadId === undefined ? "" : `, thread ${address.threadId}`;
  return named(label, `${address.channel}:${peer.id}${thread}`);
}

/** Such as `the job "report"`. */
export function triggerInWords({ kind, name }: NonNullable<Approval["trigger"]>): string {
  const what = kind === "wake" ? "wake webhook" : kind;
  return name ? `the ${what} ${JSON.stringify(plainName(name, LONGEST_TRIGGER_NAME))}` : `a ${what}`;
}

/** Who or what led to it, and in which room. */
export function originInWords({ chat, sender, trigger }: Pick<Approval, "chat" | "sender" | "trigger">): string {
  const { channel, to } = chat.address;
  if (!sender) {
    const what = trigger ? triggerInWords(trigger) : "a schedule or webhook";
    return channel === WEBCHAT ? what : `${what}, which answers to ${channel}:${to}`;
  }
  const person = `${trigger ? `${triggerInWords(trigger)} set by ` : ""}${personInWords(channel, sender)}`;
  return chat.peer.kind === "direct" ? person : `${person} in ${chatInWords(chat)}`;
}

const UNITS = { day: 86_400_000, hour: 3_600_000, minute: 60_000 };

/** Rounded down, so that nobody counts on more time than there is. */
export function durationInWords(ms: number): string {
  const [unit, size] = Object.entries(UNITS).find(([, length]) => ms >= 2 * length) ?? ["second", 1000];
  const count = Math.floor(ms / size);
  return `${count} ${unit}${count === 1 ? "" : "s"}`;
}
