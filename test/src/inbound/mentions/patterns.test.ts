import { describe, expect, test } from "vitest";
import { normaliseText } from "../../../../src/inbound/mentions/names.ts";
import { explicitlyMentioned, mentionMatchers, patternWarnings } from "../../../../src/inbound/mentions/patterns.ts";
import { configOf } from "../../../support/config.ts";

const configWith = (main, mentionPatterns) =>
  configOf({ agents: { entries: { main } }, messages: { groupChat: { mentionPatterns } } });
const mentions = (config, text) => mentionMatchers(config, "main").value.some((m) => m.test(normaliseText(text)));
const own = (...mentionPatterns) => ({ groupChat: { mentionPatterns } });

describe("an agent's identity", () => {
  test.each([
    [
      { name: "Mo" },
      ["mo?", "hi @MO", "Mo's turn", "mo你好", "@\u2068Mo\u2069", "❤️mo"],
      ["memo", "more", "moé", "mo_bot", "jo@mo.example"],
    ],
    [{ name: "墨" }, ["墨", "请问墨在吗", "@墨"], ["黑"]],
    [{ name: "모모" }, ["모모야 안녕"], ["모"]],
    [{ name: "Мира" }, ["привет, МИРА!"], ["Владимира"]],
    [{ name: "राम" }, ["नमस्ते राम"], ["रामायण"]],
    [{ name: "Zoë" }, ["zoe\u0308 hi"], ["zoe"]],
    [{ name: "C++ (bot)" }, ["ask c++\u00a0(bot)"], ["cc bot"]],
    [{ emoji: "❤️" }, ["a❤b", "❤️"], ["💙"]],
    [{ name: " ", emoji: "" }, [], ["anything at all"]],
  ])("%j", (identity, yes, no) => {
    const config = configWith({ identity });
    expect([...yes, ...no].filter((text) => mentions(config, text))).toEqual(yes);
  });
});

describe("patterns", () => {
  test("the agent's outrank the shared ones, which outrank its name, and an empty list counts", () => {
    const identity = { name: "name" };
    const heard = (config) => ["own", "shared", "name"].filter((text) => mentions(config, text));
    expect(heard(configWith({ identity, ...own("own") }, ["shared"]))).toEqual(["own"]);
    expect(heard(configWith({ identity }, ["shared"]))).toEqual(["shared"]);
    expect(heard(configWith({ identity }))).toEqual(["name"]);
    expect(heard(configWith({ identity, ...own() }, ["shared"]))).toEqual([]);
    expect(heard(configWith({ identity }, []))).toEqual([]);
  });

  test("unusable ones are ignored with a warning that names them", () => {
    const config = configWith(own("(a+)+$", "[", "\\bmo\\b"));
    expect(["aaa", "[", "hey MO"].filter((text) => mentions(config, text))).toEqual(["hey MO"]);
    expect(patternWarnings(config)).toEqual([
      'agents.entries.main.groupChat.mentionPatterns[0]: "(a+)+$" is ignored: it has unsafe nested repetition',
      expect.stringContaining('mentionPatterns[1]: "[" is ignored'),
    ]);
  });

  test.each(["(a*)*", "((a+)b){2,}", "(?:\\w{1,5}\\s)+", "(a)\\1", "(?<n>a)\\k<n>", "(?=ab)a", "", "\bmo\b"])(
    "%j is warned about",
    (pattern) =>
      expect(patternWarnings(configWith({}, [pattern]))).toEqual([expect.stringContaining("messages.groupChat")]),
  );

  test.each([
    ["\\u00e9mile", "Émile", "emile"],
    ["\\uD83E\\uDD16", "hi 🤖", "hi"],
    ["\\u{1F916}+", "🤖", "u"],
    ["\\p{Script=Han}bot", "墨bot", "abot"],
    ["(?<!\\w)mo(?!\\w)", "hi mo", "more memo"],
    ["(?<!\\p{L})мира(?!\\p{L})", "привет, Мира", "Владимира мирами"],
    ["mo(?![a-z])", "mo!", "moss"],
    ["mo(?=,)", "mo, hi", "mo hi"],
    ["(?<who>mo|jo)\\b", "jo", "job"],
    ["(hey\\s+)?mo", "hey\u00a0mo", "hey"],
    ["([+*]\\+)+(\\d{3})+", "*+123", "123"],
    ["\\é", "é", "e"],
  ])("%j works as in JavaScript", (pattern, yes, no) => {
    const config = configWith(own(pattern));
    expect(patternWarnings(config)).toEqual([]);
    expect([mentions(config, yes), mentions(config, no)]).toEqual([true, false]);
  });

  test("a pattern that would make a backtracking engine hang gives its answer", () => {
    const config = configWith(own("^(a|aa)+$"));
    expect([mentions(config, "a".repeat(4000)), mentions(config, `${"a".repeat(4000)}!`)]).toEqual([true, false]);
  });
});

describe("singling out agents", () => {
  const entries = { ops: {}, "ops-lead": {}, a: { identity: { name: "Alfred" } }, b: own("\\bbea\\b", "@queen") };
  const config = configOf({ agents: { entries }, messages: { groupChat: { mentionPatterns: ["@all"] } } });

  test.each([
    ["@alfred and @BEA", ["a", "b"]],
    ["can alfred ask @queen", ["b"]],
    ["Alfred, ask @queen", ["a", "b"]],
    ["ops: go", ["ops"]],
    ["bea, then @bea", ["b"]],
    ["@ops-lead", ["ops-lead"]],
    ["@ops, hi", ["ops"]],
    ["bea alfred @all me@alfred.example", []],
  ])("%j selects %j", (text, expected) => {
    expect(explicitlyMentioned(config, Object.keys(entries), text)).toEqual(expected);
  });
});
