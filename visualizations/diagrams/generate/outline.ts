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

export function outlineOf({ root, folded = [], summaries = {} }: Sheet): Outline {
  const arrows: Arrow[] = [];
  const minor = new Set<Label>();
  const notes = new Map<State, Label[]>();

  for (const transition of statesUnder(root).flatMap(transitionsOf)) {
    const { source: origin } = transition;
    const exact = transition.target?.[0] ?? origin;
    const fold = folded.find((state) => isWithin(origin, state));
    if (fold && isWithin(exact, fold)) continue;

    const target = folded.find((state) => isWithin(exact, state)) ?? exact;
    const isFolded = fold !== undefined;
    const source = isFolded ? outermostLeft(origin, target) : origin;
    const label = labelOf(transition);
    if (isFolded && (!label.caption || Object.hasOwn(summaries, target.key))) minor.add(label);
    if (isWithin(target, source) || source === root) {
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
    if (summed.length === 0) continue;
    arrow.labels = [
      ...arrow.labels.filter((label) => !minor.has(label)),
      summaryOf(summed, summaries[arrow.target.key] ?? "ends"),
    ];
  }

  const exits = new Set(arrows.map(({ target }) => target).filter((target) => !isWithin(target, root)));
  return { arrows, notes, exits: [...exits] };
}
