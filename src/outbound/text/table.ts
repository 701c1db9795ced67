import type { Token } from "markdown-it";
import { spellOutLinks } from "../../../channels/shared/links.ts";
import { graphemes } from "./graphemes.ts";
import { RichTextWriter, writeInline } from "./inline.ts";
import type { Padding } from "./padding.ts";

// One long cell sticks out, rather than padding every other row to match it.
const WIDEST_COLUMN = 60;
const SEPARATOR = " | ";
const DOUBLE_WIDTH = /[\u2e80-\ua4cf\uac00-\ud7a3\uff01-\uff60\p{Script=Han}\p{Emoji_Presentation}]/u;

interface Cell {
  text: string;
  width: number;
  /** The share of the padding that goes before the text. */
  lead: number;
}

const EMPTY_CELL: Cell = { text: "", width: 0, lead: 0 };

/** Lays out a table's tokens for a fixed-width font, or leaves it as written. `lines` are those of the whole source. */
export function layOutTable(tokens: readonly Token[], lines: readonly string[], padding: Padding): string {
  const rows = readRows(tokens);
  const [header = []] = rows;
  const source = lines.slice(...(tokens[0]?.map ?? [0, 0]));
  // The parser drops the cells that a row has beyond the header's.
  if (source.slice(2).some((line) => countCells(line) > header.length)) return source.join("\n");

  const widths = header.map((_, column) => rows.reduce((most, row) => Math.max(most, row[column]?.width ?? 0), 1));
  const filled = rows.map((row) => row.slice(0, row.findLastIndex(({ text }) => text !== "") + 1));
  let added = 0;
  for (const row of filled)
    for (const [column, { width }] of row.entries()) added += (widths[column] ?? 0) - width + SEPARATOR.length;
  if (!padding.take(added)) return source.join("\n");

  const [first, ...rest] = filled.map((row) =>
    row
      .map((cell, column) => pad(cell, widths[column] ?? 0))
      .join(SEPARATOR)
      .trimEnd(),
  );
  return [first, widths.map((width) => "-".repeat(width)).join("-+-"), ...rest].join("\n");
}

function readRows(tokens: readonly Token[]): Cell[][] {
  const rows: Cell[][] = [];
  for (const [index, token] of tokens.entries()) {
    if (token.type === "tr_open") rows.push([]);
    if (token.type !== "inline") continue;
    if (token.content === "") {
      rows.at(-1)?.push(EMPTY_CELL);
      continue;
    }
    const out = new RichTextWriter();
    writeInline(out, token.children ?? [], "");
    const { text } = spellOutLinks(out.result());
    const style = tokens[index - 1]?.attrGet("style");
    const lead = style === "text-align:right" ? 1 : style === "text-align:center" ? 0.5 : 0;
    rows.at(-1)?.push({ text, width: widthOf(text), lead });
  }
  return rows;
}

function countCells(line: string): number {
  const cells = line.replace(/^[\s>]*\|?/, "").split(/(?<!\\)\|/);
  return cells.findLastIndex((cell) => cell.trim() !== "") + 1;
}

function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return Math.min(text.length, WIDEST_COLUMN);
  let width = 0;
  for (const { segment } of graphemes(text.slice(0, 4 * WIDEST_COLUMN))) width += DOUBLE_WIDTH.test(segment) ? 2 : 1;
  return Math.min(width, WIDEST_COLUMN);
}

function pad({ text, width, lead }: Cell, columnWidth: number): string {
  const before = Math.floor((columnWidth - width) * lead);
  return " ".repeat(before) + text + " ".repeat(columnWidth - width - before);
}
