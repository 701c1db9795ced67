import { describe, expect, it } from "vitest";
import { lastPrompt } from "../../support/conversation.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { heard } from "../../support/scripted-model.ts";

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
const IDLE = { mode: "idle", idleMinutes: 30 };

describe("/new", () => {
  it.each(["/new", "/RESET"])(
    "as %s gives a fresh context under the same key, and keeps the transcript",
    async (text) => {
      const h = await startGateway();
      await h.dm("a");
      await h.dm(text);
      await h.restart();
      await h.dm("b");
      expect([lastPrompt(h), h.channel.texts()]).toEqual([["b"], ["re: a", "New session started.", "re: b"]]);
      expect(h.transcript().map(({ role }) => role)).toEqual([
        "user",
        "assistant",
        "reset",
        "notice",
        "user",
        "assistant",
      ]);
    },
  );

  it("stops the run and its queue first, and runs what follows it as the first prompt", async () => {
    const h = await startGateway();
    const hold = h.model.hold();
    for (const text of ["a", "b", "/new c"]) await h.dm(text);
    hold.release("too late");
    await h.advance(500);
    expect([lastPrompt(h), h.channel.texts()]).toEqual([["c"], ["re: c"]]);
    expect(h.fates()).toEqual(["stopped", "stopped", "answered"]);
  });

  it("in a room forgets its pending history, and leaves other sessions alone", async () => {
    const h = await startGateway();
    await h.dm("a");
    await h.inRoom("overheard");
    await h.inRoom("/new");
    await h.inRoom("hello", { mention: true });
    expect(lastPrompt(h)).toEqual(["1: hello"]);
    await h.dm("b");
    expect(lastPrompt(h)).toEqual(["a", "re: a", "b"]);
  });
});

describe("a session", () => {
  it("never resets by itself unless told to", async () => {
    const h = await startGateway();
    await h.dm("a");
    await h.advance(400 * DAY);
    await h.dm("b");
    expect(lastPrompt(h)).toEqual(["a", "re: a", "b"]);
  });

  it("resets at the first message after the daily hour, once", async () => {
    const h = await startGateway({ session: { reset: { mode: "daily" } } });
    const untilFour = () => new Date(h.clock.now() + DAY).setHours(4, 0, 0, 0) - h.clock.now();
    await h.advance(untilFour());
    await h.dm("a");
    await h.advance(untilFour() - 1);
    await h.dm("b");
    expect(lastPrompt(h)).toEqual(["a", "re: a", "b"]);
    await h.advance(1);
    await h.dm("c");
    await h.dm("d");
    expect(lastPrompt(h)).toEqual(["c", "re: c", "d"]);
  });

  it("resets after its idle time, which each message restarts and overheard chatter does not", async () => {
    const h = await startGateway({ session: { reset: IDLE } });
    for (const text of ["a", "b", "c"]) {
      await h.inRoom(text, { mention: true });
      await h.advance(29 * MINUTE);
    }
    expect(lastPrompt(h)).toHaveLength(5);
    await h.inRoom("overheard");
    await h.advance(MINUTE);
    await h.inRoom("d", { mention: true });
    expect(lastPrompt(h)).toEqual([expect.stringMatching(/overheard[^]*1: d$/)]);
  });

  it("takes its reset from its channel, then its type, then the general one", async () => {
    const h = await startGateway({
      channels: { slack: OPEN, discord: OPEN },
      session: { reset: IDLE, resetByType: { thread: { mode: "none" } }, resetByChannel: { discord: IDLE } },
    });
    const places = [{}, { threadId: "t" }, { threadId: "t", channel: "discord" }];
    for (const text of ["before", "after"]) {
      for (const place of places) await h.inRoom(text, { ...place, mention: true });
      await h.advance(DAY);
    }
    expect(h.model.requests.slice(3).map(({ messages }) => messages.length)).toEqual([1, 3, 1]);
  });

  it("is not reset in the middle of a run", async () => {
    const h = await startGateway({ session: { reset: IDLE } });
    const hold = h.model.hold();
    await h.dm("a");
    await h.advance(60 * MINUTE);
    await h.dm("b");
    hold.release("done");
    await h.advance(500);
    expect([heard(h.model), lastPrompt(h)]).toEqual([
      ["a", "b"],
      ["a", "done", "b"],
    ]);
  });

  it("reports the fresh context when /status is the message that resets it", async () => {
    const h = await startGateway({ session: { reset: IDLE } });
    await h.dm("a");
    await h.advance(DAY);
    await h.dm("/status");
    expect(h.channel.texts().at(-1)).toContain("Context: 0 of");
  });
});
