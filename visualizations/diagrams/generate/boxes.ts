import { type Box, flow, FONT, moved, type Point, type Rect, setLabel, widthOf } from "./drawing.ts";
import type { Label } from "./labels.ts";
import { childrenOf, isInitial, type State } from "./sheets.ts";

export const PAD = 10;
/** Room for the dot of an initial state. */
const DOT = 12;
const CHIP_ROW_WIDTH = 240;

const withContents = (box: Box, by: Point): Box => ({
  ...box,
  name: moved(box.name, by),
  notes: box.notes.map((note) => moved(note, by)),
});

export const shifted = (box: Box, by: Point): Box => withContents(moved(box, by), by);

/** Gives a heading the room that the layout found for it. */
export function placed(head: Box, room: Rect): Box {
  const isCentred = head.kind === "leaf" || head.kind === "exit";
  return withContents({ ...head, ...room }, { x: room.x + (isCentred ? (room.width - head.width) / 2 : 0), y: room.y });
}

/** A state's name above its notes, at the origin. */
export function heading(state: State, kind: Box["kind"], labels: Label[] = [], rowWidth = 0): Box {
  const pad = kind === "chip" ? { x: 6, y: 2 } : { x: PAD, y: 6 };
  const text = kind === "panel" ? "in any state" : state.key;
  const x = pad.x + (isInitial(state) ? DOT : 0);
  const name = { text, x, y: pad.y, width: widthOf(text, FONT[kind]), height: FONT[kind] + 5 };
  const set = labels.map((label) => setLabel(label));
  const notes = flow(set, rowWidth, 4);
  const top = name.y + name.height + (labels.length > 0 ? 2 : 0);
  return {
    state,
    kind,
    name,
    notes: notes.items.map((note) => moved(note, { x: pad.x, y: top })),
    x: 0,
    y: 0,
    width: Math.max(name.x + name.width, pad.x + notes.width) + pad.x,
    height: top + notes.height + pad.y,
  };
}

/** A folded region, grown to hold a chip for each of its states. */
export function withChips(head: Box): { head: Box; chips: Box[] } {
  const chips = childrenOf(head.state).map((state) => heading(state, "chip"));
  const rows = flow(chips, CHIP_ROW_WIDTH, 4);
  return {
    head: { ...head, width: rows.width + 2 * PAD, height: head.height + rows.height + PAD },
    chips: rows.items.map((chip) => shifted(withContents(chip, chip), { x: PAD, y: head.height })),
  };
}
