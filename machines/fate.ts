/** Where a message is on its way. */
const PENDING_FATES = ["received", "debouncing", "queued", "running", "replying"] as const;
export type PendingFate = (typeof PENDING_FATES)[number];

/** What became of a message. Each ends in exactly one. */
export type FinalFate =
  | "answered"
  | "merged"
  | "steered"
  | "duplicate"
  | "refused"
  | "history"
  /** An edit or a deletion has done its work on the message that it is about. */
  | "applied"
  | "dropped"
  | "stopped"
  | "silent"
  | "withheld"
  /** A person has its chat, so no model answers it. */
  | "taken_over"
  | "failed"
  | "set_aside";

export type Fate = PendingFate | FinalFate;

export function isFinal(fate: Fate): fate is FinalFate {
  return !PENDING_FATES.some((pending) => pending === fate);
}

/** Why something was decided, for an operator to read. */
export interface Reason {
  /** One clause in plain words. It holds no message text, unless a plugin's hook put that there. */
  reason: string;
  /** The config key path that decided, where one did. */
  key?: string;
}

export const reasonInWords = ({ reason, key }: Reason): string => (key ? `${reason} (\`${key}\`)` : reason);

export interface Verdict extends Reason {
  fate: Fate;
  /** The message whose turn a merged or steered one joined, or that a duplicate repeats. */
  into?: number;
  /** A queued message that is in its session's backlog, and so not in the snapshot. */
  inBacklog?: true;
  /** A dropped request. It counts as a failure for as long as the model has not been given a line about it. */
  retryable?: true;
}
