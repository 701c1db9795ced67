import type { ExtraStyle, RichText, Span } from "../../machines/rich-text.ts";

export interface Range {
  start: number;
  end: number;
}

const VERBATIM = new Set(["code", "pre", "link"]);

/**
 * Makes code of words that a platform would otherwise link or restyle. `find` is given each stretch of text that has
 * one style throughout and is not code or a link, and answers in order, with positions in the whole text.
 */
export function asCode<Extra extends ExtraStyle>(
  rich: RichText<Extra>,
  find: (stretch: string, offset: number) => Range[],
): RichText<Extra> {
  const { text, spans } = rich;
  const cuts = [...new Set([0, text.length, ...spans.flatMap(({ start, end }) => [start, end])])].sort((a, b) => a - b);
  const result: Span<Extra>[] = [];
  let next = 0;
  let verbatimUntil = 0;
  for (const [index, from] of cuts.entries()) {
    for (let span = spans[next]; span && span.start <= from; span = spans[++next]) {
      result.push(span);
      if (VERBATIM.has(span.type)) verbatimUntil = Math.max(verbatimUntil, span.end);
    }
    if (from < verbatimUntil) continue;
    for (const range of find(text.slice(from, cuts[index + 1]), from)) result.push({ type: "code", ...range });
  }
  return result.length === spans.length ? rich : { text, spans: result };
}
