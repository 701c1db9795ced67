import { createAtom } from "@xstate/store";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const WIDTH_KEY = "chartroom.chatWidth";
const CHART_KEY = "chartroom.hidesChart";

/** In percent of the workspace. */
const WIDTHS = { least: 20, most: 70, step: 4 };

interface Layout {
  /** Unset until the operator has chosen one. */
  chatWidth: number | undefined;
  hidesChart: boolean;
}

export const layout = createAtom<Layout>({
  chatWidth: Number(localStorage.getItem(WIDTH_KEY)) || undefined,
  hidesChart: localStorage.getItem(CHART_KEY) === "true",
});

function change(changes: Partial<Layout>): void {
  const changed = { ...layout.get(), ...changes };
  layout.set(changed);
  localStorage.setItem(WIDTH_KEY, String(changed.chatWidth ?? ""));
  localStorage.setItem(CHART_KEY, String(changed.hidesChart));
}

export function ChartToggle({ isHidden, onToggle }: { isHidden: boolean; onToggle(this: void): void }): VNode {
  const toggle = (): void => {
    change({ hidesChart: !isHidden });
    onToggle();
  };
  return (
    <button type="button" class="plain chart-toggle" onClick={toggle}>
      {isHidden ? "Show chart" : "Hide chart"}
    </button>
  );
}

/** The edge between the chat and the chart. A drag or the arrow keys move it, and a double click puts it back. */
export function Divider({ chatWidth }: Pick<Layout, "chatWidth">): VNode {
  const ref = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  const shareAt = (x: number): number => (100 * x) / (ref.current?.parentElement?.clientWidth ?? 1);
  // The style sheet keeps room for the other panels, so the edge may be short of where it was put.
  const measure = (): number => Math.round(shareAt(ref.current?.getBoundingClientRect().left ?? 0));
  useLayoutEffect(() => setWidth(measure()), [chatWidth]);

  const moveTo = (share: number): void => change({ chatWidth: Math.min(WIDTHS.most, Math.max(WIDTHS.least, share)) });
  const press = (event: KeyboardEvent): void => {
    if (event.key !== "ArrowLeft" && event.key !== "ArrowRight") return;
    event.preventDefault();
    moveTo(measure() + (event.key === "ArrowLeft" ? -WIDTHS.step : WIDTHS.step));
  };
  return (
    <div
      ref={ref}
      class="divider"
      role="separator"
      tabIndex={0}
      title="Drag to widen the chat"
      aria-label="Width of the chat"
      aria-orientation="vertical"
      aria-valuemin={WIDTHS.least}
      aria-valuemax={WIDTHS.most}
      aria-valuenow={width}
      onPointerDown={({ currentTarget, pointerId }) => currentTarget.setPointerCapture(pointerId)}
      onPointerMove={({ currentTarget, pointerId, clientX }) =>
        currentTarget.hasPointerCapture(pointerId) && moveTo(shareAt(clientX))
      }
      onDblClick={() => change({ chatWidth: undefined })}
      onKeyDown={press}
    />
  );
}
