import { describe, expect, it } from "vitest";
import { Gateway } from "../../../src/gateway.ts";
import { startGateway } from "../../support/harness.ts";
import { createHold, failing, heard, newTexts, textOf } from "../../support/scripted-model.ts";
import { calling, createTool, sending } from "../../support/tools.ts";

describe("after a restart", () => {
  it("a finished conversation goes on with its history", async () => {
    const h = await startGateway();
    await h.dm("one");
    await h.restart();
    await h.dm("two");
    expect(h.model.requests[1].messages.map(textOf)).toEqual(["one", "re: one", "two"]);
    expect(h.logs.filter(({ level }) => level >= 40)).toEqual([]);
  });

  it("the open turn and the nine behind it reach the model in order, once", async () => {
    const h = await startGateway({ messages: { queue: { mode: "followup" } } });
    h.model.hold();
    const texts = Array.from({ length: 10 }, (_, index) => `m${index}`);
    for (const text of texts) await h.dm(text);
    await h.restart();
    await h.advance(500);
    expect(heard(h.model).slice(1)).toEqual(texts);
    expect(h.channel.texts()).toEqual(texts.map((text) => `re: ${text}`));
  });

  it("a debounce, a retry and a deadline keep their times", async () => {
    const h = await startGateway({
      messages: { inbound: { debounceMs: 1000 } },
      agents: { defaults: { timeoutSeconds: 20 } },
    });
    h.model.queue(failing("rate_limit", 5000), createHold().promise, createHold().promise);
    const message = await h.dm("a");
    for (const [waitMs, hasHappened] of [
      [1000, () => h.model.requests.length === 1],
      [5000, () => h.model.requests.length === 2],
      // Each restart gives the run back the 400 ms since its last event.
      [15_800, () => h.fate(message) === "failed"],
    ]) {
      await h.advance(400);
      await h.restart();
      await h.advance(waitMs - 401);
      expect(hasHappened()).toBe(false);
      await h.advance(1);
      expect(hasHappened()).toBe(true);
    }
  });

  it("a session that was waiting for aborted work moves on", async () => {
    const h = await startGateway({ messages: { queue: { mode: "interrupt" } } });
    h.model.hold();
    await h.dm("first");
    await h.dm("second");
    await h.restart();
    expect(h.channel.texts()).toEqual(["re: second"]);
  });

  it.each([
    ["readOnly", 2, "b is done"],
    ["idempotent", 2, "b is done"],
    ["unknown", 1, expect.stringContaining("outcome is unknown")],
  ])(
    "a %s tool that was running is called %i time(s) in all, and a recorded one once",
    async (effect, times, result) => {
      const tools = [createTool("a"), createTool("b", { effect }), createTool("c")];
      tools[1].hold();
      const h = await startGateway({}, { tools });
      h.model.queue(calling("a", "b", "c"));
      await h.dm("go");
      await h.restart();
      expect(tools.map(({ calls }) => calls.length)).toEqual([1, times, 1]);
      expect(newTexts(h.model.requests[1])).toEqual(["a is done", result, "c is done"]);
    },
  );

  it("the message tool does not put a second copy in the outbox", async () => {
    const h = await startGateway({ messages: { visibleReplies: "message_tool" } });
    h.channel.intercept = (call) => call === "send" && createHold().promise;
    h.model.queue(sending("hello"), "sent");
    const message = await h.dm("go");
    h.channel.intercept = () => {};
    await h.restart();
    expect([h.channel.texts(), h.fate(message)]).toEqual([["hello"], "answered"]);
  });

  it("an agent that has left the config still finishes what it owes", async () => {
    const h = await startGateway({ agents: { entries: { old: {} } } });
    h.model.hold();
    await h.dm("a");
    await h.restart({ config: {} });
    expect(h.channel.texts()).toEqual(["re: a"]);
  });
});

describe("a stop", () => {
  it("finishes the run under way, starts no other, and keeps the rest for the next start", async () => {
    const h = await startGateway({ messages: { queue: { mode: "followup", debounceMsByChannel: { test: 0 } } } });
    const hold = h.model.hold();
    await h.dm("a");
    const stopped = h.gateway.stop();
    await h.dm("b");
    hold.release("done");
    await stopped;
    expect([h.channel.texts(), h.clock.pending()]).toEqual([["done"], 0]);
    await h.restart();
    expect(h.channel.texts()).toEqual(["done", "re: b"]);
  });

  it("does not wait for a hung run or a hung send", async () => {
    const h = await startGateway({ session: { dmScope: "per-peer" } });
    h.channel.intercept = (call) => call === "send" && createHold().promise;
    await h.dm("unsent");
    h.model.hold();
    await h.dm("hung", { from: "2" });
    const stopped = h.gateway.stop();
    await h.advance(5000);
    await stopped;
    h.channel.intercept = () => {};
    await h.restart();
    expect([h.channel.texts("1"), h.channel.texts("2")]).toEqual([["re: unsent"], ["re: hung"]]);
  });
});

it("a second gateway on the same state directory is refused", async () => {
  const h = await startGateway();
  const second = () => new Gateway({ config: h.gateway.config, stateDir: h.stateDir, env: {}, channels: [] });
  expect(second).toThrow(`Another gateway is using ${h.stateDir}`);
});
