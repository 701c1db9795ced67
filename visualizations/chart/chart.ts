import type { StateValue } from "xstate";
import type { Position } from "../console/protocol.ts";
import connection from "../diagrams/connection.svg" with { type: "text" };
import delivery from "../diagrams/delivery.svg" with { type: "text" };
import router from "../diagrams/router.svg" with { type: "text" };
import sessionStep from "../diagrams/session-step.svg" with { type: "text" };
import sessionSuspended from "../diagrams/session-suspended.svg" with { type: "text" };
import session from "../diagrams/session.svg" with { type: "text" };
import { Viewport } from "./viewport.ts";

/** Each machine's drawings, by the name on their button. */
const SHEETS = {
  session: { Session: session, "Steps of a run": sessionStep, Suspended: sessionSuspended },
  router: { Router: router },
  delivery: { Delivery: delivery },
  connection: { Connection: connection },
};

/** The path of each state in `value`, parents included. */
function pathsOf(value: StateValue = {}): string[] {
  if (typeof value === "string") return [value];
  return Object.entries(value).flatMap(([key, inner]) => [key, ...pathsOf(inner).map((path) => `${key}.${path}`)]);
}

/** The page's policy forbids a file's own style sheet, so it goes before the markup is parsed. */
function parse(svg: string): Element {
  return new DOMParser().parseFromString(svg.replace(/<style>.*<\/style>/s, ""), "image/svg+xml").documentElement;
}

function button(text: string, name: string, action: () => void): HTMLButtonElement {
  const properties = { type: "button", textContent: text, title: name, ariaLabel: name, onclick: action };
  return Object.assign(document.createElement("button"), properties);
}

function group(className: string, ...children: Element[]): HTMLElement {
  const created = Object.assign(document.createElement("div"), { className });
  created.append(...children);
  return created;
}

/** A machine's diagram, live. It fills `container`, which needs a height. */
export class Chart {
  readonly #drawings: Element[] = [];

  constructor(container: HTMLElement, machine: keyof typeof SHEETS) {
    const tabs = group("chart-tabs");
    const zoom = group("chart-zoom");
    const frame = group("statechart", group("chart-bar", tabs, zoom));
    container.append(frame);
    const viewport = new Viewport(frame);

    const choices = Object.entries(SHEETS[machine]).map(([name, svg]) => {
      const drawing = parse(svg);
      this.#drawings.push(drawing);
      const choice = button(name, name, () => {
        for (const other of choices) other.ariaPressed = String(other === choice);
        frame.dataset.sheet = name;
        viewport.show(drawing);
      });
      return choice;
    });
    choices[0]?.click();
    if (choices.length > 1) tabs.append(...choices);
    zoom.append(
      button("−", "Zoom out", () => viewport.zoomOut()),
      button("+", "Zoom in", () => viewport.zoomIn()),
      button("Fit", "Fit the chart", () => viewport.fit()),
    );
  }

  show({ value, previous, event, taken = [] }: Position): void {
    const active = pathsOf(value);
    const left = [...pathsOf(previous), ...taken.map((id) => id.split("/")[0])];
    const description = `Now in ${active.join(", ")}${event ? `, after ${event}` : ""}`;
    for (const drawing of this.#drawings) {
      drawing.ariaLabel = description;
      for (const state of drawing.querySelectorAll<SVGElement>("[data-state]")) {
        const path = state.dataset.state ?? "";
        state.classList.toggle("active", active.includes(path));
        state.classList.toggle("left", !active.includes(path) && left.includes(path));
      }
      for (const label of drawing.querySelectorAll<SVGElement>("[data-transition]")) {
        const ids = label.dataset.transition?.split(" ") ?? [];
        const isTaken = ids.some((id) => taken.includes(id));
        label.classList.toggle("taken", isTaken);
      }
    }
  }
}
