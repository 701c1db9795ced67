import { ChannelError, type Destination } from "../contract.ts";

/** A forum's General topic. Its messages carry no topic ID. */
export const GENERAL_TOPIC = 1;

const TARGET = /^(?:(?:user|group|channel):)?(-?[1-9]\d{0,15}|@\w+)(?::(?:topic:)?([1-9]\d{0,9}))?$/i;

export function parseTarget(target: string): Destination {
  const [, to, threadId] = TARGET.exec(target.trim()) ?? [];
  if (to === undefined) {
    const advice = "use a chat ID, @name or <chatId>:topic:<id>";
    throw new ChannelError("permanent", `${JSON.stringify(target)} is not a Telegram target: ${advice}`);
  }
  return { to, ...(threadId !== undefined && { threadId }) };
}
