const HEAD_SHARE = 0.75;
const RULES_SHARE = 0.35;
const LONGEST_RULE = 240;
const BINDING = /\b(?:must|never|always|required?|do not|don't|secrets?|credentials?|security)\b/i;
const OUTLINE = /^\s*(?:#{1,6}|[-*+]|\d+[.)])\s+\S/;

const startOf = (text: string, length: number): string => text.slice(0, length).replace(/[\ud800-\udbff]$/, "");
const endOf = (text: string, length: number): string =>
  text.slice(text.length - length).replace(/^[\udc00-\udfff]/, "");

/** The lines that read most like rules, in their order, within `room` characters. */
function rulesIn(text: string, room: number): string {
  const lines = text.split("\n").filter((line) => line.length <= LONGEST_RULE);
  const kept = new Set<string>();
  let left = room;
  for (const line of [BINDING, OUTLINE].flatMap((kind) => lines.filter((one) => kind.test(one)))) {
    if (kept.has(line) || line.length >= left) continue;
    kept.add(line);
    left -= line.length + 1;
  }
  return [...new Set(lines)].flatMap((line) => (kept.has(line) ? `${line}\n` : [])).join("");
}

/** A text that is too long, in `limit` characters: its start, its end, and with `keepsRules` the rules between them. */
export function shorten(text: string, limit: number, keepsRules: boolean): string {
  const mark = `\n[… cut here: the whole file has ${text.length} characters …]\n`;
  const room = limit - mark.length;
  if (room <= 0) return `${startOf(text, limit - 1)}…`;
  const least = room * (1 - RULES_SHARE);
  const middle = text.slice(least * HEAD_SHARE, text.length - least * (1 - HEAD_SHARE));
  const rules = keepsRules ? rulesIn(middle.replace(/^.*\n|\n.*$/g, ""), room * RULES_SHARE) : "";
  const head = Math.floor((room - rules.length) * HEAD_SHARE);
  return startOf(text, head) + mark + rules + endOf(text, room - rules.length - head);
}
