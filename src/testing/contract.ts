import { CHECKS } from "./checks.ts";
import type { ContractSubject } from "./peer.ts";
import { Rig } from "./rig.ts";

export type { CheckId, ContractPeer, ContractSubject } from "./peer.ts";

export interface ContractCheck {
  name: string;
  /** Why it does not apply. Have the test runner skip it. */
  skip?: string;
  /** Rejects with an `AssertionError` if the adapter breaks the contract. */
  run(): Promise<void>;
}

/** What every adapter has to pass. Each check runs it in a gateway of its own, against a fresh peer. */
export function contractChecks(subject: ContractSubject): ContractCheck[] {
  const { cannot = {}, losesOnCrash } = subject;
  return CHECKS.map(({ id, name, check }) => ({
    name: id === "crash" && losesOnCrash ? `loses only the message that a crash interrupts (${losesOnCrash})` : name,
    skip: cannot[id],
    run: () => Rig.use(subject, check),
  }));
}
