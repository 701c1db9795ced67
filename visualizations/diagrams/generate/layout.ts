import elk, { type ElkExtendedEdge, type ElkNode, type ElkShape, type LayoutOptions } from "elkjs/lib/elk.bundled.js";
import { heading, PAD, placed, shifted, withChips } from "./boxes.ts";
import { type Box, centred, type Drawing, flow, moved, type Rect, type Route, setLabel } from "./drawing.ts";
import { type Arrow, type Outline, outlineOf } from "./outline.ts";
import { childrenOf, type Sheet, type State } from "./sheets.ts";

const MARGIN = 14;

/** The characters after which a label breaks, and the pixels within which an arrow's labels share a row. */
const NARROW = { longestLine: 20, rowWidth: 0 };
const FLAT = { longestLine: Infinity, rowWidth: 310 };
type LabelShape = typeof NARROW;

const OPTIONS: LayoutOptions = {
  "elk.algorithm": "layered",
  "elk.direction": "DOWN",
  "elk.json.edgeCoords": "ROOT",
  "elk.json.shapeCoords": "ROOT",
  "elk.edgeLabels.inline": "true",
  "elk.layered.nodePlacement.strategy": "NETWORK_SIMPLEX",
  // A state grows as wide as it must for its arrows to run straight.
  "elk.layered.nodePlacement.networkSimplex.nodeFlexibility.default": "NODE_SIZE",
  "elk.layered.thoroughness": "30",
  "elk.layered.spacing.nodeNodeBetweenLayers": "12",
  "elk.layered.spacing.edgeNodeBetweenLayers": "12",
  "elk.layered.spacing.edgeEdgeBetweenLayers": "7",
  "elk.spacing.componentComponent": "10",
  "elk.spacing.nodeNode": "14",
  "elk.spacing.edgeNode": "10",
  "elk.spacing.edgeEdge": "10",
  "elk.spacing.edgeLabel": "0",
  "elk.spacing.portsSurrounding": "[top=12,left=12,bottom=12,right=12]",
};

const rectOf = ({ x = 0, y = 0, width = 0, height = 0 }: ElkShape): Rect => ({ x, y, width, height });

const padding = (top: number, rest: number): LayoutOptions => ({
  "elk.padding": `[top=${top},left=${rest},bottom=${rest},right=${rest}]`,
});

/** What ELK is given, which it writes its results into, and how to read them. */
interface Part<Element, Result> {
  element: Element;
  read(): Result;
}

type StatePart = Part<ElkNode, Box[]>;

function fixedPart(head: Box, chips: Box[] = []): StatePart {
  const element = { id: head.state.id, width: head.width, height: head.height };
  return {
    element,
    read: () => [placed(head, rectOf(element)), ...chips.map((chip) => shifted(chip, rectOf(element)))],
  };
}

function statePart(state: State, sheet: Sheet, outline: Outline): StatePart {
  const notes = outline.notes.get(state);
  if (childrenOf(state).length === 0) return fixedPart(heading(state, "leaf", notes));
  const head = heading(state, state.parent?.type === "parallel" ? "region" : "group", notes, 200);
  if (sheet.folded?.includes(state)) {
    const folded = withChips(head);
    return fixedPart(folded.head, folded.chips);
  }
  const parts = childrenOf(state).map((child) => statePart(child, sheet, outline));
  const element = {
    id: state.id,
    layoutOptions: padding(head.height, PAD),
    children: parts.map((part) => part.element),
  };
  return { element, read: () => [placed(head, rectOf(element)), ...parts.flatMap((part) => part.read())] };
}

function arrowPart(
  { source, target, labels }: Arrow,
  { longestLine, rowWidth }: LabelShape,
): Part<ElkExtendedEdge, Route> {
  const set = labels.map((label) => setLabel(label, longestLine));
  const { items, width, height } = flow(set, rowWidth, 2);
  // States go down the sheet in the order that the machine lists them, so ELK is given an upward arrow reversed.
  const pointsUp = target.order < source.order;
  const block = { text: "ELK skips a label without text", width, height };
  const element: ElkExtendedEdge = {
    id: `${source.id} to ${target.id}`,
    sources: [(pointsUp ? target : source).id],
    targets: [(pointsUp ? source : target).id],
    labels: [block],
  };
  const read = (): Route => {
    const { sections = [] } = element;
    const points = sections.flatMap((part) => [part.startPoint, ...(part.bendPoints ?? []), part.endPoint]);
    return {
      source,
      target,
      points: pointsUp ? points.toReversed() : points,
      labels: centred(items, width).map((label) => moved(label, rectOf(block))),
    };
  };
  return { element, read };
}

async function arrange(sheet: Sheet, labelLayer: string): Promise<Drawing> {
  const outline = outlineOf(sheet);
  const states = [
    ...childrenOf(sheet.root).map((state) => statePart(state, sheet, outline)),
    ...outline.exits.map((state) => fixedPart(heading(state, "exit"))),
  ];
  const arrows = outline.arrows.map((arrow) => arrowPart(arrow, sheet.folded ? FLAT : NARROW));
  const graph = {
    id: "sheet",
    layoutOptions: { ...padding(MARGIN, MARGIN), "elk.hierarchyHandling": "INCLUDE_CHILDREN" },
    children: states.map(({ element }) => element),
    edges: arrows.map(({ element }) => element),
  };
  await new elk.default().layout(graph, {
    layoutOptions: { ...OPTIONS, "elk.layered.edgeLabels.centerLabelPlacementStrategy": labelLayer },
  });

  const { width, height } = rectOf(graph);
  const boxes = states.flatMap((part) => part.read());
  const routes = arrows.map((part) => part.read());
  const everywhere = outline.notes.get(sheet.root);
  if (!everywhere) return { width, height, boxes, routes };

  const inner = width - 2 * MARGIN;
  const panel = heading(sheet.root, "panel", everywhere, inner - 2 * PAD);
  boxes.push(placed(panel, { x: MARGIN, y: height, width: inner, height: panel.height }));
  return { width, height: height + panel.height + MARGIN, boxes, routes };
}

/** Where the labels of long arrows go decides the width, and no one rule suits every sheet. */
export async function layOut(sheet: Sheet): Promise<Drawing> {
  const packed = await arrange(sheet, "SPACE_EFFICIENT_LAYER");
  const middle = await arrange(sheet, "CENTER_LAYER");
  return middle.width < packed.width ? middle : packed;
}
