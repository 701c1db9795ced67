import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const NEAR_END_PX = 60;

interface Place {
  follows: boolean;
  /** How far it was scrolled when last looked at. */
  scrollTop: number;
  /** The first item in view, and how far down the transcript it was. */
  anchor?: { item: HTMLElement; top: number };
}

const isNearEnd = (box: HTMLElement): boolean => box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END_PX;

function anchorIn(box: HTMLElement): Place["anchor"] {
  const items = [...box.querySelectorAll<HTMLElement>('[role="log"] > *')];
  const item = items.find(({ offsetTop, offsetHeight }) => offsetTop + offsetHeight > box.scrollTop);
  return item && { item, top: item.offsetTop };
}

/**
 * Keeps a transcript at its end until the reader scrolls away, and again once they send something. When earlier
 * entries, labels or images appear above, what they were reading stays where it was.
 */
export function useScroll(isSending: boolean): RefObject<HTMLDivElement | null> {
  const ref = useRef<HTMLDivElement>(null);
  const { current: place } = useRef<Place>({ follows: true, scrollTop: 0 });
  const keepPlace = (): void => {
    const box = ref.current;
    if (!box) return;
    // Only a move upwards is the reader's. Its scroll event may come after the next render, so it is looked for here.
    if (box.scrollTop < place.scrollTop && !isNearEnd(box)) place.follows = false;
    const { follows, anchor } = place;
    if (follows) box.scrollTo(0, box.scrollHeight);
    else if (anchor?.item.isConnected && anchor.item.offsetTop !== anchor.top)
      box.scrollBy(0, anchor.item.offsetTop - anchor.top);
    place.anchor = follows ? undefined : anchorIn(box);
    place.scrollTop = box.scrollTop;
  };

  useLayoutEffect(() => {
    const box = ref.current;
    if (!box) return undefined;
    box.onscroll = () => {
      if (!isNearEnd(box)) return keepPlace();
      place.follows = true;
      place.scrollTop = box.scrollTop;
    };
    const resizes = new ResizeObserver(keepPlace);
    for (const element of [box, ...box.children]) resizes.observe(element);
    return () => resizes.disconnect();
  }, []);

  useLayoutEffect(() => {
    place.follows ||= isSending;
    keepPlace();
  });
  return ref;
}
