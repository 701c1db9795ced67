import { describe, expect, it } from "vitest";
import { ChannelError } from "../../../channels/contract.ts";
import { Pacer } from "../../../src/agent/display/pacer.ts";
import { startGateway } from "../../support/harness.ts";
import { calling, createTool } from "../../support/tools.ts";
import { createVirtualClock } from "../../support/virtual-clock.ts";
import { dictate, onChannel, onScreen } from "./support.ts";

const HOUR_MS = 3_600_000;

/** As on a real machine, timers that are set already keep their length. */
function setBack(clock, ms) {
  const { now, at } = clock;
  Object.assign(clock, { now: () => now() - ms, at: (time, callback) => at(time + ms, callback) });
}

function refuse(h, refused, retryAfterMs) {
  h.channel.intercept = (call) =>
    call === refused && Promise.reject(new ChannelError("transient", "busy", retryAfterMs));
}

describe("when the clock is set back", () => {
  it.each([
    ["its pace", undefined, 1000],
    ["a rate limit", 5000, 5000],
  ])("a preview waits no longer for %s", async (_, retryAfterMs, waitMs) => {
    const h = await startGateway(onChannel({ streaming: { mode: "partial" } }));
    const reply = dictate(h);
    await h.dm("go");
    if (retryAfterMs) refuse(h, "send", retryAfterMs);
    await reply.write("One");
    h.channel.intercept = () => {};
    setBack(h.clock, HOUR_MS);
    await reply.write(" two");
    await h.advance(waitMs);
    expect(onScreen(h.channel)).toEqual(["One two"]);
  });

  it("a progress draft appears on time", async () => {
    const h = await startGateway(onChannel({ streaming: { mode: "progress" } }), { tools: [createTool("look")] });
    const reply = dictate(h);
    await h.dm("go");
    setBack(h.clock, HOUR_MS);
    h.model.hold();
    await reply.finish(calling("look"));
    await h.advance(1500);
    expect(onScreen(h.channel)).toEqual(["Running look"]);
  });

  it("a send is tried again on time", async () => {
    const h = await startGateway();
    refuse(h, "send", 5000);
    await h.dm("one");
    setBack(h.clock, HOUR_MS);
    await h.dm("two");
    h.channel.intercept = () => {};
    await h.advance(5000);
    expect(h.channel.texts()).toEqual(["re: one", "re: two"]);
  });

  it("replies keep their order through a restart", async () => {
    const h = await startGateway();
    refuse(h, "send", 5000);
    await h.dm("one");
    setBack(h.clock, HOUR_MS);
    await h.dm("two");
    await h.restart({ meanwhile: () => (h.channel.intercept = () => {}) });
    expect(h.channel.texts()).toEqual(["re: one", "re: two"]);
  });

  it("a reply is given up a day after the restart at the latest", async () => {
    const h = await startGateway();
    refuse(h, "send", HOUR_MS);
    const message = await h.dm("one");
    await h.restart({ meanwhile: () => setBack(h.clock, 100 * HOUR_MS) });
    await h.advance(27 * HOUR_MS);
    expect(h.fate(message)).toBe("failed");
  });

  it("typing waits a second at most for its turn", async () => {
    const clock = createVirtualClock();
    const pacer = new Pacer(clock, 1);
    const done = [];
    pacer.add(() => done.push(1));
    await clock.settle();
    setBack(clock, 900);
    pacer.add(() => done.push(2));
    await clock.advance(1000);
    expect(done).toEqual([1, 2]);
  });
});
