import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const NEAR_END_PX = 60;

interface Place {
  follows: boolean;
  /** The first item in view, and how far down the transcript it was. */
  anchor?: { item: HTMLElement; top: number };
}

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
  const { current: place } = useRef<Place>({ follows: true });
  const keepPlace = (): void => {
    const box = ref.current;
    if (!box) return;
    const { follows, anchor } = place;
    if (follows) box.scrollTo(0, box.scrollHeight);
    else if (anchor?.item.isConnected && anchor.item.offsetTop !== anchor.top)
      box.scrollBy(0, anchor.item.offsetTop - anchor.top);
    place.anchor = follows ? undefined : anchorIn(box);
  };

  useLayoutEffect(() => {
    const box = ref.current;
    if (!box) return undefined;
    // Only a move upwards is the reader's: a scroll event also comes late for content that has grown since.
    let top = 0;
    box.onscroll = () => {
      const isNearEnd = box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END_PX;
      place.follows = isNearEnd || (place.follows && box.scrollTop >= top);
      if (!place.follows) keepPlace();
      top = box.scrollTop;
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
