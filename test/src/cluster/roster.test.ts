import fc from "fast-check";
import { expect, it } from "vitest";
import { assign, isNumbered, shareOf } from "../../../src/cluster/roster.ts";
import { MAX_GATEWAYS, RowIds } from "../../../src/cluster/row-ids.ts";

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const count = (max) => fc.integer({ min: 1, max });
const member = (number, accounts = []) => ({ id: `${number}`, number, accounts, slots: 0, epochs: {} });

it("gives out each partition and each run slot exactly once, and evenly", () => {
  const property = fc.property(count(9), count(40), count(40), (gateways, slots, partitions) => {
    const members = Array.from({ length: gateways }, (_, number) => member(number));
    const roster = { members, slots, epoch: 0, number: 0 };
    assign(roster, partitions);
    const shares = members.map((each) => shareOf(roster, each, partitions));
    const held = shares.map(({ epochs }) => Object.keys(epochs));
    expect([held.flat().length, new Set(held.flat()).size]).toEqual([partitions, partitions]);
    expect(held.map(({ length }) => length)).toEqual(shares.map(({ quota }) => quota));
    expect(sum(shares.map((share) => share.slots))).toBe(slots);
    expect(shares.map(({ quota }) => quota > 0)).toEqual(shares.map((share) => share.slots > 0));
    const quotas = shares.map(({ quota }) => quota).filter(Boolean);
    expect(Math.max(...quotas) - Math.min(...quotas)).toBeLessThanOrEqual(1);
  });
  fc.assert(property, { seed: 1 });
});

it("takes nothing from a gateway that is there, and gives a newer epoch with what another has left", () => {
  const roster = { members: [member(1), member(2)], slots: 8, epoch: 0, number: 0 };
  assign(roster, 4);
  const before = { ...roster.members[0].epochs };
  roster.members.splice(1, 1, member(3));
  assign(roster, 4);
  expect([roster.members[0].epochs, Object.values(roster.members[1].epochs)]).toEqual([before, [5, 6]]);
});

it("gives an account only to a gateway whose config has it", () => {
  const members = [member(1, ["account:a/x"]), member(2, ["account:a/x", "account:b/x"]), member(3)];
  assign({ members, slots: 8, epoch: 0, number: 0 }, 4);
  const accounts = members.map(({ epochs }) => Object.keys(epochs).filter((name) => !isNumbered(name)));
  expect(accounts).toEqual([["account:a/x"], ["account:b/x"], []]);
});

it("makes row IDs that differ between gateways, and go on from those of a clock that is ahead", () => {
  const now = Date.UTC(2094, 0, 1);
  const [ahead, behind] = [new RowIds({ now: () => now }), new RowIds({ now: () => now - 5000 })];
  ahead.gateway = MAX_GATEWAYS - 1;
  const ids = [behind.next("messages"), ahead.next("messages"), ahead.next("messages")];
  behind.stayAbove(ahead.last);
  ids.push(behind.next("messages"), ahead.next("messages"));
  expect(ids.every((id, index) => Number.isSafeInteger(id) && id > (ids[index - 1] ?? 0))).toBe(true);
});
