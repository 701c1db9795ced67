import { describe, expect, it } from "vitest";
import { ChannelError } from "../../../channels/contract.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { createHold, newTexts } from "../../support/scripted-model.ts";

const HOUR_MS = 3_600_000;

/** Fails the sends that `fault(request, attempt)` returns an error for, and returns the time of each attempt. */
function failSends(h, fault) {
  const [start, times] = [h.clock.now(), []];
  h.channel.intercept = (call, request) => {
    const error = call === "send" && fault(request, times.push(h.clock.now() - start));
    if (error) throw error;
  };
  return times;
}

const busy = (retryAfterMs) => new ChannelError("transient", "busy", retryAfterMs);

describe("a send that fails", () => {
  it("is tried three times with backoff, rests, and stays ahead of later replies", async () => {
    const h = await startGateway();
    const times = failSends(h, (_, attempt) => attempt <= 4 && busy());
    const first = await h.dm("a");
    await h.dm("b");
    expect(h.fate(first)).toBe("replying");
    await h.advance(10_000);
    expect(times).toEqual([0, 400, 1200, 6200, 6600, 6600]);
    expect([h.channel.texts(), h.fates()]).toEqual([
      ["re: a", "re: b"],
      ["answered", "answered"],
    ]);
    expect(h.verdict(first).reason).not.toContain("twice");
  });

  it("waits as long as the platform asks, holding up no other chat", async () => {
    const h = await startGateway();
    const times = failSends(h, (_, attempt) => attempt === 1 && busy(7000));
    await h.dm("a");
    await h.dm("b", { from: "2" });
    await h.advance(7000);
    expect([times, h.channel.texts()]).toEqual([
      [0, 0, 7000],
      ["re: b", "re: a"],
    ]);
  });

  it("repeats only that chunk, under the same idempotency key", async () => {
    const h = await startGateway({ channels: { test: { ...OPEN, textChunkLimit: 5 } } });
    const keys = [];
    failSends(h, ({ idempotencyKey }, attempt) => keys.push(idempotencyKey) && attempt === 2 && busy());
    h.model.queue("one two three");
    await h.dm("count");
    await h.advance(400);
    expect(h.channel.texts()).toEqual(["one", "two", "three"]);
    expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 1, 1, 3]);
  });

  it("for good is in the fate and in the next model request, and later replies go on", async () => {
    const h = await startGateway();
    failSends(h, (_, attempt) => attempt === 1 && new ChannelError("permanent", "bot was blocked"));
    const first = await h.dm("a");
    await h.dm("b");
    expect(h.verdict(first)).toMatchObject({ fate: "failed", reason: expect.stringContaining("bot was blocked") });
    expect(newTexts(h.model.requests[1])).toEqual([
      expect.stringMatching(/could not be delivered.*bot was blocked/),
      "b",
    ]);
    expect(h.channel.sent).toHaveLength(1);
  });

  it("for a day is given up", async () => {
    const h = await startGateway();
    failSends(h, () => busy(HOUR_MS));
    const message = await h.dm("a");
    await h.advance(23 * HOUR_MS);
    expect(h.fate(message)).toBe("replying");
    await h.advance(4 * HOUR_MS);
    expect(h.fate(message)).toBe("failed");
  });
});

describe("a reply whose channel is down", () => {
  it("uses no attempts, and is sent once when the channel connects after a restart", async () => {
    const h = await startGateway();
    const hold = h.model.hold();
    const message = await h.dm("a");
    h.channel.reachable = false;
    h.channel.disconnect();
    await h.settle();
    hold.release("unsent");
    await h.settle();
    await h.restart();
    await h.advance(30_000);
    expect(h.channel.calls.filter(({ call }) => call === "send")).toEqual([]);
    h.channel.connect();
    await h.settle();
    expect([h.channel.texts(), h.verdict(message).reason]).toEqual([["unsent"], "the reply was delivered"]);
  });
});

describe("a send with an unknown outcome", () => {
  it.each([
    ["a restart", (h) => h.restart()],
    ["its own timeout", (h) => h.advance(30_400)],
  ])("is repeated after %s, and the fate says so", async (_, interrupt) => {
    const h = await startGateway();
    h.channel.intercept = (call) => call === "send" && createHold().promise;
    const message = await h.dm("a");
    h.channel.intercept = () => {};
    await interrupt(h);
    expect(h.channel.texts()).toEqual(["re: a"]);
    expect(h.verdict(message)).toMatchObject({ fate: "answered", reason: expect.stringContaining("perhaps twice") });
  });
});

describe("a connection", () => {
  const health = (h) => h.gateway.live.getSnapshot().context.channels["test/default"];

  it("that is lost comes back with growing pauses, leaving other accounts alone", async () => {
    const h = await startGateway({ channels: { test: { ...OPEN, accounts: { default: {}, alt: {} } } } });
    for (const pauseMs of [500, 1000, 2000]) {
      h.channel.disconnect();
      await h.advance(pauseMs - 1);
      expect(health(h)).toMatchObject({ state: "lost", problem: "connection reset" });
      await h.dm("still here", { accountId: "alt" });
      await h.advance(1);
      expect(health(h).state).toBe("connected");
    }
    expect(h.channel.sent).toHaveLength(3);
  });

  it("whose credentials are refused says so, and knocks only every five minutes", async () => {
    const h = await startGateway();
    h.channel.disconnect(new ChannelError("auth", "bad token"));
    await h.advance(299_999);
    expect(health(h)).toMatchObject({ state: "refused", problem: "bad token" });
    await h.advance(1);
    expect(health(h).state).toBe("connected");
  });

  it("keeps its cursor across a restart", async () => {
    const h = await startGateway();
    await h.channel.link().saveCursor("42");
    await h.restart();
    expect(h.channel.link().cursor()).toBe("42");
  });
});
