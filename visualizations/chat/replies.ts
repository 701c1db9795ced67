import type { Fate, Verdict } from "../../machines/fate.ts";
import type { Authorship, ChatCall, ChatEntry } from "./protocol.ts";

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
  taken_over: "Not for the model",
};

/** Says why a message went unanswered. Nothing needs saying of one that is answered, stopped or on its way. */
export function describeFate({ fate, reason, key }: Verdict): string | undefined {
  const label = UNANSWERED[fate];
  return label && `${label}: ${reason}${key ? ` (${key})` : ""}`;
}

const UNSENT: Record<NonNullable<Authorship["unsent"]>, string> = {
  held: "Not sent yet: it waits for review",
  discarded: "Not sent: a reviewer discarded it",
  withdrawn: "Not sent: it was withdrawn",
  withheld: "Not sent: it was withheld",
  interim: "Not sent: it came with a tool call",
};

export function describeAuthorship({ unsent, editedBy, posted }: Authorship): string | undefined {
  if (posted) return `Sent to ${posted.to} by ${posted.by}`;
  return unsent ? UNSENT[unsent] : editedBy && `Sent as edited by ${editedBy}`;
}
