import { type Label, labelOf, summaryOf, transitionsOf } from "./labels.ts";
import { isWithin, lineage, type Sheet, type State, statesUnder } from "./sheets.ts";

/** Transitions between the same two states share an arrow. */
export interface Arrow {
  source: State;
  target: State;
  labels: Label[];
}

/** What goes on a sheet, before it has a place. */
export interface Outline {
  arrows: Arrow[];
  /** Transitions that do not leave their state, which are listed in it. */
  notes: Map<State, Label[]>;
  /** States beyond the sheet that its arrows lead to. */
  exits: State[];
}

/** The outermost state that a transition leaves. */
const outermostLeft = (source: State, target: State): State =>
  lineage(source).find((state) => !isWithin(target, state)) ?? source;

export function outlineOf({ root, folded }: Sheet): Outline {
  const arrows: Arrow[] = [];
  const minor = new Set<Label>();
  const notes = new Map<State, Label[]>();

  for (const transition of statesUnder(root).flatMap(transitionsOf)) {
    const { source: origin } = transition;
    const target = transition.target?.[0] ?? origin;
    const isFolded = folded !== undefined && isWithin(origin, folded);
    if (isFolded && isWithin(target, folded)) continue;

    const source = isFolded ? outermostLeft(origin, target) : origin;
    const label = labelOf(transition);
    if (isFolded && !label.caption) minor.add(label);
    if (isWithin(target, source)) {
      const text = transition.target ? `${label.text} → ${target.key}` : label.text;
      notes.set(source, [...(notes.get(source) ?? []), { ...label, text }]);
      continue;
    }
    const shared = arrows.find((arrow) => arrow.source === source && arrow.target === target);
    if (shared) shared.labels.push(label);
    else arrows.push({ source, target, labels: [label] });
  }

  for (const arrow of arrows) {
    const summed = arrow.labels.filter((label) => minor.has(label));
    if (!folded || summed.length === 0) continue;
    arrow.labels = [...arrow.labels.filter((label) => !minor.has(label)), summaryOf(summed, folded)];
  }

  const exits = new Set(arrows.map(({ target }) => target).filter((target) => !isWithin(target, root)));
  return { arrows, notes, exits: [...exits] };
}
