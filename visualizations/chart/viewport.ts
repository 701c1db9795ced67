import Panzoom, { type PanzoomObject } from "@panzoom/panzoom";

const PAN_STEP = 48;

/** Shows one drawing at a time, fitted at first, and lets a mouse, fingers or the keyboard pan and zoom it. */
export class Viewport {
  readonly element = document.createElement("div");
  readonly #stage = document.createElement("div");
  readonly #panzoom: PanzoomObject;

  constructor(parent: HTMLElement) {
    const { element } = this;
    Object.assign(element, { className: "chart-viewport", tabIndex: 0, role: "group" });
    element.ariaLabel = "Statechart. Arrow keys pan, plus and minus zoom, and 0 fits it.";
    element.append(this.#stage);
    parent.append(element);
    // Until it is zoomed, a finger on the chart scrolls the page.
    const options = { minScale: 1, maxScale: 6, contain: "outside", cursor: "", touchAction: "" } as const;
    this.#panzoom = Panzoom(this.#stage, options);
    this.#stage.addEventListener("panzoomchange", () =>
      element.classList.toggle("zoomed", this.#panzoom.getScale() > 1),
    );
    element.addEventListener("wheel", (event) => this.#panzoom.zoomWithWheel(event), { passive: false });
    element.addEventListener("keydown", (event) => this.#press(event));
  }

  show(drawing: Element): void {
    this.#stage.replaceChildren(drawing);
    this.fit();
  }

  zoomIn(): void {
    this.#panzoom.zoomIn({ animate: false });
  }

  zoomOut(): void {
    this.#panzoom.zoomOut({ animate: false });
  }

  fit(): void {
    this.#panzoom.reset({ animate: false });
  }

  #press(event: KeyboardEvent): void {
    const step = PAN_STEP / this.#panzoom.getScale();
    const pan = (x: number, y: number) => (): void => void this.#panzoom.pan(x, y, { relative: true });
    const actions: Partial<Record<string, () => void>> = {
      ArrowLeft: pan(step, 0),
      ArrowRight: pan(-step, 0),
      ArrowUp: pan(0, step),
      ArrowDown: pan(0, -step),
      "+": () => this.zoomIn(),
      "=": () => this.zoomIn(),
      "-": () => this.zoomOut(),
      "0": () => this.fit(),
    };
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}
