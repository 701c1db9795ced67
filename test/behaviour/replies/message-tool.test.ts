import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { ChannelError } from "../../../channels/contract.ts";
import { workspaceDir } from "../../../src/config/paths.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { failing } from "../../support/scripted-model.ts";
import { calling, createTool, sending } from "../../support/tools.ts";
import { AUDIO, BY_TOOL, onScreen, toolResults } from "./support.ts";

const TWO_CHANNELS = { channels: { test: { ...OPEN, accounts: { default: {}, alt: {} } }, slack: OPEN } };
const SENT = { text: "Sent.", isError: false };
const refused = (pattern) => ({ text: expect.stringMatching(pattern), isError: true });

/** Has the model make one call of the message tool, and then write `final`. */
async function send(h, call, final = "NO_REPLY", fields = {}) {
  h.model.queue(call, final);
  const message = await h.dm("go", fields);
  await expect.poll(() => h.state()).toBe("idle");
  await h.settle();
  return message;
}

function rejectSends(h, when) {
  h.channel.intercept = (call, request) => {
    if (call === "send" && when(request)) throw new ChannelError("permanent", "not allowed here");
  };
}

describe("the message tool", () => {
  it.each([
    [{}, "test", { accountId: "default", to: "1", threadId: "t" }, "answered"],
    [{ target: "test:1", threadId: "t" }, "test", { to: "1", threadId: "t" }, "answered"],
    [{ target: null, channel: "", replyTo: 7 }, "test", { to: "1", threadId: "t", replyTo: "7" }, "answered"],
    [{ threadId: "u" }, "test", { to: "1", threadId: "u" }, "silent"],
    [{ target: "2" }, "test", { accountId: "default", to: "2", threadId: undefined }, "silent"],
    [{ target: "2", accountId: "alt" }, "test", { accountId: "alt", to: "2" }, "silent"],
    [{ target: "C9", channel: "slack" }, "slack", { to: "C9" }, "silent"],
    [{ target: "slack:C9", channel: "last" }, "slack", { to: "C9" }, "silent"],
  ])("with %j sends on %s to %j, and the turn is %s", async (args, channel, where, fate) => {
    const h = await startGateway(TWO_CHANNELS);
    await send(h, sending("hi", args), "NO_REPLY", { threadId: "t" });
    expect(h.channels[channel].sent).toMatchObject([{ text: "hi", ...where }]);
    expect([toolResults(h.model), h.fates()]).toEqual([[SENT], [fate]]);
  });

  it.each([
    [{ target: "slack:C9", channel: "test" }, /is on slack, not test/],
    [{ target: "2", channel: "fax" }, /no adapter for the channel "fax"/],
    [{ target: "2", accountId: "third" }, /no account "third"/],
    [{ channel: "slack" }, /Give a target/],
    [{ action: "delete" }, /Invalid arguments/],
    [{ message: " " }, /give a message or media/],
    [{ message: "NO_REPLY" }, /nothing in it/],
  ])("refuses %j and tells the model why", async (args, reason) => {
    const h = await startGateway(TWO_CHANNELS);
    await send(h, sending("hi", args));
    expect([h.channel.sent, h.channels.slack.sent, toolResults(h.model)]).toEqual([[], [], [refused(reason)]]);
  });

  it.each([
    ["its source", "test", {}],
    ["its target", "slack", { target: "slack:C9" }],
  ])("fails where the send policy denies %s", async (_, channel, args) => {
    const sendPolicy = { rules: [{ action: "deny", match: { channel } }] };
    const h = await startGateway({ ...TWO_CHANNELS, session: { sendPolicy } });
    await send(h, sending("hi", args));
    expect([h.channels[channel].sent, toolResults(h.model)]).toEqual([[], [refused(/send policy/)]]);
  });

  it("sends no think span or reply tag", async () => {
    const h = await startGateway(BY_TOOL);
    await send(h, sending("<think>plan</think>[[reply_to:42]] **hi**"));
    expect(h.channel.sent).toMatchObject([{ text: "hi", replyTo: "42", content: { spans: [{ type: "bold" }] } }]);
  });

  it.each([
    ["the same final is not posted again", {}, "hi", ["hi"]],
    ["another final follows", {}, "bye", ["hi", "bye"]],
    ["the same final is posted if the send went elsewhere", { target: "2" }, "hi", ["hi"]],
  ])("has sent, and %s", async (_, args, final, texts) => {
    const h = await startGateway();
    await send(h, sending("hi", args), final);
    expect(h.channel.texts("1")).toEqual(texts);
  });

  it("reports the platform's refusal, and the same final is then posted", async () => {
    const h = await startGateway();
    rejectSends(h, () => h.model.requests.length === 1);
    const message = await send(h, sending("hi"), "hi");
    expect(toolResults(h.model)).toEqual([refused(/^Not sent: not allowed here/)]);
    expect([h.channel.texts(), h.fate(message)]).toEqual([["hi"], "answered"]);
  });

  it("says so if only a part arrived, lest the model repeat all of it", async () => {
    const h = await startGateway({ channels: { test: { ...OPEN, textChunkLimit: 5 } } });
    rejectSends(h, ({ content }) => content.text === "two");
    await send(h, sending("one two three"));
    expect(toolResults(h.model)).toEqual([refused(/^Part 2 of 3 was not sent: not allowed here/)]);
  });

  it.each([
    ["ends", "NO_REPLY", ["hi"]],
    ["fails", failing("billing"), ["hi", expect.stringContaining("out of credit")]],
  ])("queues for a channel that is down, and that arrives though the run %s first", async (_, final, texts) => {
    const h = await startGateway(BY_TOOL);
    const hold = h.model.hold();
    await h.dm("go");
    h.model.queue(final);
    h.channel.reachable = false;
    h.channel.disconnect();
    await h.settle();
    hold.release(sending("hi"));
    await h.advance(1000);
    expect(toolResults(h.model)).toEqual([{ text: expect.stringMatching(/^Queued/), isError: false }]);
    h.channel.connect();
    await h.settle();
    expect(h.channel.texts()).toEqual(texts);
  });
});

describe("a file", () => {
  async function startWithFiles() {
    const h = await startGateway(BY_TOOL);
    const workspace = workspaceDir(h.gateway.config, h.stateDir, "main");
    mkdirSync(workspace, { recursive: true });
    writeFileSync(join(workspace, "chart.png"), "pixels");
    writeFileSync(join(workspace, "..", "outside.txt"), "private");
    return h;
  }

  it("in the workspace follows the text", async () => {
    const h = await startWithFiles();
    await send(h, sending("The chart", { media: "chart.png" }));
    expect(h.channel.sent).toMatchObject([
      { text: "The chart" },
      { media: { kind: "image", fileName: "chart.png", data: btoa("pixels") } },
    ]);
  });

  it.each([
    ["../outside.txt", /no such file in the agent's workspace/],
    ["missing.png", /no such file in the agent's workspace/],
    ["tool:call_9_9/1", /No tool result/],
  ])("called %s is refused, and its text with it", async (media, reason) => {
    const h = await startWithFiles();
    await send(h, sending("Look", { media }));
    expect([h.channel.sent, toolResults(h.model)]).toEqual([[], [refused(reason)]]);
  });
});

describe("a tool's file", () => {
  const startSpeaking = (config) =>
    startGateway(config, { tools: [createTool("speak", { output: { media: [AUDIO] } })] });
  const sendingTheFile = (h, args) => () =>
    sending("", { media: /tool:\S+\d/.exec(toolResults(h.model)[0].text)[0], ...args });

  it("follows the final, once", async () => {
    const h = await startSpeaking();
    h.model.queue(calling("speak"), "Listen.");
    await h.dm("go");
    await h.dm("thanks");
    expect(onScreen(h.channel)).toEqual(["Listen.", "audio", "re: thanks"]);
  });

  it.each([{}, BY_TOOL])("is sent by the reference in its result, and not again (%j)", async (config) => {
    const h = await startSpeaking(config);
    h.model.queue(calling("speak"), sendingTheFile(h), "NO_REPLY");
    await h.dm("go");
    expect(h.channel.sent).toMatchObject([{ media: AUDIO }]);
  });

  it("still follows the final if the model's attempt to send it failed", async () => {
    const h = await startSpeaking();
    h.model.queue(calling("speak"), sendingTheFile(h, { channel: "fax" }), "Listen.");
    await h.dm("go");
    expect(onScreen(h.channel)).toEqual(["Listen.", "audio"]);
  });

  it("is not lost to a later call with the same ID", async () => {
    const h = await startSpeaking();
    const call = h.model.call;
    h.model.call = async (request) => {
      const reply = await call(request);
      return { ...reply, content: reply.content.map((part) => ({ ...part, id: "call_0" })) };
    };
    h.model.queue(calling("speak"), calling("speak"), "Listen.");
    await h.dm("go");
    expect(onScreen(h.channel)).toEqual(["Listen.", "audio", "audio"]);
  });
});
