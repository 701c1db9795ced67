import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/**
 * Props for a list that is scrolled as it was left, after Back or a reload. `place` names what it shows, and another
 * place starts at the top. Nothing can be scrolled until `isFilled`.
 */
export function useKeptScroll<List extends HTMLElement>(
  name: string,
  place: string,
  isFilled: boolean,
): { ref: RefObject<List | null>; onScroll(this: void): void } {
  const key = `chartroom.scroll.${name}`;
  const ref = useRef<List>(null);
  useLayoutEffect(() => {
    if (!isFilled || !ref.current) return;
    const [keptPlace, top] = JSON.parse(sessionStorage.getItem(key) ?? "[]") as [string?, number?];
    ref.current.scrollTop = keptPlace === place ? (top ?? 0) : 0;
    if (keptPlace !== place) sessionStorage.removeItem(key);
  }, [place, isFilled]);
  return {
    ref,
    onScroll() {
      if (isFilled) sessionStorage.setItem(key, JSON.stringify([place, ref.current?.scrollTop]));
    },
  };
}
