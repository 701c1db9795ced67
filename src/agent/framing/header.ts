import type { Incoming } from "../../../machines/message.ts";
import { senderLabel } from "./escape.ts";

const MINUTE = 60_000;
const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

// Formatting a time is slow, and every turn needs one.
const latest = new Map<string | undefined, { minute: number; text: string }>();

function timeIn(timeZone: string, at: number): string {
  const format = new Intl.DateTimeFormat("en-GB", { timeZone, dateStyle: "full", timeStyle: "short" });
  const part = Object.fromEntries(format.formatToParts(at).map(({ type, value }) => [type, value]));
  return `${part.weekday} ${part.day} ${part.month} ${part.year}, ${part.hour}:${part.minute} ${timeZone}`;
}

/** Without `Intl`, whose first use costs a gateway several megabytes and a part of its start. */
function localTime(at: number): string {
  const date = new Date(at);
  const [, month, day, year, time = "", zone = ""] = date.toString().split(" ");
  return `${WEEKDAYS[date.getDay()]} ${Number(day)} ${month} ${year}, ${time.slice(0, 5)} ${zone}`;
}

export const timeInWords = (at: number, timeZone: string | undefined): string =>
  timeZone === undefined ? localTime(at) : timeIn(timeZone, at);

/** Tells the model the time, in the machine's zone if none is given. In a room each message names its own sender. */
export function messageHeader(
  { peer, sender }: Pick<Incoming, "peer" | "sender">,
  at: number,
  timeZone: string | undefined,
): string {
  const minute = Math.floor(at / MINUTE);
  let time = latest.get(timeZone);
  if (time?.minute !== minute) {
    time = { minute, text: timeInWords(at, timeZone) };
    latest.set(timeZone, time);
  }
  const from = peer.kind === "direct" && sender ? ` - sender (untrusted): ${senderLabel(sender)}` : "";
  return `[Message received ${time.text}${from}]`;
}
