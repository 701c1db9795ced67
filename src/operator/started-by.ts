import type { MessageContent } from "../../storage/agent/messages.ts";

/** What began a turn that nobody typed, such as `the job "report"`. Nothing for any other message. */
export function startedBy({ message, prompt }: Partial<MessageContent> = {}): string | undefined {
  if (!prompt?.trigger) return undefined;
  const { kind, name } = prompt.trigger;
  if (kind === "reminder") return `a reminder set by ${message?.sender?.name ?? message?.sender?.id ?? "a sender"}`;
  const what = kind === "wake" ? "wake webhook" : kind;
  return name ? `the ${what} ${JSON.stringify(name)}` : `a ${what}`;
}
