import { text as readText } from "node:stream/consumers";
import { UserError } from "../../errors.ts";
import type { SendResult } from "../../operator/send.ts";
import { operate } from "../operate.ts";
import { report, type ReportOptions } from "../output.ts";

export interface SendOptions extends ReportOptions {
  channel?: string;
  to?: string;
  account?: string;
  thread?: string;
  agent?: string;
  idempotencyKey?: string;
}

const OVERFLOWS = {
  file: " The text is too long for messages, so it goes as a file.",
  cut: " The text is too long for this channel, so its end is cut off.",
};

/** A lone `-` stands for standard input. */
export async function textOf(words: string[]): Promise<string> {
  return words.join(" ") === "-" ? readText(process.stdin) : words.join(" ");
}

export function reportSend(options: ReportOptions, result: SendResult): void {
  const where = `${result.address.to} on ${result.address.channel}`;
  if (result.status === "failed") throw new UserError(`Could not send to ${where}: ${result.error}`);
  const overflow = result.overflow ? OVERFLOWS[result.overflow] : "";
  report(options, result, ({ status }) =>
    status === "sent"
      ? `Sent to ${where}.${overflow}`
      : `Queued for ${where}. It goes out once the gateway is running and the channel answers.${overflow}`,
  );
}

export async function send(words: string[], options: SendOptions): Promise<void> {
  const text = await textOf(words);
  const { channel, to, account: accountId, thread: threadId, agent: agentId, idempotencyKey } = options;
  const request = { text, channel, to, accountId, threadId, agentId, idempotencyKey };
  reportSend(options, await operate(options, "send", request));
}
