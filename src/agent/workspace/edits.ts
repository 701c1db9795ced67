import { UserError } from "../../errors.ts";
import { withLineEndsOf, withLineFeeds } from "./text.ts";

export interface Replacement {
  oldText: string;
  newText: string;
}

/** Where a place in the text with line feeds alone is in the text as it was saved. */
function savedOffset(saved: string, offset: number): number {
  let at = offset;
  for (let end = saved.indexOf("\r\n"); end !== -1 && end < at; end = saved.indexOf("\r\n", end + 2)) at++;
  return at;
}

/** Models write a plain quote, dash or space for a typographic one, and the reverse. The length stays the same. */
const plain = (text: string): string =>
  text
    .replace(/[\u2018-\u201b]/g, "'")
    .replace(/[\u201c-\u201f]/g, '"')
    .replace(/[\u2010-\u2015\u2212]/g, "-")
    .replace(/\p{Zs}/gu, " ");

/** Makes all the replacements or none. Each is looked for in the text as it was, whatever its line ends. */
export function applyEdits(saved: string, edits: readonly Replacement[]): string {
  const exact = withLineFeeds(saved);
  let loose: string | undefined;
  const places = edits.map(({ oldText, newText }, index) => {
    const field = `edits[${index}].oldText`;
    const given = withLineFeeds(oldText);
    const [text, wanted] = exact.includes(given) ? [exact, given] : [(loose ??= plain(exact)), plain(given)];
    const start = text.indexOf(wanted);
    if (start === -1) throw new UserError(`${field} is not in it. Read it, and give the text exactly`);
    if (text.includes(wanted, start + 1))
      throw new UserError(`${field} is in it more than once. Give more of the text`);
    return { field, newText, start: savedOffset(saved, start), end: savedOffset(saved, start + wanted.length) };
  });
  let result = "";
  let done = 0;
  for (const { field, newText, start, end } of places.sort((a, b) => a.start - b.start)) {
    if (start < done) throw new UserError(`${field} overlaps another. Join the two`);
    result += saved.slice(done, start) + withLineEndsOf(saved, newText);
    done = end;
  }
  return result + saved.slice(done);
}
