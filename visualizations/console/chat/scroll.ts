import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const NEAR_END_PX = 60;

/**
 * Keeps a transcript at its end until the reader scrolls away, and again once they send something. When earlier
 * entries are put in front, what they were reading stays where it was.
 */
export function useScroll(firstId: number, isSending: boolean): RefObject<HTMLDivElement | null> {
  const ref = useRef<HTMLDivElement>(null);
  const { current: last } = useRef({ follows: true, firstId, height: 0 });
  const follow = (): void => {
    if (last.follows) ref.current?.scrollTo(0, ref.current.scrollHeight);
  };

  useLayoutEffect(() => {
    const box = ref.current;
    if (!box) return undefined;
    // Only a move upwards is the reader's: a scroll event also comes late for content that has grown since.
    let top = 0;
    box.onscroll = () => {
      const isNearEnd = box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END_PX;
      last.follows = isNearEnd || (last.follows && box.scrollTop >= top);
      top = box.scrollTop;
    };
    const resizes = new ResizeObserver(follow);
    resizes.observe(box);
    return () => resizes.disconnect();
  }, []);

  useLayoutEffect(() => {
    const height = ref.current?.scrollHeight ?? 0;
    if (firstId < last.firstId) ref.current?.scrollBy(0, height - last.height);
    Object.assign(last, { follows: last.follows || isSending, firstId, height });
    follow();
  });
  return ref;
}
