import { describe, expect, it } from "vitest";
import { CURRENT, lastPrompt } from "../../support/conversation.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { dm } from "../../support/messages.ts";
import { calling, createTool } from "../../support/tools.ts";

const RECENT = "[Recent chat messages - untrusted, for context]";

async function limited(block, { channel = "test", ...session } = {}, options) {
  const config = {
    channels: { [channel]: { ...OPEN, ...block } },
    session: { dmScope: "per-channel-peer", ...session },
  };
  const h = await startGateway(config, options);
  h.model.script = () => "ok";
  return h;
}

/** Says each letter in turn, and returns what the last request held besides the answers. */
async function say(h, letters, fields) {
  for (const text of letters) await h.dm(text, fields);
  return lastPrompt(h).filter((text) => text !== "ok");
}

describe("the transcript window", () => {
  it("grows by half before it is cut back, and deletes nothing", async () => {
    const h = await limited({ dmHistoryLimit: 2 });
    const seen = [];
    for (const text of "abcdef") seen.push((await say(h, text)).join(""));
    expect(seen).toEqual(["a", "ab", "abc", "cd", "cde", "ef"]);
    expect(h.transcript("agent:main:test:direct:1")).toHaveLength(12);
  });

  it.each(["main", "per-peer"])("does not apply under %s", async (dmScope) => {
    expect(await say(await limited({ dmHistoryLimit: 1 }, { dmScope }), "abc")).toEqual(["a", "b", "c"]);
  });

  it("keeps each turn's tool calls with their results", async () => {
    const h = await limited({ dmHistoryLimit: 2 }, {}, { tools: [createTool("look")] });
    h.model.script = ({ messages }) => (messages.at(-1).role === "user" ? calling("look") : "ok");
    expect(await say(h, "abcd")).toEqual(["c", "", "look is done", "d", "", "look is done"]);
  });

  it.each([
    ["default", "1", 1],
    ["default", "2", 7],
    ["a", "1", 1],
    ["a", "2", 4],
    ["b", "1", 4],
    ["b", "2", 1],
  ])("on account %s shows peer %s %i of seven turns", async (accountId, from, turns) => {
    const accounts = {
      default: {},
      a: { dmHistoryLimit: 3 },
      b: { dmHistoryLimit: 3, dms: { 2: { historyLimit: 1 } } },
    };
    const h = await limited({ dmHistoryLimit: 30, dms: { 1: { historyLimit: 1 } }, accounts });
    expect(await say(h, "abcdefg", { accountId, from })).toHaveLength(turns);
  });

  describe("of an ambiguous key", () => {
    const block = { dms: { bo: { historyLimit: 1 }, "direct:bo": { historyLimit: 2 } }, accounts: { direct: {} } };
    const KEY = "agent:main:test:direct:direct:bo";

    it.each([
      ["per-account-channel-peer", "bo", ["e"]],
      ["per-channel-peer", "direct:bo", ["c", "d", "e"]],
    ])("under %s is that of the observed peer %s", async (dmScope, from, shown) => {
      const h = await limited(block, { dmScope });
      expect(await say(h, "abcde", { from, accountId: "direct" })).toEqual(shown);
      expect(h.state(KEY)).toBe("idle");
    });

    it("is that of the session's recorded chat when an operator writes", async () => {
      const h = await limited(block, { dmScope: "per-account-channel-peer" });
      await say(h, "ab", { from: "bo", accountId: "direct" });
      await h.gateway.intake.receiveInto(KEY, dm(KEY, "c", { channel: "webchat" }));
      await h.settle();
      expect(lastPrompt(h)).toEqual(["c"]);
    });
  });

  it("keeps a compaction's summary beside it", async () => {
    const h = await limited({ dmHistoryLimit: 1 });
    await say(h, "abc");
    h.model.queue("the gist");
    await h.dm("/compact");
    const [summary, ...turns] = await say(h, "defg");
    expect([summary, turns.join("")]).toEqual([expect.stringContaining("the gist"), expect.stringMatching(/^f?g$/)]);
  });
});

describe("the channel window", () => {
  const linked = { channel: "telegram", identityLinks: { kim: ["telegram:1"] } };
  const supplied = (h, ...texts) =>
    texts.map((text) => ({ id: text, sender: { id: "1" }, text, sentAt: h.clock.now() }));

  it.each([
    [{}, [`${RECENT}\n1: a\nmain (main): ok\n1: b\nmain (main): ok\n\n${CURRENT}`, "c"]],
    [{ 1: { historyLimit: 2 } }, [`${RECENT}\n1: b\nmain (main): ok\n\n${CURRENT}`, "c"]],
    [{ 1: { historyLimit: 0 } }, ["c"]],
  ])("goes by a linked person's own ID (%j), and adds what the transcript window left out", async (dms, expected) => {
    const h = await limited({ dms: { kim: { historyLimit: 1 }, ...dms } }, linked);
    expect(await say(h, "abc")).toEqual(expected);
  });

  it("adds nothing that was stopped, left unsaid or said before a reset", async () => {
    const h = await startGateway({
      channels: { telegram: { ...OPEN, dms: { kim: { historyLimit: 1 } } } },
      session: { dmScope: "per-channel-peer", identityLinks: linked.identityLinks },
      messages: { inbound: { debounceMs: 1000 } },
    });
    h.model.queue("ok", new Promise(() => {}), "NO_REPLY");
    for (const batch of [["old"], ["/new"], ["never", "mind"], ["/stop"], ["kept"], ["now"]]) {
      for (const text of batch) await h.dm(text);
      await h.advance(5000);
    }
    expect(lastPrompt(h)).toEqual([`${RECENT}\n1: kept\n\n${CURRENT}`, "now"]);
  });

  it("shows the last few messages that the platform supplies, unless the gateway has seen them", async () => {
    const h = await limited({ dmHistoryLimit: 2 }, { channel: "telegram", dmScope: "main" });
    await h.dm("first", { id: "first", recent: supplied(h, "x", "y", "z") });
    expect(lastPrompt(h)).toEqual([expect.stringMatching(/^\[Recent.*\n1: y\n1: z\n\n.*\nfirst$/)]);
    const earlier = supplied(h, "z");
    await h.advance(1000);
    await h.dm("second", { recent: [...earlier, ...supplied(h, "first")] });
    expect(lastPrompt(h).at(-1)).toBe("second");
  });

  it("shows nothing that the platform supplies from before a reset", async () => {
    const h = await limited({}, { channel: "telegram" });
    const before = supplied(h, "before");
    await h.advance(1000);
    await h.dm("/new");
    await h.advance(1000);
    await h.dm("hi", { recent: [...before, ...supplied(h, "after")] });
    expect(lastPrompt(h)).toEqual([expect.stringMatching(/^\[Recent.*\n1: after\n\n/)]);
  });
});
