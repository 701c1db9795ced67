import { types } from "node:util";
import fc from "fast-check";
import { expect, it } from "vitest";
import { firstItems, hasKey, itemOf, withItem, withKey } from "../../machines/key-list.ts";

const keyOf = (number) => `agent:main:direct:${number}`;
const listOf = (count) => Array.from({ length: count }, (_, index) => keyOf(index));
const grown = (count) => listOf(count).reduce((list, key) => withKey(list, key, true), []);

it("behaves as an array of any length would, and leaves each earlier version as it was", () => {
  const change = fc.record({ key: fc.nat(400).map(keyOf), belongs: fc.boolean(), takesFirst: fc.boolean() });
  const property = fc.property(
    fc.constantFrom(0, 250, 257, 400),
    fc.array(change, { maxLength: 300, size: "max" }),
    (count, changes) => {
      const versions = [{ list: grown(count), expected: listOf(count) }];
      for (const { belongs, takesFirst, ...named } of changes) {
        const { list, expected } = versions.at(-1);
        const key = !belongs && takesFirst ? (expected[0] ?? named.key) : named.key;
        expect([hasKey(list, key), list.length, list[0]]).toEqual([
          expected.includes(key),
          expected.length,
          expected[0],
        ]);
        expect(firstItems(list, 3)).toEqual(expected.slice(0, 3));
        const next = belongs ? [...new Set([...expected, key])] : expected.filter((other) => other !== key);
        versions.push({ list: withKey(list, key, belongs), expected: next });
      }
      for (const { list, expected } of versions) expect(JSON.stringify(list)).toBe(JSON.stringify(expected));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 12 });
});

it("is an array to whoever reads a long one", () => {
  const long = () => grown(500);
  expect(long()).toEqual(listOf(500));
  expect([Array.isArray(long()), long().at(-1), 499 in long(), Object.keys(long()).length]).toEqual([
    true,
    keyOf(499),
    true,
    500,
  ]);
});

it("keeps its order while it drains, and is a plain array again once it is short", () => {
  const left = listOf(290).reduce((list, key) => withKey(list, key, false), grown(300));
  expect(structuredClone(left)).toEqual(listOf(300).slice(290));
});

it("shares a tree only once it has grown long, and not if it was read from JSON", () => {
  const lists = [grown(256), grown(257), grown(600), withKey(listOf(600), "new", true)];
  expect(lists.map((list) => types.isProxy(list))).toEqual([false, true, true, false]);
});

it("tells keys with the same hash apart", () => {
  // FNV-1a gives these two the same 32 bits.
  const both = ["costarring", "liquid"].reduce((list, key) => withKey(list, key, true), grown(300));
  expect(withKey(both, "costarring", false).slice(-2)).toEqual([keyOf(299), "liquid"]);
});

it.each([3, 300])("puts an item in the place of the one with its key, among %i", (count) => {
  const items = listOf(count).map((key) => ({ key, value: 0 }));
  const before = items.reduce((list, item) => withItem(list, item), []);
  const after = withItem(before, { key: keyOf(1), value: 1 });
  expect([itemOf(before, keyOf(1)).value, itemOf(after, keyOf(1)).value, after.length]).toEqual([0, 1, count]);
  expect(after).toEqual(items.with(1, { key: keyOf(1), value: 1 }));
});
