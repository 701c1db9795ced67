import type { Address } from "../../machines/message.ts";
import type { JobView } from "./job-protocol.ts";

// The CLI and the console say these alike.

export function addressInWords({ channel, accountId, to, threadId }: Address): string {
  const thread = threadId === undefined ? "" : `, thread ${threadId},`;
  return `${to}${thread} on ${channel}${accountId === "default" ? "" : `/${accountId}`}`;
}

export function deliveryInWords({ delivery, configKey }: JobView): string {
  if (delivery === "config") return `the chat that ${configKey}.target names`;
  if (delivery === "last") return "the last route";
  return delivery === "none" || delivery.channel === "webchat" ? "its session only" : addressInWords(delivery);
}

export const makerInWords = ({ channel, id, name }: NonNullable<JobView["maker"]>): string =>
  `${name === undefined ? id : `${name} (${id})`} on ${channel}`;
