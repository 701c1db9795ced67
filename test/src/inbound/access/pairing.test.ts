import { expect, test } from "vitest";
import { decidePairing, findRequest, lacksOwner } from "../../../../src/inbound/access/pairing.ts";
import { configOf } from "../../../support/config.ts";
import { dm } from "../../../support/messages.ts";

const HOUR = 3_600_000;
const offerTo = (id, stored = [], now = 0, fields = {}) => decidePairing(dm(id, "hi", fields), stored, now).offer;

test("a stranger is told their ID, a code and the command that approves it", () => {
  const { request, reply } = offerTo("55");
  expect(reply).toContain("`55`");
  expect(reply).toContain(`\`chartroom pairing approve telegram ${request.code}\``);
});

test("the command names any account but the default", () => {
  const { request, reply } = offerTo("55", [], 0, { accountId: "work" });
  expect(reply).toContain(`\`chartroom pairing approve telegram ${request.code} --account work\``);
});

test("an ID with backticks stays inside its code span", () => {
  expect(offerTo("`kim`!u@h").reply).toContain("`` `kim`!u@h ``");
});

test("codes have 8 characters that cannot be misread, and differ", () => {
  const codes = Array.from({ length: 200 }, () => offerTo("55").request.code);
  expect(codes.filter((code) => !/^[A-HJ-NP-Z2-9]{8}$/.test(code))).toEqual([]);
  expect(new Set(codes).size).toBeGreaterThan(190);
});

test("nothing more is sent for an hour", () => {
  const stored = [offerTo("55").request];
  expect(offerTo("55", stored, HOUR - 1)).toBeUndefined();
  expect(offerTo("55", stored, HOUR)?.request.expiresAt).toBe(2 * HOUR);
});

test("a fourth stranger is ignored until a request expires", () => {
  const stored = ["1", "2", "3"].map((id, at) => offerTo(id, [], at).request);
  expect(offerTo("4", stored, HOUR - 1)).toBeUndefined();
  expect(offerTo("4", stored, HOUR)?.request.senderId).toBe("4");
});

test("a code is found however it is typed, until it expires", () => {
  const request = { senderId: "55", code: "ABCD2345", expiresAt: HOUR };
  expect(findRequest([request], " abcd2345\n", 0)).toBe(request);
  expect(findRequest([request], "ABCD2346", 0)).toBeUndefined();
  expect(findRequest([request], "ABCD2345", HOUR)).toBeUndefined();
});

test("only the first approval makes an owner, and none does if the config names one", () => {
  expect(lacksOwner(configOf(), [])).toBe(true);
  expect(lacksOwner(configOf(), ["telegram:1"])).toBe(false);
  expect(lacksOwner(configOf({ commands: { ownerAllowFrom: ["slack:U1"] } }), [])).toBe(false);
});
