import type { Fate, Verdict } from "../../machines/fate.ts";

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
