import { describe, expect, it } from "vitest";
import { CAPABILITY_CHECKS } from "../../src/testing/capabilities.ts";
import { contractChecks } from "../../src/testing/contract.ts";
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
      if (check.skip) skip(check.skip);
      await expect(check.run()).resolves.toBeUndefined();
    });

    it("shows or declines each capability", () => {
      const unlisted = CAPABILITY_CHECKS.filter(({ name }) => !checks.some((check) => check.name === name));
      expect(unlisted.map(({ id }) => id)).toEqual([]);
    });

    it("sent and got only what the platform's published types allow, in the checks above", async ({ skip }) => {
      if (unpublished) skip(unpublished);
      expect(traffic.length).toBeGreaterThan(0);
      expect(await typeErrors(traffic)).toEqual([]);
    });
  });
}
