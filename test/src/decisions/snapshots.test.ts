import { crc32 } from "node:zlib";
import { expect, it } from "vitest";
import { decodeSnapshot, idleSnapshot } from "../../../src/decisions/snapshots.ts";

function stored(version, value) {
  const json = JSON.stringify({ value, context: idleSnapshot().context });
  return { version, json, checksum: crc32(json) };
}

const rename = (from, to) => (data) => ({ ...data, value: data.value === from ? to : data.value });

it("applies the migrations that are newer than a snapshot, in order", () => {
  const migrations = [rename("typing", "holding"), rename("holding", "debouncing")];
  expect(decodeSnapshot(stored(1, "typing"), migrations).value).toBe("debouncing");
  expect(() => decodeSnapshot(stored(2, "typing"), migrations)).toThrow("typing");
});

it("refuses a version from the future and a snapshot that was altered", () => {
  expect(() => decodeSnapshot(stored(99, "idle"))).toThrow("version, 99");
  expect(() => decodeSnapshot({ ...stored(1, "idle"), checksum: 0 })).toThrow("checksum");
});
