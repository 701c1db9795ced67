// What each platform is sent for the same Markdown.
import { describe, expect, test } from "vitest";
import { discord } from "../../channels/discord/definition.ts";
import { toMarkdown as toDiscord } from "../../channels/discord/markdown.ts";
import { toChatText } from "../../channels/googlechat/markup.ts";
import { toMarkdown as toQq } from "../../channels/qqbot/markup.ts";
import { traitsOf } from "../../channels/registry.ts";
import { toMrkdwn, toPost } from "../../channels/slack/mrkdwn.ts";
import { telegram } from "../../channels/telegram/definition.ts";
import { formatted } from "../../channels/telegram/html.ts";
import { toMarkup } from "../../channels/whatsapp/markup.ts";
import { parseMarkdown } from "../../src/outbound/text/markdown.ts";

test.each(["telegram", "discord", "signal"])("a plugin that replaces %s gets no style that it did not list", (id) => {
  expect(parseMarkdown("||a|| <u>b</u>\n-# c", traitsOf(id))).toEqual({ text: "||a|| b\nc", spans: [] });
});

describe.each([
  ["Slack", toMrkdwn],
  ["WhatsApp", toMarkup],
  ["Google Chat", toChatText],
])("%s", (_, write) => {
  test.each([
    ["这是**粗体**文字", "这是 *粗体* 文字"],
    ["**注意：**正文，*重要*。", "*注意：* 正文， _重要_ 。"],
    ["**강조**를 `코드`로", "*강조* 를 `코드` 로"],
    ["前***中***后", "前 _*中*_ 后"],
    ["**前**~~后~~", "*前* ~后~"],
    ["**注意：**text ✅**ok**", "*注意：* text ✅ *ok*"],
    ["un**believ**able", "unbelievable"],
    ["(**a**), “*b*”—~~c~~…", "(*a*), “_b_”—~c~…"],
    ["Open __init__.py, then (pkg/__main__.py).", "Open `__init__.py`, then (`pkg/__main__.py`)."],
    ["cp ~/a ~/b", "cp `~/a` `~/b`"],
    ["ok ¯\\_(ツ)_/¯", "ok `¯\\_(ツ)_/¯`"],
    ["\\*a\\* src/**/*.ts", "`*a*` `src/**/*.ts`"],
    ["**all *.ts files**", "*all `*.ts` files*"],
    ["2*3*4, 2 * 3 * 4, snake_case_name, C:\\dir\\_x, ~/a, ~5 or ~6, ~gone~", null],
    ["`__a__` ||b|| <u>c</u>", "`__a__` ||b|| c"],
  ])("%j is written as %j", (markdown, text) => expect(write(parseMarkdown(markdown))).toBe(text ?? markdown));
});

test.each([
  ["**注意：**正文", "**注意：** 正文"],
  ["这是**「重要」**的**粗体**字", "这是 **「重要」** 的**粗体**字"],
  ["用**`ls`**看", "用 **`ls`** 看"],
  ["__init__.py ~/a", "\\_\\_init\\_\\_.py \\~/a"],
])("QQ is sent %j as %j", (markdown, text) => expect(toQq(parseMarkdown(markdown))).toBe(text));

test.each([
  ["||a **b**|| __c__ <u>d</u>\n-# e *f*", "||a **b**|| __c__ __d__\n-# e *f*"],
  ["> -# a", "> -# a"],
  ["- -# a", "• a"],
  ["**注意：**正文", "**注意：**正文"],
  ["见https://example.com。**重要**", "见https://example.com。 **重要**"],
  ["_a_**b** ~~c~~<u>d</u>", "*a*\u200b**b** ~~c~~\u200b__d__"],
  ["__init__.py 2*3*4 ¯\\_(ツ)_/¯", "\\_\\_init\\_\\_.py 2\\*3\\*4 ¯\\\\\\_(ツ)\\_/¯"],
])("Discord is sent %j as %j", (markdown, text) => {
  expect(toDiscord(parseMarkdown(markdown, discord.traits))).toBe(text);
});

describe("Telegram", () => {
  const send = (markdown) => formatted(parseMarkdown(markdown, telegram.traits));

  test.each([
    ["||a `b`|| <u>c</u> __d__\n-# e", "<tg-spoiler>a b</tg-spoiler> <u>c</u> <b>d</b>\ne"],
    ["See NOTES.md & a.py.", "See <code>NOTES.md</code> &amp; <code>a.py</code>."],
    ["(src/main.rs:12), ./run.sh?", "(<code>src/main.rs:12</code>), <code>./run.sh</code>?"],
    ["请看README.md文件", "请看<code>README.md</code>文件"],
    ["libc.so Makefile.am bin/x.pl", "<code>libc.so</code> <code>Makefile.am</code> <code>bin/x.pl</code>"],
    ["**in __init__.py**", "<b>in </b><code>__init__.py</code>"],
    ["`a.md` [b.md](https://example.com/b.md)", '<code>a.md</code> <a href="https://example.com/b.md">b.md</a>'],
  ])("%j is sent as %j", (markdown, text) => {
    expect(send(markdown)).toEqual({ text, parse_mode: "HTML" });
    expect(telegram.measure(parseMarkdown(markdown, telegram.traits))).toBe(text.length);
  });

  test.each([
    "https://example.md https://example.com/NOTES.md?a=b.py",
    "example.com/NOTES.md www.example.md docs.rs/serde docs.rs abc.com.py",
    "example.com example.io claude.ai onet.pl notion.so",
    "ana@example.md a.txt .md files",
  ])("%j is left for Telegram to link", (text) => expect(send(text)).toEqual({ text }));
});

describe("a bare address on Slack", () => {
  test.each([
    ["See https://example.com/a_b_?x=1&y=2.", "See <https://example.com/a_b_?x=1&amp;y=2>."],
    ["(https://example.com/A_(b)), 'http://[::1]:80/x'", "(<https://example.com/A_(b)>), '<http://[::1]:80/x>'"],
    [
      "见https://example.com/a了解，https://example.com/wiki/日本。",
      "见<https://example.com/a>了解，<https://example.com/wiki/日本>。",
    ],
    ["**https://example.com/__init__.py**", "*<https://example.com/__init__.py>*"],
    [
      "`https://example.com` [https://a.example](https://b.example)",
      "`https://example.com` <https://b.example|https://a.example>",
    ],
    ["https://example.com|x><!here>", "<https://example.com%7Cx>&gt;&lt;!here&gt;"],
  ])("%j is sent as %j", (markdown, text) => expect(toPost(parseMarkdown(markdown))).toEqual({ text, mrkdwn: true }));

  test("text without one is not read for markers", () => {
    expect(toPost(parseMarkdown("__init__.py & https://"))).toEqual({
      text: "__init__.py &amp; https://",
      mrkdwn: false,
    });
  });
});
