import { describe, expect, it } from "vitest";
import { contractChecks } from "../../src/testing/contract.ts";

/** Runs the adapter contract as tests. See src/testing/peer.ts for `subject`. */
export function describeContract(title, subject) {
  describe(`the adapter contract: ${title}`, () => {
    it.for(contractChecks(subject).map((check) => [check.name, check]))("%s", async ([, check], { skip }) => {
      if (check.skip) skip(check.skip);
      await expect(check.run()).resolves.toBeUndefined();
    });
  });
}
