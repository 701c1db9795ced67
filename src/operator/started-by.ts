import type { MessageContent } from "../../storage/agent/messages.ts";
import { triggerInWords } from "../agent/tasks/wording.ts";

/** What began a turn that nobody typed, such as `the job "report"`. Nothing for any other message. */
export function startedBy({ message, prompt }: Partial<MessageContent> = {}): string | undefined {
  const trigger = prompt?.trigger;
  if (trigger?.kind !== "reminder") return trigger && triggerInWords(trigger);
  return `a reminder set by ${message?.sender?.name ?? message?.sender?.id ?? "a sender"}`;
}
