import { readdirSync, readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { ChannelError, UnansweredError } from "../../../channels/contract.ts";
import { DECISIONS, failureOf, resultOf } from "../../../src/cluster/jobs.ts";
import { StorageUnavailableError } from "../../../src/decisions/decision.ts";
import { UserError } from "../../../src/errors.ts";
import { partitionOf } from "../../../src/cluster/protocol.ts";

it("names every decision that is asked for where its scope may not be held", () => {
  const files = readdirSync("src", { recursive: true, encoding: "utf8" }).filter((file) =>
    /^(?:inbound|schedules|operator|server|connections|agent\/tasks)\/.*\.ts$|^agent\/(?:posts|usage\/meter)\.ts$/.test(
      file,
    ),
  );
  const source = files.map((file) => readFileSync(`src/${file}`, "utf8")).join("\n");
  const calls = source.matchAll(/writer\s*\.request\((?:[\w.]|\((?:[^()]|\([^)]*\))*\))+, (\w+),/g);
  expect(new Set([...calls].map(([, name]) => name))).toEqual(new Set(DECISIONS.keys()));
});

it.each([
  ["agent:main:main", "4"],
  ["agent:other:main", "4"],
  ["agent:main:slack:channel:c1", "14"],
  ["agent:main:slack:channel:c1:thread:17.1", "14"],
  ["shared", "11"],
  ["usage:main:2026-01-01:5", "5"],
  ["account:telegram/default", "account:telegram/default"],
])("finds %s where a cluster has stored it", (scope, partition) => {
  expect(partitionOf(scope, 16)).toBe(partition);
});

it.each([
  new Error("a bug"),
  new UserError("a mistake"),
  new StorageUnavailableError("an outage"),
  new UnansweredError("no answer"),
  new ChannelError("permanent", "a refusal"),
  new ChannelError("transient", "a rate limit", 1500),
])("throws $message at the gateway that asked, as it was thrown at the holder", async (error) => {
  const outcome = JSON.parse(JSON.stringify(failureOf(error)));
  const thrown = await Promise.resolve(outcome)
    .then(resultOf)
    .catch((caught) => caught);
  expect(thrown).toStrictEqual(error);
});
