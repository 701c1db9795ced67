import type { Log } from "../log.ts";
import type { Setups } from "./setups.ts";

/** What a decision about a session is given, beside its scope and its input. */
export interface SessionPorts {
  setups: Setups;
  /** The owners that pairing made. In a cluster the list may be a moment old. */
  storedOwners(this: void): string[];
  /** When an operator last had a sender forgotten, by the name of their usage. */
  forgottenAt(this: void, sender: string): number | undefined;
  log: Log;
}
