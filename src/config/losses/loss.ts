/** Something that OpenClaw did for its user and Chartroom does not. */
export interface Loss {
  /** The keys that ask for it, as the user wrote them. None if OpenClaw gave it unasked. */
  keys: string[];
  /** What the user will miss: a clause, without a capital or a full stop. */
  missed: string;
  /** The nearest thing in Chartroom, in sentences. */
  nearest: string;
}

/** The line that start-up, `config validate` and `doctor` have for it. */
export function lossInWords({ keys, missed }: Loss): string {
  return keys.length > 0 ? `${keys.join(", ")}: ${missed}` : `Unlike in OpenClaw, ${missed}`;
}
