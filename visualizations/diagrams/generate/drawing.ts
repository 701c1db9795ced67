import type { Label } from "./labels.ts";
import type { State } from "./sheets.ts";

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export type Rect = Point & Size;

export type Placed<T> = T & Rect;

export type SetLabel = Label & { lines: string[] };

export interface Box extends Rect {
  state: State;
  /** A `chip` is a state of a folded region, an `exit` lies beyond the sheet, and the `panel` is the sheet's root. */
  kind: "leaf" | "group" | "region" | "chip" | "exit" | "panel";
  name: Placed<{ text: string }>;
  notes: Placed<SetLabel>[];
}

export interface Route {
  source: State;
  target: State;
  points: Point[];
  labels: Placed<SetLabel>[];
}

/** A sheet with everything in its place. Parents come before their children. */
export interface Drawing extends Size {
  boxes: Box[];
  routes: Route[];
}

/** All text is monospace, so its size is known without a font. The common ones are at most this wide. */
const ADVANCE = 0.605;
export const FONT = { leaf: 28, exit: 15, group: 14, region: 12, panel: 12, chip: 12, label: 12 } as const;
export const LINE_HEIGHT = 15;

export const widthOf = (text: string, fontSize: number): number => Math.ceil(text.length * fontSize * ADVANCE);

/** A caption takes a line of its own, and so does the guard of a long label. */
export function setLabel(label: Label, longest = Infinity): SetLabel & Size {
  const { text, caption } = label;
  const lines = [...(text.length > longest ? text.split(/ (?=\[)/) : [text]), ...(caption ? [caption] : [])];
  const width = Math.max(...lines.map((line) => widthOf(line, FONT.label))) + 8;
  return { ...label, lines, width, height: lines.length * LINE_HEIGHT };
}

export const moved = <T extends Point>(item: T, by: Point): T => ({ ...item, x: item.x + by.x, y: item.y + by.y });

/** Sets items in rows like words. A width of 0 makes a column. */
export function flow<T extends Size>(items: T[], maxWidth: number, gap: number): Size & { items: Placed<T>[] } {
  const size = { width: 0, height: 0 };
  let next = { x: 0, y: 0 };
  const placed = items.map((item) => {
    const at = next.x > 0 && next.x + item.width > maxWidth ? { x: 0, y: size.height + gap } : next;
    size.width = Math.max(size.width, at.x + item.width);
    size.height = Math.max(size.height, at.y + item.height);
    next = { x: at.x + item.width + gap, y: at.y };
    return { ...item, ...at };
  });
  return { items: placed, ...size };
}

/** Moves each row of a flow to the middle of `width`. */
export function centred<T extends Rect>(items: T[], width: number): T[] {
  const endOfRow = (y: number): number => Math.max(...items.map((item) => (item.y === y ? item.x + item.width : 0)));
  return items.map((item) => moved(item, { x: (width - endOfRow(item.y)) / 2, y: 0 }));
}
