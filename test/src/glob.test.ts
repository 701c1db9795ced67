import fc from "fast-check";
import { expect, test } from "vitest";
import { matchesGlob } from "../../src/glob.ts";

test.each([
  ["docs__*", "DOCS__find", true],
  ["*delete*", "docs__delete", true],
  ["*", "", true],
  ["find", "finder", false],
  ["ab*ba", "aba", false],
  ["a.c", "abc", false],
  ["[a]+?", "[a]+?", true],
])("%s against %s is %s", (pattern, name, expected) => {
  expect(matchesGlob(pattern, name)).toBe(expected);
});

test("a pattern that would make a regular expression backtrack for ever gets its answer", () => {
  expect(matchesGlob(`${"*a".repeat(50)}*b`, "a".repeat(100_000))).toBe(false);
});

test("it agrees with a regular expression", () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });
  fc.assert(
    fc.property(text("a", "B", "*"), text("A", "b"), (pattern, name) => {
      expect(matchesGlob(pattern, name)).toBe(new RegExp(`^${pattern.replaceAll("*", ".*")}$`, "i").test(name));
    }),
    { seed: 1, numRuns: 2000 },
  );
});
