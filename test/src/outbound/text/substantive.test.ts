import { expect, test } from "vitest";
import { isSubstantive, weightedLength } from "../../../../src/outbound/text/substantive.ts";

test.each([
  ["abc", 3],
  ["漢あ한！a", 17],
  ["😀", 2],
  ["\u2fff\u31a0\u9fa6\uff61", 4],
])("%s weighs %i", (text, weight) => expect(weightedLength(text)).toBe(weight));

const a = (length) => "a".repeat(length);

test.each([
  ["a short note", "Done. Thanks!", false],
  ["one sentence of 150", `${a(149)}.`, false],
  ["two sentences of 150", `${a(74)}. ${a(73)}.`, true],
  ["two sentences of 119", `${a(58)}. ${a(58)}.`, false],
  ["two sentences of 120", `${a(59)}. ${a(58)}.`, true],
  ["70 Han characters", "漢".repeat(70), true],
  ["279 characters and padding", ` ${a(279)}\n`, false],
  ["a run of marks, which is one end", `${a(150)}?!...`, false],
  ["dots inside a name", `${a(150)}.tar.gz.`, false],
  ["CJK ends without spaces", `${"漢".repeat(15)}。${"漢".repeat(15)}！`, true],
])("substantive: %s", (_, text, expected) => expect(isSubstantive(text)).toBe(expected));
