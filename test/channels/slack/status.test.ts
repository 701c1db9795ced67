import { describe, expect, it, onTestFinished, vi } from "vitest";
import { ANA, GENERAL } from "../../support/peers/slack.ts";
import { createHold } from "../../support/scripted-model.ts";
import { plain, signal, start } from "./harness.ts";

const SET_STATUS = "assistant.threads.setStatus";

/** An account that has a message to answer: in a `thread`, a `channel` or a `direct` chat. */
async function working(where, settings) {
  const account = await start(settings);
  const { api } = account;
  const threadId = where === "thread" ? api.record(GENERAL, ANA, "root").ts : undefined;
  const message = api.record(where === "direct" ? "D0ANA" : GENERAL, ANA, "hi", { thread_ts: threadId });
  const to = where === "direct" ? `user:${ANA}` : `channel:${GENERAL}`;
  return { ...account, message, request: { to, threadId, messageId: message.ts, signal } };
}

describe("while the app works, Slack", () => {
  it.each(["thread", "direct"])("shows a status in a %s chat", async (where) => {
    const { api, adapter, request, message } = await working(where);
    await adapter.typing(request);
    expect([...api.statuses]).toEqual([[message.thread_ts ?? message.ts, "is thinking…"]]);
    await adapter.stopTyping(request);
    expect(api.statuses.size).toBe(0);
  });

  it("is asked nothing for a channel's own message", async () => {
    const { api, adapter, request } = await working("channel");
    await adapter.typing(request);
    await adapter.stopTyping(request);
    expect([api.callsOf(SET_STATUS), api.callsOf("reactions.add")]).toEqual([[], []]);
  });

  it("has the status renewed only after a post or a minute", async () => {
    const { api, adapter, request } = await working("thread");
    const renew = async () => (await adapter.typing(request), api.callsOf(SET_STATUS).length);
    expect([await renew(), await renew()]).toEqual([1, 1]);
    await adapter.send({ ...request, content: plain("so far") });
    expect([await renew(), await renew()]).toEqual([2, 2]);
    const later = vi.spyOn(performance, "now").mockReturnValue(performance.now() + 61_000);
    onTestFinished(() => later.mockRestore());
    expect(await renew()).toBe(3);
  });

  it("shows typingReaction, and a slow request does not leave it behind", async () => {
    const { api, adapter, request, message } = await working("channel", { typingReaction: "hourglass" });
    await Promise.all([adapter.typing(request), adapter.typing(request)]);
    expect([api.reactionsTo(message), api.callsOf("reactions.add").length]).toEqual([["hourglass"], 1]);
    await adapter.stopTyping(request);

    const slow = createHold();
    api.fail("reactions.add", { until: slow.promise });
    const both = Promise.all([adapter.typing(request), adapter.stopTyping(request)]);
    await expect.poll(() => api.callsOf("reactions.add")).toHaveLength(2);
    slow.release();
    await both;
    expect(api.reactionsTo(message)).toEqual([]);
  });

  it("is left no sign when two agents in one chat work on different messages", async () => {
    const { api, adapter, request, message } = await working("direct", { typingReaction: "hourglass" });
    const other = { ...request, messageId: api.record("D0ANA", ANA, "and you?").ts };
    for (const one of [request, other]) await adapter.typing(one);
    for (const one of [other, request]) await adapter.stopTyping(one);
    expect([api.reactionsTo(message), api.statuses.size]).toEqual([[], 0]);
  });

  it("may refuse the reaction, which is a warning until it works, and leaves the status", async () => {
    const { api, adapter, link, request } = await working("thread", { typingReaction: "⌛" });
    api.fail("reactions.add", { answer: { error: "missing_scope", needed: "reactions:write" } });
    await adapter.typing(request);
    await adapter.typing(request);
    expect([[...link.warnings.values()], api.statuses.size]).toEqual([
      [expect.stringContaining("Add the scope reactions:write")],
      1,
    ]);

    await adapter.stopTyping(request);
    await adapter.typing(request);
    expect([link.warnings.size, api.callsOf("reactions.remove")]).toEqual([0, []]);
  });
});
