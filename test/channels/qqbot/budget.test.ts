// A person who has switched off unasked messages gets only the few answers that QQ allows to each of theirs.
import { expect, test } from "vitest";
import { qqbot } from "../../../channels/qqbot/definition.ts";
import { dictate } from "../../behaviour/replies/support.ts";
import { ANA, startQq } from "../../support/peers/qqbot.ts";
import { createTool, sending } from "../../support/tools.ts";
import { started, startGatewayOn } from "../account.ts";

/** Each is long enough to be a block. */
const paragraphs = (count) => Array.from({ length: count }, (_, index) => `${index} ${"word ".repeat(179)}end.`);
const whole = (texts) => texts.join("\n\n");
const lookingUp = (text) => ({ text, calls: [{ name: "lookup" }] });
const PICTURE = { kind: "image", mimeType: "image/png", data: btoa("pixels") };

async function setUp({ settings, media, messages } = {}) {
  const peer = await started(startQq({ takesUnasked: false }));
  const tools = [createTool("lookup", { output: { media } })];
  const config = { tools: { alsoAllow: ["message"] }, messages };
  const h = await startGatewayOn(qqbot, { ...peer.settings, ...settings }, config, { tools });

  /** The model writes with a pause after each paragraph. Returns that reply, which is still open. */
  async function stream(ask, texts) {
    const reply = dictate(h);
    peer[ask]("go");
    // In a direct chat, typing takes its answer first.
    await h.until(() => h.model.requests.length > 0 && (ask !== "dm" || peer.sent.length > 0));
    for (const [index, text] of texts.entries()) {
      await reply.write(index === 0 ? text : `\n\n${text}`);
      await h.advance(1500);
    }
    return reply;
  }

  async function outcome() {
    await h.until(() => ["answered", "failed"].includes(h.fates().at(-1)));
    expect(h.fates().at(-1)).toBe("answered");
    return {
      texts: peer.sent.filter(({ msg_type = 0 }) => msg_type === 0).map(({ content }) => content),
      files: peer.sent.flatMap(({ bytes }) => (bytes ? [String(bytes)] : [])),
    };
  }
  return { peer, h, stream, outcome };
}

test.each([
  ["dm", 8, 1],
  ["inGroup", 10, 3],
])("in a %s, a reply of %i blocks streams %i, and the rest comes in two messages", async (ask, count, early) => {
  const { peer, h, stream, outcome } = await setUp();
  const reply = await stream(ask, paragraphs(count));
  await h.until(() => peer.texts().length === early);
  await reply.finish();
  const { texts, files } = await outcome();
  expect([whole(texts), texts.length, files]).toEqual([whole(paragraphs(count)), early + 2, []]);
});

test("a guild channel has no limit, so every block streams", async () => {
  const { stream, outcome } = await setUp();
  await (await stream("inChannel", paragraphs(8))).finish();
  const { texts } = await outcome();
  expect(texts.length).toBeGreaterThanOrEqual(7);
  expect(whole(texts)).toBe(whole(paragraphs(8)));
});

test.each([
  [{}, 20],
  [{ streaming: { mode: "off" } }, 20],
  [{}, 60],
])("with %j, %i paragraphs fit no three messages, so the last is all of them as a file", async (settings, count) => {
  const { peer, stream, outcome } = await setUp({ settings });
  await (await stream("dm", paragraphs(count))).finish();
  const { texts, files } = await outcome();
  expect([texts.length, files]).toEqual([2, [whole(paragraphs(count))]]);
  expect(whole(paragraphs(count)).startsWith(whole(texts))).toBe(true);
  expect(peer.sent.at(-1).content).toContain("All of it is in this file");
});

test("paragraphs that were to be a message each are joined, with their styles", async () => {
  const { peer, h, outcome } = await setUp({ settings: { streaming: { mode: "off", chunkMode: "newline" } } });
  h.model.queue("one\n\n**two**\n\nthree\n\n*four*");
  peer.dm("go");
  await outcome();
  expect(peer.texts()).toEqual(["one\n\n**two**\n\nthree\n\n*four*"]);
});

test.each([
  ["Found it.", ["First.", "Second.\n\nThird.\n\nFourth.\n\nFound it."]],
  ["NO_REPLY", ["First.", "Second.\n\nThird.\n\nFourth."]],
])("what is said before tool calls waits for the final %j once no answer is spare", async (final, texts) => {
  const { peer, h, outcome } = await setUp();
  h.model.queue(...["First.", "Second.", "Third.", "Fourth."].map(lookingUp), final);
  peer.dm("go");
  expect(await outcome()).toEqual({ texts, files: [] });
});

test("a text that is half posted is finished before its tool call, and leaves an answer for the final", async () => {
  const { h, stream, outcome } = await setUp();
  const reply = await stream("dm", paragraphs(4));
  h.model.queue("Done.");
  await reply.finish({ calls: [{ name: "lookup" }] });
  const { texts } = await outcome();
  expect([whole(texts), texts.length]).toEqual([whole([...paragraphs(4), "Done."]), 3]);
});

test("the reply's own files keep their answers", async () => {
  const { peer, h, outcome } = await setUp({ media: [PICTURE] });
  h.model.queue(lookingUp(""), whole(paragraphs(10)));
  peer.dm("go");
  const { texts, files } = await outcome();
  expect([texts.length, files]).toEqual([1, [whole(paragraphs(10)), "pixels"]]);
});

test("what the message tool has sent counts", async () => {
  const { peer, h, outcome } = await setUp();
  h.model.queue(sending("Soon."), sending("Nearly."), whole(paragraphs(6)));
  peer.dm("go");
  expect(await outcome()).toEqual({ texts: ["Soon.", "Nearly."], files: [whole(paragraphs(6))] });
});

test("reasoning is shown only while an answer is spare", async () => {
  const { peer, h, outcome } = await setUp({ settings: { allowFrom: [ANA] } });
  h.model.queue({ ...lookingUp(""), thinking: "one" }, { thinking: "two", text: whole(paragraphs(6)) });
  peer.dm("/reasoning on go");
  const { texts } = await outcome();
  expect(whole(texts)).toBe(whole(["Thinking", "one", ...paragraphs(6)]));
});

test("an answer that the output limit cuts in two arrives whole", async () => {
  const { peer, h, outcome } = await setUp();
  const { call } = h.model;
  let cuts = 1;
  h.model.call = async (request) => ({ ...(await call(request)), ...(cuts-- > 0 && { stopReason: "length" }) });
  h.model.queue(whole(paragraphs(6)), "end. And the rest.");
  peer.dm("go");
  const { texts, files } = await outcome();
  expect([whole(texts.slice(0, -1)), texts.at(-1), files]).toEqual([whole(paragraphs(6)), "And the rest.", []]);
});

test.each([
  ["one after another", ["One.", "Two.", "Three."].map((text) => sending(text))],
  ["side by side", [{ calls: ["One.", "Two.", "Three."].flatMap((text) => sending(text).calls) }]],
])("sends of the message tool, %s, leave the last answer for the final", async (_, replies) => {
  const { peer, h, outcome } = await setUp();
  h.model.queue(...replies, "Done.");
  peer.dm("go");
  expect((await outcome()).texts).toEqual(["One.", "Two.", "Done."]);
  expect(JSON.stringify(h.model.requests.at(-1).messages.at(-1))).toContain("Say it in your final reply");
});

test("where only the message tool posts, it has every answer", async () => {
  const { peer, h, outcome } = await setUp({ messages: { visibleReplies: "message_tool" } });
  h.model.queue(...["One.", "Two.", "Three."].map((text) => sending(text)), "NO_REPLY");
  peer.dm("go");
  expect((await outcome()).texts).toEqual(["One.", "Two.", "Three."]);
});

test.each(["on", "full"])("with /verbose %s, tool calls are shown only while an answer is spare", async (level) => {
  const { peer, h, outcome } = await setUp({ settings: { allowFrom: [ANA] } });
  const calls = [{ name: "lookup" }, { name: "lookup" }, { name: "lookup" }];
  h.model.queue({ calls }, { calls }, "Done.");
  peer.dm(`/verbose ${level} go`);
  await outcome();
  expect(peer.texts()).toEqual([expect.stringContaining("lookup"), "Done."]);
});
