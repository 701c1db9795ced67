import { expect, it } from "vitest";
import { shownHistory } from "../../../src/agent/prompt/history.ts";
import { withShownPdfs } from "../../../src/agent/prompt/pdfs.ts";
import { estimateTokens } from "../../../src/agent/prompt/tokens.ts";
import { image, pdf, text } from "./models/support.ts";

const pdfLimits = { pages: 100, tokensPerPage: 1600 };
const long = (tokens) => pdf(1, "word".repeat(tokens));
const turnsOf = (turns) => turns.map((content, id) => ({ id, turn: id, entry: { role: "user", content } }));

/** The content of each turn as a request shows it. The last is the current one. */
function shown(turns, choice = {}, entries = turnsOf(turns)) {
  const given = { turn: turns.length - 1, model: { pdfLimits }, room: 90_000, ...choice };
  return withShownPdfs(entries, given).map(({ entry }) => entry.content);
}
const isFile = (part) => "pdf" in part;
const tokensOf = (content) => estimateTokens([{ content }]);

it("a PDF goes as a file in its turn and the next three, and then as text", () => {
  const later = (count) => shown([[pdf(2)], ...Array(count).fill([text("and?")])])[0];
  expect([0, 3, 4].map(later)).toEqual([[pdf(2)], [pdf(2)], [text(pdf(2).text)]]);
});

it("a file counts with its pages, and goes as text where those would not fit", () => {
  expect(estimateTokens([{ content: [pdf(10)] }], pdfLimits)).toBe(16_000 + tokensOf([pdf(10)]));
  expect([17_000, 15_000].map((room) => isFile(shown([[pdf(10)]], { room })[0][0]))).toEqual([true, false]);
});

it("the files of one request stay within the model's pages and 12 MB", () => {
  const heavy = () => ({ ...pdf(1), pdf: { ...pdf(1).pdf, file: { data: "A".repeat(9_000_000) } } });
  for (const make of [() => pdf(60), heavy])
    expect(
      shown([[make()], [make()]], { room: 500_000 })
        .flat()
        .map(isFile),
    ).toEqual([false, true]);
});

it("the PDFs of a turn share what its message leaves, and a short one stays whole", () => {
  const [content] = shown([[text("word".repeat(1000)), long(9000), long(100), long(9000)]], { model: {}, room: 4000 });
  expect(content.map((part) => part.text.endsWith("there is no room for it]"))).toEqual([false, true, false, true]);
  expect(tokensOf(content)).toBeGreaterThan(3800);
  expect(tokensOf(content)).toBeLessThan(4050);
});

it("earlier PDFs cost at most 60,000 tokens and a line each, whatever the turn says", () => {
  const earlier = Array.from({ length: 10 }, () => [long(40_000)]);
  const after = (words) => shown([...earlier, [text(words)]], { model: {}, room: 500_000 }).slice(0, -1);
  const contents = after("hello");
  expect(tokensOf(contents.flat())).toBeLessThan(60_300);
  expect(contents.at(-1)).toEqual([text(long(40_000).text)]);
  expect(contents[0]).toEqual([
    text("Attached file a.pdf:\n[The rest of this PDF is left out: there is no room for it]"),
  ]);
  expect(after("word ".repeat(999))).toEqual(contents);
});

it("a history as text alone has no file or picture of a PDF, and is still cut to fit", () => {
  const scan = long(9000);
  scan.pdf.pictures = [image];
  const { entries } = shownHistory({ entries: turnsOf([[scan]]) }, 0, "plainText");
  expect(shown([[scan]], {}, entries)).toEqual([[text(scan.text)]]);
  expect(tokensOf(shown([[scan]], { room: 1000 }, entries)[0])).toBeLessThan(1050);
});
