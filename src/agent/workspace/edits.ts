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

/** Makes all the replacements or none. Each is looked for in the text as it was, whatever its line ends. */
export function applyEdits(saved: string, edits: readonly Replacement[]): string {
  const text = withLineFeeds(saved);
  const places = edits.map(({ oldText, newText }, index) => {
    const field = `edits[${index}].oldText`;
    const wanted = withLineFeeds(oldText);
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
