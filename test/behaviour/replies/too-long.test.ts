import { describe, expect, it } from "vitest";
import { irc } from "../../../channels/irc/definition.ts";
import { sendTo } from "../../../src/operator/send.ts";
import { startGateway } from "../../support/harness.ts";
import { textOf } from "../../support/scripted-model.ts";
import { createTestChannel } from "../../support/test-channel.ts";
import { calling, createTool, sending } from "../../support/tools.ts";
import { dictate, onChannel, onScreen, toolResults } from "./support.ts";

const AS_FILE = "[This reply is too long for the chat. All of it is in the file that follows.]";
const CUT = "[This reply is too long for the chat, and was cut here.]";
const paragraphs = (count) => Array.from({ length: count }, (_, index) => `§${index} `.padEnd(98, "x")).join("\n\n");
const LONG = paragraphs(1000);
const BLOCKS = { streaming: { block: { enabled: true } } };

const fileIn = ({ sent }) => Buffer.from(sent.at(-1).media.data, "base64").toString();
const warnings = ({ logs }) => logs.filter(({ msg }) => msg.includes("too long")).map(({ msg }) => msg);

async function answer(replies, settings = {}, id = "telegram") {
  const channel = createTestChannel(id);
  if (id === "irc") channel.definition.measure = irc.measure;
  const h = await startGateway(onChannel(settings, {}, id), { channels: [channel], tools: [createTool("look")] });
  h.model.queue(...replies);
  const message = await h.dm("go");
  await h.advance(5000);
  return { h, message };
}

it("sends a reply of 40,000 characters as messages", async () => {
  const text = paragraphs(400).padEnd(40_000, "x");
  const { h } = await answer([text]);
  expect([h.channel.texts().join("\n\n"), warnings(h)]).toEqual([text, []]);
});

describe("a longer reply, where files can be sent,", () => {
  it.each([
    ["a final", [LONG], {}],
    ["a final after a preview", [LONG], { streaming: { mode: "partial" } }],
    ["the message tool's", [sending(LONG), "NO_REPLY"], {}],
  ])("is its opening and a file, as %s", async (_, replies, settings) => {
    const { h, message } = await answer(replies, settings);
    expect(onScreen(h.channel)).toEqual([paragraphs(40), AS_FILE, "document"]);
    expect([fileIn(h.channel), h.fate(message)]).toEqual([LONG, "answered"]);
    expect(warnings(h)).toEqual(["a reply was too long for its chat, and goes as a file"]);
  });

  it("is a file too if it is short but would be hundreds of messages", async () => {
    const text = "a\n\n".repeat(300).trim();
    const { h } = await answer([text], { streaming: { chunkMode: "newline" } });
    expect([onScreen(h.channel), fileIn(h.channel)]).toEqual([["a", AS_FILE, "document"], text]);
  });

  it.each([
    ["ends the run", [LONG]],
    ["goes on to a tool", [{ text: LONG, ...calling("look") }, "NO_REPLY"]],
  ])("stops its blocks at the limit, if it %s", async (_, replies) => {
    const { h } = await answer(replies, BLOCKS);
    const shown = onScreen(h.channel);
    expect([shown.slice(0, -2).join("\n\n"), ...shown.slice(-2)]).toEqual([paragraphs(400), AS_FILE, "document"]);
    expect(fileIn(h.channel)).toBe(LONG);
  });

  it("shows its opening in a preview while it is written", async () => {
    const h = await startGateway(onChannel({ streaming: { mode: "partial" } }));
    const reply = dictate(h);
    await h.dm("go");
    await reply.write(LONG);
    expect(onScreen(h.channel)).toEqual([paragraphs(40)]);
  });
});

describe("a longer reply, where they cannot,", () => {
  it("is cut, which the reader, the operator and the model are told, and the transcript has it all", async () => {
    const { h, message } = await answer([LONG], {}, "test");
    expect(h.channel.texts().join("\n\n")).toBe(`${paragraphs(400)}\n\n${CUT}`);
    expect(h.verdict(message)).toMatchObject({
      fate: "answered",
      reason: "the reply was delivered up to where it was cut for its length",
    });
    expect(warnings(h)).toEqual(["a reply was too long for its chat, and was cut"]);
    expect(textOf(h.transcript()[1])).toBe(LONG);
    await h.dm("and?");
    expect(h.model.requests.at(-1).messages.map(textOf).join()).toContain("too long for the chat and was cut");
  });

  it("is cut in the message tool too, whose call keeps its result", async () => {
    const { h } = await answer([sending(LONG), "NO_REPLY"], {}, "test");
    const { messages } = h.model.requests.at(-1);
    expect([h.channel.texts().at(-1), toolResults(h.model)]).toEqual([CUT, [{ text: "Sent.", isError: false }]]);
    expect(messages.map(({ role }) => role)).toEqual(["user", "assistant", "toolResult", "user"]);
    expect(textOf(messages.at(-1))).toContain("was cut");
  });

  it.each([
    ["a final", {}],
    ["blocks", BLOCKS],
  ])("ends after 200 messages, as %s", async (_, settings) => {
    const { h } = await answer(["line\n".repeat(1000)], settings, "irc");
    expect(h.channel.texts()).toEqual([...Array(200).fill("line"), CUT]);
  });
});

it.each(
  [
    ["telegram", LONG, "file"],
    ["telegram", "x".repeat(5_000_000), "cut"],
    ["test", LONG, "cut"],
  ].map(([channel, text, overflow]) => ({ channel, text, overflow })),
)("tells an operator who sends too much to $channel: $overflow", async ({ channel, text, overflow }) => {
  const h = await startGateway(onChannel({}, {}, channel));
  const result = await sendTo(h.gateway.operator, "main", { channel, accountId: "default", to: "1" }, text);
  expect(result).toMatchObject({ status: "sent", overflow });
});
