import { describe, expect, it } from "vitest";
import { contractChecks, UNCLAIMED } from "../../src/testing/contract.ts";
import { typeErrors } from "./published-types.ts";

/**
 * Runs the adapter contract as tests. See src/testing/peer.ts for `subject`. A peer's `traffic()` gives all that passed
 * between it and the adapter, for `typeErrors`. `unpublished` says why a platform's peer has none.
 */
export function describeContract(title, { unpublished, ...given }) {
  const traffic = [];
  async function startPeer(context) {
    const peer = await given.startPeer(context);
    return { ...peer, close: () => (traffic.push(...(peer.traffic?.() ?? [])), peer.close()) };
  }
  const checks = contractChecks({ ...given, startPeer });

  describe(`the adapter contract: ${title}`, () => {
    it.for(checks.map((check) => [check.name, check]))("%s", async ([, check], { skip }) => {
      expect(check.skip, "a built-in channel says in `cannot` why it lacks a capability").not.toBe(UNCLAIMED);
      if (check.skip) skip(check.skip);
      await expect(check.run()).resolves.toBeUndefined();
    });

    it("sent and got only what the platform's published types allow, in the checks above", async ({ skip }) => {
      if (unpublished) skip(unpublished);
      expect(traffic.length).toBeGreaterThan(0);
      expect(await typeErrors(traffic)).toEqual([]);
    });
  });
}
