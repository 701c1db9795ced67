import {
  type Box,
  type Drawing,
  FONT,
  LINE_HEIGHT,
  type Placed,
  type Point,
  type Rect,
  type Route,
  type SetLabel,
} from "./drawing.ts";
import { isInitial } from "./sheets.ts";

const CORNER = 7;

const round = (value: number): number => Math.round(value * 10) / 10;
const escape = (text: string): string => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
const at = ({ x, y }: Point): string => `${round(x)} ${round(y)}`;

function tag(name: string, attributes: Record<string, string | number>, ...content: string[]): string {
  const written = Object.entries(attributes).map(
    ([key, value]) => ` ${key}="${typeof value === "number" ? round(value) : escape(value)}"`,
  );
  return `<${name}${written.join("")}${content.length > 0 ? `>${content.join("")}</${name}>` : "/>"}`;
}

const rect = ({ x, y, width, height }: Rect, rx: number): string => tag("rect", { x, y, width, height, rx });

/** `y` is the middle of the line. */
const text = (words: string, { x, y }: Point, size: number, className: string): string =>
  tag("text", { class: className, x, y: y + 0.35 * size, "font-size": size }, escape(words));

function drawLabel(label: Placed<SetLabel>): string {
  const lines = label.lines.map((words, index) => {
    const middle = { x: label.x + label.width / 2, y: label.y + (index + 0.5) * LINE_HEIGHT };
    return text(words, middle, FONT.label, words === label.caption ? "caption" : "trigger");
  });
  const attributes = { class: label.caption ? "label named" : "label", "data-transition": label.ids.join(" ") };
  return tag("g", attributes, tag("title", {}, escape(label.tooltip)), rect(label, 4), ...lines);
}

function drawBox(box: Box): string {
  const { state, kind, name } = box;
  const y = name.y + name.height / 2;
  return tag(
    "g",
    { class: `state ${kind}`, ...(kind !== "panel" && { "data-state": state.path.join(".") }) },
    state.description ? tag("title", {}, escape(state.description)) : "",
    rect(box, 6),
    isInitial(state) ? tag("circle", { cx: name.x - 8, cy: y, r: 3 }) : "",
    text(name.text, { x: name.x, y }, FONT[kind], "name"),
    ...box.notes.map(drawLabel),
  );
}

/** The point that is `distance` from `from` on the way to `to`, but no further than halfway. */
function towards(from: Point, to: Point, distance: number): Point {
  const share = Math.min(distance / (Math.abs(to.x - from.x) + Math.abs(to.y - from.y)), 0.5);
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

function arrowhead(from: Point, tip: Point): string {
  const dx = Math.sign(round(tip.x - from.x));
  const dy = Math.sign(round(tip.y - from.y));
  const wing = (side: number): string => at({ x: tip.x - 7 * dx + side * dy, y: tip.y - 7 * dy + side * dx });
  return tag("path", { class: "head", d: `M${at(tip)}L${wing(3.5)}L${wing(-3.5)}Z` });
}

function drawRoute({ points, labels }: Route): string {
  let head = "";
  const steps = points.map((point, index) => {
    const before = points[index - 1];
    const after = points[index + 1];
    if (!before) return `M${at(point)}`;
    if (after) return `L${at(towards(point, before, CORNER))}Q${at(point)} ${at(towards(point, after, CORNER))}`;
    head = arrowhead(before, point);
    return `L${at(towards(point, before, 4))}`;
  });
  const line = tag("path", { class: "line", d: steps.join("") });
  return tag("g", { class: "arrow" }, line, head, ...labels.map(drawLabel));
}

/** A file that stands alone, given `css`. The live chart drops that and styles the same elements from the page. */
export function toSvg(title: string, drawing: Drawing, css: string): string {
  const width = Math.ceil(drawing.width);
  const height = Math.ceil(drawing.height);
  const content = [
    tag("style", {}, `\n${css}`),
    tag("rect", { class: "paper", width, height, rx: 12 }),
    ...drawing.boxes.map(drawBox),
    ...drawing.routes.map(drawRoute),
  ];
  const attributes = {
    xmlns: "http://www.w3.org/2000/svg",
    class: "diagram",
    role: "img",
    "aria-label": title,
    viewBox: `0 0 ${width} ${height}`,
    width,
    height,
  };
  return `${tag("svg", attributes, `\n${content.join("\n")}\n`)}\n`;
}
