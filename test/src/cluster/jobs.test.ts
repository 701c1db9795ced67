import { readdirSync, readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { DECISIONS, inputOf, toJob } from "../../../src/cluster/jobs.ts";

const KEY = "agent:main:main";
const chunks = [{ content: { text: "hi", spans: [] }, idempotencyKey: "k" }];
const header = { kind: "tool", turn: 1, callKey: null, address: { channel: "test", accountId: "default", to: "1" } };
const signal = { type: "model.wroteBlock", step: 1 };
const withParts = (field) => ({
  signal,
  payload: {
    asides: chunks,
    reply: { kind: "block", [field]: chunks },
    announcements: [{ text: "hi", [field]: chunks }],
  },
});

it("names every decision that a stage gives to the writer", () => {
  const files = readdirSync("src", { recursive: true, encoding: "utf8" }).filter((file) =>
    /^(?!host\/).*\.ts$/.test(file),
  );
  const source = files.map((file) => readFileSync(`src/${file}`, "utf8")).join("\n");
  const calls = source.matchAll(/writer\.(?:request|submit)\((?:[\w.]|\([^)]*\))+, (\w+),/g);
  const given = new Set([...calls].map(([, name]) => name));
  const listed = new Set(Object.values(DECISIONS).map(({ name }) => name));
  // The first is a parameter, and only a gateway on its own makes the second.
  expect([...given].filter((name) => !listed.has(name)).toSorted((a, b) => a.localeCompare(b))).toEqual([
    "decide",
    "settleInterrupted",
  ]);
});

it.each([
  ["signal", KEY, withParts("chunks"), withParts("letters")],
  ["post", "outbox:main", { ...header, chunks }, { envelope: { ...header, sessionKey: null }, letters: chunks }],
  [
    "postFromStep",
    KEY,
    { ...header, chunks, step: 1 },
    { step: 1, envelope: { ...header, sessionKey: KEY }, letters: chunks },
  ],
])("writes and reads the job %s in format 1", (name, key, input, stored) => {
  expect(toJob(key, DECISIONS[name], input)).toEqual({ name, input: stored });
  expect(inputOf({ name, input: stored })).toMatchObject(input);
});
