import { describe, expect, it } from "vitest";
import { ANA, BOT, GENERAL, RAJ } from "../../support/peers/slack.ts";
import { typeErrors } from "../../support/published-types.ts";
import { signal, start } from "./harness.ts";

const words = (text) => ({ type: "text", text });
const section = (...elements) => ({ type: "rich_text_section", elements });
const rich = (...elements) => ({ type: "rich_text", elements });
const plainText = (text) => ({ type: "plain_text", text });
const mrkdwn = (text) => ({ type: "mrkdwn", text });

const TABLE = {
  type: "table",
  rows: [
    [
      { type: "raw_text", text: "Who" },
      { type: "raw_text", text: "a|b\n<c>" },
    ],
    [rich(section({ type: "user", user_id: RAJ })), { type: "raw_number", value: 12, text: "12" }],
  ],
};
const ROWS = "| Who | a\\|b <c> |\n| @Raj | 12 |";
const APP = { bot_id: "B0CI" };
const POLL = [
  { type: "header", text: plainText("Tea &amp; cake?") },
  { type: "divider" },
  { type: "section", text: mrkdwn("*Friday*"), fields: [mrkdwn("2 votes")] },
  { type: "actions", elements: [{ type: "button", text: plainText("Yes") }] },
];
const RICH = rich(
  section(words("see "), { type: "link", url: "https://a.example", text: "this" }, { type: "emoji", name: "wave" }),
  { type: "rich_text_list", style: "ordered", elements: [section(words("one")), section(words(`<@${BOT}>`))] },
  { type: "rich_text_quote", elements: [words("said")] },
);
const CARD = { title: "Build 7", text: "failed", fields: [{ title: "Branch", value: "main" }], fallback: "Build" };

const MESSAGES = [
  [
    "a pasted table",
    "sum?",
    { attachments: [{ fallback: "[no preview available]", blocks: [TABLE] }] },
    `sum?\n${ROWS}`,
  ],
  ["a table beside rich text", "*sum?*", { blocks: [rich(section(words("sum?"))), TABLE] }, `*sum?*\n${ROWS}`],
  ["rich text alone", "", { blocks: [RICH] }, `see [this](https://a.example):wave:\n1. one\n2. <@${BOT}>\n> said`],
  ["an app's poll", "New poll", { ...APP, blocks: POLL }, "New poll\nTea & cake?\n*Friday*\n2 votes\n[Button: Yes]"],
  ["an app's blocks that hold its text", "Friday", { ...APP, blocks: [POLL[2]] }, "*Friday*\n2 votes"],
  ["an app's text that its blocks repeat", "*hi*", { ...APP, blocks: [rich(section(words("hi")))] }, "*hi*"],
  ["a GIF", "", { blocks: [{ type: "image", alt_text: "cat", image_url: "https://a.example/1.gif" }] }, "[Image: cat]"],
  ["a block without words", "", { blocks: [{ type: "call" }] }, "[Slack block: call]"],
  ["a card", "", { ...APP, attachments: [CARD] }, "Build 7\nfailed\nBranch: main"],
  ["an app's preview of a link", "look", { attachments: [{ is_app_unfurl: true, blocks: POLL }] }, "look"],
];

describe("what a Slack message shows", () => {
  it.each(MESSAGES)("is read from %s", async (_, text, fields, Body) => {
    const { hear } = await start();
    expect(await hear(GENERAL, ANA, text, fields)).toMatchObject({
      Body,
      BodyForCommands: text,
      mentions: { bot: false },
    });
  });

  it("is staged here as Slack's types have it", async () => {
    const type = 'Pick<import("@slack/types").GenericMessageEvent, "blocks" | "attachments" | "bot_id">';
    expect(await typeErrors(MESSAGES.map(([, , value]) => ({ type, value })))).toEqual([]);
  });

  it("can mention the bot in a block", async () => {
    const { hear } = await start();
    const blocks = [{ type: "section", text: mrkdwn(`<@${BOT}> look`) }];
    expect(await hear(GENERAL, RAJ, "", { ...APP, blocks })).toMatchObject({
      Body: "@Mo look",
      mentions: { bot: true },
    });
  });

  it("survives blocks of the wrong shape", async () => {
    const { hear } = await start();
    const blocks = [{ type: "table", rows: [null, [7, { type: "mrkdwn", text: {} }]] }];
    expect((await hear(GENERAL, ANA, "hi", { blocks })).Body).toMatch(/^hi\n.*\| 7 \|/s);
  });

  it("is refused with a reason if it is nothing", async () => {
    const { hear } = await start();
    expect((await hear(GENERAL, ANA, "")).refusal).toBe("it has no text or file that can be read");
  });
});

describe("a Slack file", () => {
  it.each([
    ["audio_message.mp4", "video/mp4", { subtype: "slack_audio" }, ["audio", "audio/mp4", "audio_message.mp4"]],
    ["clip.webm", "audio/webm;codecs=opus", { subtype: "slack_audio" }, ["audio", "audio/webm", "clip.webm"]],
    ["clip_audio.mp4", "audio/webm", { name: "clip.webm" }, ["audio", "audio/mp4", "clip.m4a"]],
    ["film.mp4", "video/mp4", { subtype: "slack_video" }, ["video", "video/mp4", "film.mp4"]],
  ])("at %s of type %s with %j is %j", async (name, type, fields, [kind, mimeType, fileName]) => {
    const { api, hear } = await start();
    const files = [{ ...api.file(name, type, "sound"), ...fields }];
    expect((await hear(GENERAL, ANA, "", { files })).attachments).toMatchObject([{ kind, mimeType, fileName }]);
  });

  it.each([
    [{ mode: "tombstone" }, "[File: deleted]"],
    [{ mode: "hidden_by_limit" }, "[File: Slack does not give it out]"],
    [
      { mode: "external", name: "Plan", url_private: "https://a.example/1" },
      "[Linked file: Plan; https://a.example/1]",
    ],
  ])("%j is described", async (file, Body) => {
    const { hear } = await start();
    const message = await hear(GENERAL, ANA, "", { files: [file] });
    expect([message.Body, message.attachments]).toEqual([Body, undefined]);
  });

  it.each([
    ["at once", undefined, { kind: "image", fileName: "a.png" }],
    ["when it is downloaded, if Slack was busy", { status: 503 }, { kind: "document" }],
  ])("from Slack Connect is looked up %s", async (_, fault, known) => {
    const { api, adapter, hear } = await start();
    if (fault) api.fail("files.info", fault);
    const files = [{ id: api.file("a.png", "image/png", "pixels").id, file_access: "check_file_info" }];
    const { attachments } = await hear(GENERAL, ANA, "", { subtype: "file_share", files });
    expect([attachments, String(await adapter.download(attachments[0], signal))]).toMatchObject([[known], "pixels"]);
  });

  it.each(["is_share", "is_msg_unfurl"])(
    "in a message with %s comes with the quote, as its table does",
    async (flag) => {
      const { api, hear } = await start();
      const files = [api.file("a.png", "image/png", "pixels")];
      const shared = { [flag]: true, text: "look", files, message_blocks: [{ message: { blocks: [TABLE] } }] };
      expect(await hear(GENERAL, ANA, "what is this?", { attachments: [shared] })).toMatchObject({
        Body: "what is this?",
        ReplyToBody: `look\n${ROWS}`,
        ReplyToAttachments: [{ kind: "image", fileName: "a.png" }],
      });
    },
  );

  it("comes from each of several shared messages", async () => {
    const { api, hear } = await start();
    const share = (name) => ({
      is_share: true,
      author_name: name,
      text: "hi",
      files: [api.file(name, "image/png", "")],
    });
    expect(await hear(GENERAL, ANA, "", { attachments: [share("Raj"), share("Li")] })).toMatchObject({
      ReplyToBody: "[Shared message: Raj; hi]\n[Shared message: Li; hi]",
      ReplyToAttachments: [{ fileName: "Raj" }, { fileName: "Li" }],
    });
  });

  it("comes with a thread's first message, and is only named in a reply", async () => {
    const { api, hear } = await start();
    const { ts } = api.record(GENERAL, RAJ, "", { files: [api.file("a.png", "image/png", "pixels")] });
    api.record(GENERAL, RAJ, "", { thread_ts: ts, files: [api.file("b.png", "image/png", "pixels")] });
    const { recent } = await hear(GENERAL, ANA, `<@${BOT}> what is this?`, { thread_ts: ts });
    expect(recent.map(({ text, attachments }) => [text, attachments])).toMatchObject([
      ["", [{ kind: "image", fileName: "a.png" }]],
      ["[File: b.png]", undefined],
    ]);
  });
});
