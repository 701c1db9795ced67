import { createAtom } from "@xstate/store";
import { type ComponentChildren, Fragment, type VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { useValue } from "../../hooks.ts";

const AIMING_MS = 600;
const AT_ONCE = 25;

const isAiming = createAtom(false);
let aimTimer: ReturnType<typeof setTimeout> | undefined;

function holdStill(): void {
  isAiming.set(true);
  clearTimeout(aimTimer);
  aimTimer = setTimeout(() => isAiming.set(false), AIMING_MS);
}

/** For a page with cards. While the pointer moves over it, none comes or goes. */
export const HOLDS_STILL = { onPointerMove: holdStill, onPointerDown: holdStill };

/** The rows that are live, with each kept one that is gone from them behind the row that it followed. */
function withKept<Row>(live: Row[], shown: Row[], keyOf: (row: Row) => string, kept: Set<string>): Row[] {
  const rows = [...live];
  let place = 0;
  for (const row of shown) {
    const found = rows.findIndex((other) => keyOf(other) === keyOf(row));
    if (found !== -1) place = found + 1;
    else if (kept.has(keyOf(row))) rows.splice(place++, 0, row);
  }
  return rows;
}

interface CardsProps<Row> {
  rows: Row[];
  keyOf(this: void, row: Row): string;
  empty: ComponentChildren;
  /** Draws one. `keep` is for its `useActing`. */
  children(this: void, row: Row, keep: () => void): VNode;
}

/** A live list in which a card that was acted on stays in its place, until the list leaves the screen. */
export function Cards<Row>(props: CardsProps<Row>): VNode {
  const { rows, keyOf, empty, children: draw } = props;
  const kept = useRef(new Set<string>()).current;
  const shown = useRef(rows);
  if (!useValue(isAiming)) shown.current = withKept(rows, shown.current, keyOf, kept);
  if (shown.current.length === 0) return <>{empty}</>;
  return (
    <div class="cards">
      {shown.current.map((row) => (
        <Fragment key={keyOf(row)}>{draw(row, () => void kept.add(keyOf(row)))}</Fragment>
      ))}
    </div>
  );
}

/** The same for a list that may be long, and so shows only its start until more is asked for. */
export function SomeCards<Row>({ rows, ...props }: CardsProps<Row>): VNode {
  const [most, setMost] = useState(AT_ONCE);
  return (
    <>
      <Cards {...props} rows={rows.slice(0, most)} />
      {rows.length > most && (
        <footer>
          <span class="grow muted">There are {rows.length - most} more.</span>
          <button type="button" onClick={() => setMost(most * 2)}>
            Show more
          </button>
        </footer>
      )}
    </>
  );
}
