import { readdir, readFile } from "node:fs/promises";
import { createMachine } from "xstate";
import { describe, expect, test } from "vitest";
import { transitionId } from "../../visualizations/chart/taken.ts";
import { diagramFiles } from "../../visualizations/diagrams/generate/files.ts";
import { transitionsOf } from "../../visualizations/diagrams/generate/labels.ts";
import { layOut } from "../../visualizations/diagrams/generate/layout.ts";
import { isWithin, SHEETS, statesUnder } from "../../visualizations/diagrams/generate/sheets.ts";
import { toSvg } from "../../visualizations/diagrams/generate/svg.ts";

const read = (path) => readFile(path, "utf8");
const drawn = await Promise.all(SHEETS.map(async (sheet) => ({ ...sheet, ...(await layOut(sheet)) })));

const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
const contains = (outer, { x, y, width = 0, height = 0 }) =>
  x >= outer.x && y >= outer.y && x + width <= outer.x + outer.width && y + height <= outer.y + outer.height;
const grown = (rect, by) => ({
  x: rect.x - by,
  y: rect.y - by,
  width: rect.width + 2 * by,
  height: rect.height + 2 * by,
});
const pairs = (items) => items.flatMap((a, index) => items.slice(index + 1).map((b) => [a, b]));
const labelsOf = ({ boxes, routes }) => [
  ...boxes.flatMap(({ notes }) => notes),
  ...routes.flatMap(({ labels }) => labels),
];
const textsOf = (sheet) => [...sheet.boxes.map(({ name }) => name), ...labelsOf(sheet)];
const segmentsOf = ({ points }) =>
  points.slice(1).map(({ x, y }, index) => {
    const from = points[index];
    return {
      x: Math.min(x, from.x),
      y: Math.min(y, from.y),
      width: Math.abs(x - from.x),
      height: Math.abs(y - from.y),
    };
  });
const nameOf = ({ source, target }) => `${source.key} → ${target.key}`;

test("the committed diagrams are those of today's machines", async () => {
  const files = await diagramFiles(read);
  const committed = (await readdir("visualizations/diagrams")).filter((name) => /\.(svg|mmd)$/.test(name));
  expect(committed.toSorted()).toEqual([...files.keys()].toSorted());
  for (const [name, content] of files) {
    const isFresh = (await read(`visualizations/diagrams/${name}`)) === content;
    expect(isFresh, `${name} is stale. Run \`npm run diagrams\``).toBe(true);
  }
});

describe.each(drawn)("the $name sheet", (sheet) => {
  const { boxes, routes } = sheet;
  const solid = boxes.filter(({ kind }) => kind !== "group" && kind !== "region");

  test("has no text on other text", () => {
    const clashes = pairs(textsOf(sheet)).filter(([a, b]) => overlap(a, b));
    expect(clashes.map(([a, b]) => [a.text, b.text])).toEqual([]);
  });

  test("keeps each name and note in its state, and everything on the sheet", () => {
    const spilt = boxes.flatMap((box) => [box.name, ...box.notes].filter((text) => !contains(box, text)));
    const page = { x: 0, y: 0, width: sheet.width, height: sheet.height };
    const outside = [...boxes, ...textsOf(sheet), ...routes.flatMap(segmentsOf)].filter(
      (rect) => !contains(page, rect),
    );
    expect([...spilt, ...outside]).toEqual([]);
  });

  test("nests the states as the machine does", () => {
    const nests = (a, b) => a.kind !== "panel" && isWithin(b.state, a.state);
    const wrong = pairs(boxes).filter(([a, b]) => (nests(a, b) ? !contains(a, b) : overlap(a, b)));
    expect(wrong.map(([a, b]) => [a.name.text, b.name.text])).toEqual([]);
  });

  test("runs no arrow through a state or through text other than its own", () => {
    const crossed = routes.flatMap((route) => {
      const obstacles = [...solid, ...textsOf(sheet).filter((text) => !route.labels.includes(text))];
      const hit = obstacles.filter((rect) => segmentsOf(route).some((line) => overlap(line, grown(rect, -0.5))));
      return hit.map((rect) => [nameOf(route), rect.text ?? rect.name.text]);
    });
    expect(crossed).toEqual([]);
  });

  test("puts labels on their arrow, clear of states and their borders", () => {
    const isClear = (label) =>
      boxes.every((box) => !overlap(box, label) || (!solid.includes(box) && contains(box, label)));
    const isPlaced = (route) =>
      route.labels.every(isClear) &&
      segmentsOf(route).some((line) => route.labels.some((label) => overlap(line, label)));
    expect(routes.filter((route) => !isPlaced(route)).map(nameOf)).toEqual([]);
  });

  test("draws each arrow from the edge of its source to the edge of its target", () => {
    const touches = (state, point) => {
      const box = boxes.find((other) => other.state === state);
      return contains(grown(box, 1), point) && !contains(grown(box, -1), point);
    };
    const astray = routes.filter(
      ({ source, target, points }) => !touches(source, points[0]) || !touches(target, points.at(-1)),
    );
    expect(astray.map(nameOf)).toEqual([]);
  });
});

test.each(SHEETS.filter(({ root }) => !root.parent))(
  "every transition of $name is on one of its sheets",
  ({ root }) => {
    const sheets = drawn.filter((sheet) => isWithin(sheet.root, root));
    const shown = new Set(sheets.flatMap(labelsOf).flatMap(({ ids }) => ids));
    expect(shown).toEqual(new Set(statesUnder(root).flatMap(transitionsOf).map(transitionId)));
  },
);

describe("the session at a glance", () => {
  const session = drawn.find(({ name }) => name === "session");

  test("keeps its main states readable in half a laptop screen", () => {
    // What the console leaves for the chart in a window of 1366 by 720.
    const scale = Math.min(690 / session.width, 530 / session.height);
    const svg = toSvg("", session, "");
    for (const state of ["idle", "debouncing", "running", "steering", "draining"]) {
      const [, size] = new RegExp(`font-size="(\\d+)">${state}<`).exec(svg);
      expect(size * scale).toBeGreaterThanOrEqual(14);
    }
  });

  test("names the overflow policies and the recovery retry", () => {
    expect(labelsOf(session).map(({ lines }) => lines)).toEqual(
      expect.arrayContaining([
        ["[overflowNew]", "refuse the newest"],
        ["[overflowOld]", "drop the oldest"],
        ["[overflowSummarize]", "summarize the oldest"],
        ["[finalIsStranded]", "recovery retry"],
      ]),
    );
  });
});

test("a description stays text", async () => {
  const { root } = createMachine({ initial: "a", states: { a: { description: 'x < y & "z"' } } });
  expect(toSvg("", await layOut({ root }), "")).toContain("<title>x &#60; y &#38; &#34;z&#34;</title>");
});

test("a guard without a name is refused", async () => {
  const { root } = createMachine({
    initial: "a",
    states: { a: { on: { go: { guard: () => true, target: "b" } } }, b: {} },
  });
  await expect(layOut({ root })).rejects.toThrow("A guard or action of a/go/0 has no name");
});
