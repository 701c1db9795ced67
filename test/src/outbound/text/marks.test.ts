import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { asMarkdown } from "../../../../src/outbound/reply-chunks.ts";
import { openingOf, toChunks } from "../../../../src/outbound/text/chunks.ts";
import { parseMarkdown, plainText } from "../../../../src/outbound/text/markdown.ts";
import { markdownOf, SourceSplitter } from "../../../../src/outbound/text/split-source.ts";
import { hasValidSpans, seeded, styled, textOf } from "./samples.ts";

const ALL = { styles: ["spoiler", "underline", "subtext"] };
const read = (markdown, styling) => {
  const rich = parseMarkdown(markdown, styling);
  return [rich.text, ...styled(rich).map(([type, text]) => `${type} ${text}`)];
};

test.each([
  ["**注意：**正文", "注意：正文", "bold 注意："],
  ["これは**「重要」**です", "これは「重要」です", "bold 「重要」"],
  ["**마크다운(Markdown)**의", "마크다운(Markdown)의", "bold 마크다운(Markdown)"],
  ["他说*“好”*了", "他说“好”了", "italic “好”"],
  ["~~旧。~~新", "旧。新", "strike 旧。"],
  ["第**1**个", "第1个", "bold 1"],
])("beside CJK text, %j is emphasis", (markdown, ...expected) => expect(read(markdown)).toEqual(expected));

describe("marks that belong to a path, a name or a sum", () => {
  const TEXTS = String.raw`__init__.py
    pkg/__main__.py and pkg/__pycache__/x
    if __name__ == "__main__":
    obj.__class__.__qualname__ or __init_subclass__ or __foo__()
    打开__init__.py文件
    a/_b_/c _x_.txt
    self._a and b_
    C:\dir\_x
    C:\_x\.git\*.txt
    C:\Program Files (x86)\_app\[1]
    C:\用户\_x
    \\server\share\_x
    ..\_build and %APPDATA%\.cache
    \d+\.\d+
    2*3*4
    2**3**4
    x**2 + y**2
    a*b + c*d
    width*height*depth
    (a+b)*(c+d)*(e+f)
    src/**/*.ts and test/**/*.ts
    **/*.js,**/*.ts
    *.js,*.ts or *.*
    /* a */ b /* c */
    */5 * * * * and 1-5/*
    ~/a ~/b
    ¯\_(ツ)_/¯
    https://example.com/-_a_-/?q=*b*c&d=~~e~~f`.split(/\n +/);

  test.each(TEXTS)("%s is text, in emphasis too", (text) => {
    expect(read(text)).toEqual([text]);
    expect(read(`**see ${text} here**`)).toEqual([`see ${text} here`, `bold see ${text} here`]);
  });

  test.each([
    ["**__init__.py**", "__init__.py", "bold __init__.py"],
    ["**C:\\dir\\**", "C:\\dir\\", "bold C:\\dir\\"],
    ["_https://example.com/a_", "https://example.com/a", "italic https://example.com/a"],
    ["**https://example.com**を", "https://example.comを", "bold https://example.com"],
    ["__bold__ _it_.", "bold it.", "bold bold", "italic it"],
    [
      "*yes*/*no* **a**/**b** _c_/_d_",
      "yes/no a/b c/d",
      "italic yes",
      "italic no",
      "bold a",
      "bold b",
      "italic c",
      "italic d",
    ],
    ["un**believ**able *un*kind", "unbelievable unkind", "bold believ", "italic un"],
    ["**/help** **.env** **/usr/bin/**", "/help .env /usr/bin/", "bold /help", "bold .env", "bold /usr/bin/"],
    ["**a *b.* c** *src/*", "a b. c src/", "bold a b. c", "italic b.", "italic src/"],
    ["**2**x *2*3*", "2x 2*3", "bold 2", "italic 2*3"],
    ["snake\\_case C:\\\\x \\_\\_init\\_\\_", "snake_case C:\\x __init__"],
    ["¯\\\\\\_(ツ)\\_/¯ ¯\\\\_(ツ)_/¯", "¯\\_(ツ)_/¯ ¯\\_(ツ)_/¯"],
  ])("%s still has its emphasis and escapes", (markdown, ...expected) => expect(read(markdown)).toEqual(expected));

  test.each(["\\", "a\\", "C:\\A B", "__a", "_a", "https://(", "https://[", "||a ", "<u>", "-# a\n", "¯\\_"])(
    "a long run of %j takes little time",
    (piece) => {
      const started = process.cpuUsage();
      parseMarkdown(`*\\ ${piece.repeat(40_000 / piece.length)}`, ALL);
      expect(process.cpuUsage(started).user).toBeLessThan(1_000_000);
    },
  );
});

test("text that was escaped reads as it was", () => {
  const marks = textOf(
    ["a", "C:", "\\", "_", "__init__", "*", ".", "/", "¯", "(ツ)", "||", "<u>", "-# ", "https://", "~"],
    12,
  );
  const check = (text) => {
    expect(read(asMarkdown(`${text}z`), ALL)).toEqual([`${text}z`]);
  };
  fc.assert(fc.property(marks, check), seeded);
});

describe("styles that only some platforms have", () => {
  test.each([
    ["He is ||the **butler**||.", "He is the butler.", "spoiler the butler", "bold butler"],
    ["犯人は||執事||です", "犯人は執事です", "spoiler 執事"],
    ["||`a`|| <u>b ||c||</u>", "a b c", "spoiler a", "code a", "underline b c", "spoiler c"],
    ["a\n-# small *print*\nb", "a\nsmall print\nb", "subtext small print", "italic print"],
    ["- a\n-# note", "• a\nnote", "subtext note"],
    ["||a **b|| c**", "||a b|| c", "bold b|| c"],
    ["\\|\\|a\\|\\| `||b||` \\<u>c</u>", "||a|| ||b|| <u>c</u>", "code ||b||"],
    ["a || b || c, a||b||c, f(x)||g(y)||z", "a || b || c, a||b||c, f(x)||g(y)||z"],
    ["the <u> tag, -# and\n\\-# x", "the <u> tag, -# and\n-# x"],
  ])("%j", (markdown, ...expected) => expect(read(markdown, ALL)).toEqual(expected));

  test("a channel that lists none gets readable text, and the styles that it knows", () => {
    expect(read("||**a**|| <u>b</u> __c__\n-# d")).toEqual(["||a|| b c\nd", "bold a", "bold c"]);
  });

  test("double underscores underline where the platform reads them so", () => {
    expect(read("__a__ **b**", { ...ALL, underscoresUnderline: true })).toEqual(["a b", "underline a", "bold b"]);
  });

  test("a spoiler that cannot be hidden keeps its bars", () => {
    expect(plainText(parseMarkdown("a ||b||", ALL), 100).text).toBe("a ||b||");
    expect(plainText(parseMarkdown("a ||b||", ALL), 3).text).toBe("a b");
    expect(parseMarkdown("| a |\n|---|\n| \\|\\|b\\|\\| |", ALL).text).toContain("||b||");
  });

  const options = { ...ALL, limit: 12, chunkMode: "length", parsesMarkdown: true };

  test("a spoiler stays hidden in every chunk, and while it is being written", () => {
    expect(toChunks("||one two three four||", options).map(styled)).toEqual([
      [["spoiler", "one two"]],
      [["spoiler", "three four"]],
    ]);
    expect(openingOf("It is ||the but", options).text).toBe("It is");
    expect(openingOf("a || b", options).text).toBe("a || b");
  });

  test("a streamed block does not end inside a spoiler", () => {
    const splitter = new SourceSplitter({ minChars: 1, maxChars: 24, breakPreference: "paragraph" });
    const blocks = [...splitter.push("It was him: ||the old butler|| of course"), ...splitter.flush()];
    expect(blocks.map(markdownOf)).toContainEqual(expect.stringContaining("||the old butler||"));
  });

  test("subtext keeps its own line after a prefix", () => {
    expect(toChunks("-# a", { ...options, prefix: "[x]" })[0].text).toBe("[x]\na");
  });

  test("any mix of marks nests, loses no word and has only the styles that were listed", () => {
    const soup = textOf(
      ["word", "漢", " ", "\n", "\n-# ", "||", "<u>", "</u>", "**", "*", "__", "` ", "\\", "\n> "],
      30,
    );
    const check = (markdown, styles) => {
      const rich = parseMarkdown(markdown, { styles, underscoresUnderline: true });
      expect(hasValidSpans(rich)).toBe(true);
      expect(rich.spans.filter(({ type }) => ALL.styles.includes(type) && !styles.includes(type))).toEqual([]);
      expect(rich.text.match(/word|漢/g)).toEqual(markdown.match(/word|漢/g));
    };
    fc.assert(fc.property(soup, fc.subarray(ALL.styles), check), seeded);
  });
});
