import type { Fate, Verdict } from "../../machines/fate.ts";
import type { ChatCall, ChatEntry } from "./protocol.ts";

/** Where replies go through the message tool, its text is the answer that people get. */
export function sentBy({ name, arguments: given }: ChatCall): string | undefined {
  const sent = name === "message" && given instanceof Object && "message" in given ? given.message : undefined;
  return typeof sent === "string" ? sent : undefined;
}

export function numbered(labels: readonly string[]): string {
  return labels.map((label, index) => `${index + 1}. ${label}`).join("\n");
}

/** Whether an entry that has buttons comes right after their text, and not after that of other calls. */
export function followsItsText(previous: ChatEntry | undefined): boolean {
  return previous?.role === "assistant" && previous.calls.length === 1;
}

const UNANSWERED: Partial<Record<Fate, string>> = {
  refused: "Refused",
  dropped: "Dropped",
  withheld: "Not posted",
  failed: "Failed",
  silent: "No reply",
  set_aside: "Set aside",
};

/** Says why a message went unanswered. Nothing needs saying of one that is answered, stopped or on its way. */
export function describeFate({ fate, reason, key }: Verdict): string | undefined {
  const label = UNANSWERED[fate];
  return label && `${label}: ${reason}${key ? ` (${key})` : ""}`;
}
