import fc from "fast-check";

export const seeded = { seed: Number(process.env.FC_SEED ?? 7), numRuns: Number(process.env.FC_RUNS ?? 300) };

export const GRAPHEMES = ["👨‍👩‍👧‍👦", "🇩🇪", "🇯🇵", "e\u0301", "👍🏽", "漢", "😀"];

export const textOf = (parts, maxLength = 60) =>
  fc.array(fc.constantFrom(...parts), { maxLength, size: "max" }).map((chosen) => chosen.join(""));

const WORDS = ["a", "word", "longerword", "x".repeat(45), " ", " ", " ", ". ", "。", ...GRAPHEMES];

export const prose = textOf([...WORDS, "\n", "\n\n"]).map((text) => text.replace(/^[ .]+| +$/gm, "").trim());

/** Lines of code that no fence could take for its end. */
export const code = fc
  .array(fc.tuple(fc.constantFrom("", "  ", "\t"), textOf(["x", " = 1;", "f(y)", "<b>", "*", ...GRAPHEMES], 8)), {
    minLength: 1,
    maxLength: 25,
    size: "max",
  })
  .map((lines) => ["start", ...lines.map(([indent, text]) => (text ? indent + text : "")), "end"].join("\n"));

const withoutAccidentalLanguages = (text) => text.replace(/(```|~~~)(?!js|[`~\n])/g, "$1 ! ");

export const markdownSoup = textOf([
  ...WORDS,
  ..."\n|\n|\n\n|\r\n|**|*|_|~~|`|\n```\n|\n```js\n|\n~~~\n|\n> |\n- |\n  - |\n1. |\n# |    |<b>|&|\\".split("|"),
  "[label](https://example.com/a)",
  "![alt](https://example.com/b.png)",
  "\n\n| h | i |\n|---|--:|\n| j | k |\n",
]).map(withoutAccidentalLanguages);

export const deltaSizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1, maxLength: 5 });

export function deltasOf(text, sizes) {
  const deltas = [];
  for (let at = 0; at < text.length; at += deltas.at(-1).length) {
    deltas.push(text.slice(at, at + sizes[deltas.length % sizes.length]));
  }
  return deltas;
}

const segmenter = new Intl.Segmenter();

/** Two lists of texts give the same result only if neither lost, changed or split a visible grapheme. */
export const visibleGraphemes = (texts) =>
  texts.flatMap((text) => Array.from(segmenter.segment(text), ({ segment }) => segment).filter((one) => one.trim()));

/** Whether `parts` are `whole` with at most one newline missing at each cut. */
export function rejoinsExactly(parts, whole) {
  let ends = [0];
  for (const [index, part] of parts.entries()) {
    const starts = ends.flatMap((end) => (index > 0 && whole[end] === "\n" ? [end, end + 1] : [end]));
    ends = [...new Set(starts.filter((start) => whole.startsWith(part, start)).map((start) => start + part.length))];
  }
  return ends.includes(whole.length);
}

export function hasValidSpans({ text, spans }) {
  const enclosing = [{ start: 0, end: text.length }];
  return spans.every((span, index) => {
    while (enclosing.length > 1 && enclosing.at(-1).end <= span.start) enclosing.pop();
    const parent = enclosing.at(-1);
    enclosing.push(span);
    return span.start < span.end && span.end <= parent.end && span.start >= (spans[index - 1]?.start ?? 0);
  });
}

/** Each span as its type, its text and its language or address. */
export const styled = ({ text, spans }) =>
  spans.map(({ type, start, end, ...rest }) => [type, text.slice(start, end), ...Object.values(rest)]);
