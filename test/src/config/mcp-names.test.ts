import fc from "fast-check";
import { expect, test } from "vitest";
import { exposedNames, serverPrefixes } from "../../../src/config/mcp-names.ts";

test("a server's name is made safe, and starts with a letter", () => {
  const prefixes = serverPrefixes(["docs", "my files", "1password", "_x"]);
  expect([...prefixes.values()]).toEqual(["docs", "my-files", "mcp-1password", "mcp-_x"]);
});

test("of two names that clash, the one that was already safe is kept", () => {
  expect([...serverPrefixes(["a.b", "a-b"]).values()]).toEqual([expect.stringMatching(/^a-b-\w{8}$/), "a-b"]);
});

test("any tools get valid, distinct names, whatever their order", () => {
  const name = fc.string({ unit: fc.constantFrom("a", "-", ".", "é", "😀", "x".repeat(30)), maxLength: 4 });
  const qualifiedNames = fc.uniqueArray(name.map((tool) => `s__${tool}`));
  fc.assert(
    fc.property(qualifiedNames, (qualified) => {
      const names = exposedNames(qualified);
      expect(new Set(names.values()).size).toBe(qualified.length);
      for (const exposed of names.values()) expect(exposed).toMatch(/^s__[\w-]{0,61}$/);
      expect(exposedNames(qualified.toReversed())).toEqual(names);
    }),
    { seed: 1 },
  );
});
