import { describe, expect, it } from "vitest";
import { earliest, isDue, withDeadline } from "../../machines/deadlines.ts";
import { isFinal } from "../../machines/fate.ts";
import { accountKey, addressKey, addressOf, sourceKey } from "../../machines/message.ts";

describe("deadlines", () => {
  it("ring earliest first, and in their order if equal", () => {
    expect(earliest({ a: 3, b: 1, c: 1, d: 2 })).toEqual({ type: "timer.b", due: 1 });
    expect(earliest({})).toBeUndefined();
  });

  it("are removed rather than left undefined", () => {
    expect(withDeadline({ a: 1, b: 2 }, "a", undefined)).toStrictEqual({ b: 2 });
  });

  it("are not due for an event without a time", () => {
    expect(isDue({}, { type: "timer.a" })).toBe(false);
  });
});

describe("a fate", () => {
  it("is final unless the message is still on its way", () => {
    const fates = ["received", "debouncing", "queued", "running", "replying", "answered", "merged", "set_aside"];
    expect(fates.filter(isFinal)).toEqual(["answered", "merged", "set_aside"]);
  });
});

describe("a message", () => {
  const message = { channel: "irc", accountId: "work", peer: { kind: "group", id: "#a" } };

  it("is answered in its conversation and thread, unless it names another target", () => {
    expect(addressOf(message)).toStrictEqual({ channel: "irc", accountId: "work", to: "#a" });
    expect(addressOf({ ...message, to: "#b", threadId: "7" })).toMatchObject({ to: "#b", threadId: "7" });
  });

  it("has the keys that stored rows were written with", () => {
    const inThread = { ...message, threadId: "7" };
    expect([message, inThread].map(sourceKey)).toEqual([
      '["irc","work","group","#a",null]',
      '["irc","work","group","#a","7"]',
    ]);
    expect([message, inThread].map(addressOf).map(addressKey)).toEqual([
      '["irc","work","#a",null]',
      '["irc","work","#a","7"]',
    ]);
    expect(accountKey(message)).toBe("irc/work");
  });
});
