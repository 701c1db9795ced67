import { describe, expect, it, vi } from "vitest";
import { ChannelError } from "../../../channels/contract.ts";
import { RunDisplay } from "../../../src/agent/display/run-display.ts";
import { Runs } from "../../../src/agent/runs.ts";
import { retryFailure } from "../../../src/operator/retry.ts";
import { startGateway } from "../../support/harness.ts";
import { calling, createTool } from "../../support/tools.ts";
import { callsTo, dictate, onChannel, onScreen } from "./support.ts";

const PARTIAL = onChannel({ streaming: { mode: "partial" } });
const never = () => new Promise(() => {});
const left = (h) => [onScreen(h.channel), h.store().outbox.drafts()];

async function previewing(config = PARTIAL) {
  const h = await startGateway(config);
  const reply = dictate(h);
  const message = await h.dm("go");
  await reply.write("Half");
  return { h, reply, message };
}

function refuse(h, calls, error) {
  h.channel.intercept = (call) => calls.includes(call) && Promise.reject(error);
}

async function restart(h) {
  await h.restart({ meanwhile: () => (h.channel.intercept = () => {}) });
  await h.advance(5000);
}

describe("after a crash", () => {
  it("a preview and a reasoning draft are deleted", async () => {
    const { h, reply } = await previewing(
      onChannel({ streaming: { mode: "partial" } }, { reasoningDefault: "stream" }),
    );
    await reply.think("Hmm");
    expect(onScreen(h.channel)).toEqual(["Half", "Thinking: Hmm"]);
    await restart(h);
    expect(left(h)).toEqual([["re: go"], []]);
  });

  it("a preview that the final was being edited into is finished", async () => {
    const { h, reply } = await previewing();
    await reply.write(" a loaf");
    h.channel.intercept = never;
    await reply.finish();
    await restart(h);
    expect([h.channel.sent.length, ...left(h)]).toEqual([1, ["Half a loaf"], []]);
  });

  it("a preview that has become the final stays", async () => {
    const { h, reply } = await previewing();
    await reply.finish();
    await restart(h);
    expect(left(h)).toEqual([["Half"], []]);
  });

  it("a progress draft that was being deleted is deleted", async () => {
    const h = await startGateway(onChannel({ streaming: { mode: "progress" } }), { tools: [createTool("look")] });
    const reply = dictate(h);
    h.model.queue(calling("look"));
    await h.dm("go");
    await reply.write("Done");
    await h.advance(1500);
    h.channel.intercept = (call) => call === "delete" && never();
    await reply.finish();
    expect(onScreen(h.channel)).toEqual(["Running look", "Done"]);
    await restart(h);
    expect(left(h)).toEqual([["Done"], []]);
  });

  it("a preview waits for its channel", async () => {
    const { h } = await previewing();
    h.channel.reachable = false;
    await restart(h);
    await h.advance(3_600_000);
    expect(callsTo(h.channel, "delete")).toEqual([]);
    h.channel.connect();
    await h.advance(120_000);
    expect(left(h)).toEqual([["re: go"], []]);
  });
});

it("a graceful stop deletes the preview before it ends", async () => {
  const { h } = await previewing();
  await Promise.all([h.gateway.stop(), h.advance(3000)]);
  expect(onScreen(h.channel)).toEqual([]);
});

it("a display that is closed midway leaves no draft, and shows no new one", async () => {
  const begin = vi.spyOn(Runs.prototype, "begin");
  const h = await startGateway(onChannel({ streaming: { mode: "partial" } }, { reasoningDefault: "stream" }));
  const text = vi.spyOn(RunDisplay.prototype, "text");
  const first = dictate(h);
  await h.dm("go");
  await first.write("Half");
  const [runs, [key, work]] = [begin.mock.contexts[0], begin.mock.calls[0]];

  runs.end(key);
  text.mock.contexts[0].thinking("Too late");
  await h.advance(5000);
  expect(left(h)).toEqual([[], []]);

  const second = dictate(h);
  runs.begin(key, work);
  await h.settle();
  await second.write("Whole");
  await second.finish();
  expect([h.channel.sent.length, ...left(h)]).toEqual([2, ["Whole"], []]);
  vi.restoreAllMocks();
});

describe("a preview whose final", () => {
  it("is given up is deleted", async () => {
    const { h, reply, message } = await previewing();
    refuse(h, ["edit", "send"], new ChannelError("permanent", "no"));
    await reply.finish();
    expect([h.fate(message), ...left(h)]).toEqual(["failed", [], []]);
  });

  it("is given up and sent again does not take the final with it", async () => {
    const { h, reply, message } = await previewing();
    h.channel.intercept = (call) =>
      Promise.reject(new ChannelError(call === "delete" ? "transient" : "permanent", "no"));
    await reply.write(" a loaf");
    await reply.finish();
    h.channel.intercept = () => {};
    await retryFailure(h.gateway.operator, `main/${h.stored(message).id}`);
    await h.advance(5000);
    expect([h.fate(message), ...left(h)]).toEqual(["answered", ["Half a loaf"], []]);
  });

  it("is withdrawn is deleted", async () => {
    const { h, reply, message } = await previewing();
    refuse(h, ["edit"], new ChannelError("transient", "slow down", 60_000));
    await reply.finish();
    await h.dm("/stop");
    expect([h.fate(message), ...left(h)]).toEqual(["stopped", ["Stopped."], []]);
  });
});

describe("a deletion", () => {
  it("waits out a rate limit, and holds up no reply", async () => {
    const { h } = await previewing();
    refuse(h, ["delete"], new ChannelError("transient", "slow down", 3000));
    await h.dm("/stop");
    h.channel.intercept = () => {};
    await h.advance(2999);
    expect(onScreen(h.channel)).toEqual(["Half", "Stopped."]);
    await h.advance(1);
    expect(left(h)).toEqual([["Stopped."], []]);
  });

  it.each([
    ["permanent", 1],
    ["transient", 10],
  ])("that meets a %s failure is given up with a warning", async (failure, attempts) => {
    const { h } = await previewing();
    refuse(h, ["delete"], new ChannelError(failure, "no rights"));
    await h.dm("/stop");
    await h.advance(3_600_000);
    expect([callsTo(h.channel, "delete").length, h.store().outbox.drafts()]).toEqual([attempts, []]);
    expect(h.logs.map(({ msg }) => msg)).toContain("could not delete a preview: no rights");
  });
});

it("a turn that shows no draft makes no decision about one", async () => {
  const h = await startGateway(onChannel({ streaming: { mode: "progress" } }));
  const submit = vi.spyOn(h.gateway.host.writer, "submit");
  await h.dm("go");
  await h.advance(5000);
  expect(submit.mock.calls.map(([, { name }]) => name)).toEqual(["grant", "addUsage", "sendSignal", "recordSent"]);
});
