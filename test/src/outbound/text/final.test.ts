import { describe, expect, test } from "vitest";
import { cleanFinal } from "../../../../src/outbound/text/final.ts";

describe("NO_REPLY", () => {
  test.each([
    "NO_REPLY",
    " no_reply. ",
    '"NO_REPLY"',
    '{"action":"NO_REPLY"}',
    '```json\n{ "action": "NO_REPLY" }\n```',
    "**No_Reply**",
    "`NO_REPLY`",
    "NO_REPLY\nNO_REPLY, NO_REPLYNO_REPLY",
    "「NO_REPLY」。",
    "<think>nothing to add</think>\nNO_REPLY",
    "[[reply_to_current]] NO_REPLY",
  ])("%j is silence", (text) => expect(cleanFinal(text)).toMatchObject({ text: "", silent: true }));

  test.each([
    ["Saved. NO_REPLY", "Saved."],
    ["Saved.NO_REPLY", "Saved."],
    ['Saved!\n\n"NO_REPLY". no_reply', "Saved!"],
    ["**Saved.** **NO_REPLY**", "**Saved.**"],
    ["👍 NO_REPLY", "👍"],
    ["完成NO_REPLY", "完成"],
    ["```\nx\n```\nNO_REPLY", "```\nx\n```"],
  ])("is stripped from the end of %j", (text, left) => expect(cleanFinal(text)).toEqual({ text: left, silent: false }));

  test.each([
    "What NO_REPLY means",
    "NO_REPLY is a token",
    "No",
    "NO_REPL",
    "...",
    "Set SEND_NO_REPLY",
    "See https://example.com/no_reply",
    "Write to no_reply@example.com",
    "The token is `NO_REPLY`.",
    'It returns {"status": "NO_REPLY"}',
    "```\nreturn NO_REPLY;\n```",
  ])("leaves %j alone", (text) => expect(cleanFinal(text)).toEqual({ text, silent: false }));

  test("an empty final is not the token", () => expect(cleanFinal(" \n")).toEqual({ text: "", silent: false }));
});

describe("think spans", () => {
  test.each([
    ["<think>a\nb</think>\n\nAnswer", "Answer"],
    ["One <THINKING>a</THINKING> two <think>b</think>three", "One two three"],
    ["Answer\n<think>never closed", "Answer"],
    ["stray</think> closer", "stray closer"],
    ["<think>```\nunclosed fence</think>Answer <think>b</think>", "Answer"],
    ["it`s <think>secret</think>fine", "it`s fine"],
    ["`code` <think>secret</think>`more`", "`code` `more`"],
    ["```\ncode\n```\n<think>secret</think>", "```\ncode\n```"],
    ["> ```\n> code\n<think>secret</think>", "> ```\n> code"],
  ])("are removed from %j", (text, left) => expect(cleanFinal(text).text).toBe(left));

  test.each([
    "Use `<think>` and ``</think>`` tags",
    "```xml\n<think>a</think>\n[[reply_to_current]]\n```",
    "````\n```\n<think>a</think>\n````",
    "1. Step\n   ~~~\n   <think>\n   ~~~",
    "<thinker> and a < b and <thi",
  ])("stay in %j", (text) => expect(cleanFinal(text)).toEqual({ text, silent: false }));
});

describe("reply tags", () => {
  test.each([
    ["[[reply_to_current]] Hi", "Hi", "current"],
    ["Hi [[ reply_to: 1712.5-Ab ]] there", "Hi there", { id: "1712.5-Ab" }],
    ["[[reply_to:1]]Hi[[reply_to:2]]", "Hi", { id: "1" }],
    ["<think>[[reply_to:1]]</think>Hi", "Hi", undefined],
    ["[[wiki]] a[[0]]", "[[wiki]] a[[0]]", undefined],
  ])("%j", (text, left, replyTo) => expect(cleanFinal(text)).toEqual({ text: left, silent: false, replyTo }));
});
