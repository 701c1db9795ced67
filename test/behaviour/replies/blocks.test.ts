import { describe, expect, it } from "vitest";
import { ModelError } from "../../../src/agent/models/model.ts";
import { startGateway } from "../../support/harness.ts";
import { calling, createTool, sending } from "../../support/tools.ts";
import { AUDIO, BY_TOOL, dictate, onChannel, onScreen } from "./support.ts";

const [ONE, TWO, THREE] = ["The first paragraph.", "The second paragraph.", "The third paragraph."];
const BLOCKS = [ONE, TWO, THREE];
const ALL = BLOCKS.join("\n\n");
/** One paragraph makes a block, and two do not fit into one. */
const SMALL = {
  blockStreamingDefault: "on",
  blockStreamingChunk: { minChars: 10, maxChars: 30 },
  blockStreamingCoalesce: { maxChars: 30 },
};
const inBlocks = (defaults = {}, settings = {}) => onChannel(settings, { ...SMALL, ...defaults });

async function startWriting(config, options) {
  const h = await startGateway(config, options);
  const reply = dictate(h);
  return { h, reply, message: await h.dm("go") };
}

describe("block streaming", () => {
  it("posts blocks as they are written, and only the rest at the end", async () => {
    const { h, reply, message } = await startWriting(inBlocks());
    await reply.write(ALL);
    await h.advance(1000);
    expect([h.channel.texts(), h.fate(message)]).toEqual([[ONE, TWO], "running"]);
    await reply.finish();
    expect([h.channel.texts(), h.fate(message)]).toEqual([[ONE, TWO, THREE], "answered"]);
  });

  it.each([
    ["unset", onChannel({}, { ...SMALL, blockStreamingDefault: undefined }), [ALL]],
    ["on by channel", inBlocks({ blockStreamingDefault: "off" }, { streaming: { block: { enabled: true } } }), BLOCKS],
    ["off by channel", inBlocks({}, { streaming: { block: { enabled: false } } }), [ALL]],
    ["on beside a preview", inBlocks({}, { streaming: { mode: "partial", block: { enabled: true } } }), BLOCKS],
    ["unset on QQ", onChannel({}, { ...SMALL, blockStreamingDefault: undefined }, "qqbot"), BLOCKS],
    ["off on QQ", onChannel({ streaming: { mode: "off" } }, SMALL, "qqbot"), [ALL]],
    ["on under message_tool", { ...inBlocks(), ...BY_TOOL }, []],
  ])("that is %s is obeyed", async (_, config, texts) => {
    const { h, reply } = await startWriting(config);
    await reply.write(ALL);
    await h.advance(1000);
    await reply.finish();
    expect(h.channel.texts()).toEqual(texts);
  });

  it("flushes a text block when it ends, however short", async () => {
    const { h, reply } = await startWriting(inBlocks({ blockStreamingCoalesce: { minChars: 1 } }));
    await reply.write("Hi.");
    await reply.endText();
    await h.advance(1000);
    expect(h.channel.texts()).toEqual(["Hi."]);
  });

  it("cuts between words where the channel's limit is below the block minimum", async () => {
    const h = await startGateway(onChannel({ textChunkLimit: 12 }, { blockStreamingDefault: "on" }));
    h.model.queue("one two\n\nthree four five");
    await h.dm("go");
    expect(h.channel.texts()).toEqual(["one two", "three four", "five"]);
  });

  it("holds everything until the message ends under message_end", async () => {
    const { h, reply } = await startWriting(inBlocks({ blockStreamingBreak: "message_end" }));
    await reply.write(ALL);
    await reply.endText();
    await h.advance(5000);
    expect(h.channel.texts()).toEqual([]);
    await reply.finish();
    expect(h.channel.texts()).toEqual(BLOCKS);
  });

  it("merges blocks until the model has been quiet for idleMs", async () => {
    const coalesce = { maxChars: 500, idleMs: 300 };
    const { h, reply } = await startWriting(inBlocks({}, { streaming: { block: { coalesce } } }));
    await reply.write(`${ONE}\n\nThe`);
    await h.advance(299);
    await reply.write(" second paragraph.\n\nThe");
    await h.advance(299);
    expect(h.channel.texts()).toEqual([]);
    await h.advance(1);
    expect(h.channel.texts()).toEqual([`${ONE}\n\n${TWO}`]);
  });

  it("posts a note before its tool runs, and the tool's file once at the end", async () => {
    const speak = createTool("speak", { output: { media: [AUDIO] } });
    const h = await startGateway(inBlocks(), { tools: [speak] });
    const hold = speak.hold();
    h.model.queue({ text: "One moment.", ...calling("speak") }, "Listen.");
    await h.dm("go");
    expect(onScreen(h.channel)).toEqual(["One moment."]);
    hold.release();
    await h.settle();
    expect(onScreen(h.channel)).toEqual(["One moment.", "Listen.", "audio"]);
  });

  it("does not repeat what the message tool has sent", async () => {
    const h = await startGateway(inBlocks());
    h.model.queue(sending(ALL), ALL);
    await h.dm("go");
    expect(h.channel.texts()).toEqual([ALL]);
  });

  it("starts over when the model's request is retried", async () => {
    const { h, reply } = await startWriting(inBlocks());
    h.model.queue(ALL);
    await reply.write(ALL);
    await reply.fail(new ModelError("transient", "the stream broke"));
    await h.advance(2000);
    expect(h.channel.texts()).toEqual([ONE, ONE, TWO, THREE]);
  });

  it("puts reasoning ahead of the first block", async () => {
    const h = await startGateway(inBlocks({ reasoningDefault: "on" }));
    h.model.queue({ thinking: "Hmm.", text: ALL });
    await h.dm("go");
    expect(h.channel.texts()).toEqual(["Thinking\n\nHmm.", ONE, TWO, THREE]);
  });
});

describe("a human delay", () => {
  it.each([
    [{ mode: "off" }, [0, 0, 0]],
    [{ mode: "natural" }, [0, 1650, 3300]],
    [{ mode: "custom", minMs: 100, maxMs: 300 }, [0, 200, 400]],
  ])("of %j sends blocks at %j", async (humanDelay, expected) => {
    const h = await startGateway(inBlocks({ humanDelay }));
    const [start, times] = [h.clock.now(), []];
    h.channel.intercept = (call) => call === "send" && times.push(h.clock.now() - start);
    h.model.queue(ALL);
    await h.dm("go");
    await h.advance(5000);
    expect(times).toEqual(expected);
  });

  it("does not hold up the chunks of a final", async () => {
    const h = await startGateway(onChannel({ textChunkLimit: 30 }, { humanDelay: { mode: "natural" } }));
    h.model.queue(ALL);
    await h.dm("go");
    expect(h.channel.texts()).toEqual(BLOCKS);
  });

  it("ends with /stop, and the waiting block is never sent", async () => {
    const { h, reply } = await startWriting(inBlocks({ humanDelay: { mode: "natural" } }));
    await reply.write(`${ALL}\n\n${ONE}`);
    await h.dm("/stop");
    expect(h.channel.texts()).toEqual([ONE, expect.stringMatching(/stop/i)]);
    await h.advance(10_000);
    expect(h.channel.sent).toHaveLength(2);
  });
});
