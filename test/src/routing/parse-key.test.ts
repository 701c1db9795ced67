import { expect, test } from "vitest";
import { agentIdOfKey, canonicalKey, readingsOfKey } from "../../../src/routing/parse-key.ts";

test.each([
  ["agent:ops:main", "ops"],
  ["Agent:Ops:telegram:dm:55", "ops"],
  ["agent:ops", undefined],
  ["agent::main", undefined],
  ["main", undefined],
])("the agent of %s is %s", (key, agentId) => {
  expect(agentIdOfKey(key)).toBe(agentId);
});

test.each([
  ["main", []],
  ["dm:55", [{ kind: "direct", peer: "55" }]],
  ["direct:group:1", [{ kind: "direct", peer: "group:1" }]],
  ["irc:direct:50%25", [{ channel: "irc", kind: "direct", peer: "50%" }]],
  ["slack:work:dm:u1", [{ channel: "slack", accountId: "work", kind: "direct", peer: "u1" }]],
  ["signal:group:AbC=", [{ channel: "signal", kind: "group", peer: "AbC=" }]],
  [
    "telegram:direct:direct:bo",
    [
      { channel: "telegram", kind: "direct", peer: "direct:bo" },
      { channel: "telegram", accountId: "direct", kind: "direct", peer: "bo" },
    ],
  ],
])("agent:main:%s reads as %j", (rest, readings) => {
  expect(readingsOfKey(`agent:main:${rest}`)).toEqual(readings);
});

test.each([
  ["agent:dm:dm:55", "agent:dm:direct:55"],
  ["agent:main:slack:dm:u1", "agent:main:slack:direct:u1"],
  ["agent:main:slack:work:dm:u1", "agent:main:slack:work:direct:u1"],
  ["agent:main:slack:dm:direct:u1", "agent:main:slack:dm:direct:u1"],
  ["agent:main:signal:group:AbC=", "agent:main:signal:group:AbC="],
  ["agent:main:dm", "agent:main:dm"],
])("%s is respelled %s", (key, canonical) => {
  expect(canonicalKey(key)).toBe(canonical);
});
