import type { FunctionComponent, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Pending } from "../../parts.tsx";
import type { Overview } from "../../protocol.ts";
import { InboxTasks } from "../../tasks/tasks.tsx";
import { HOLDS_STILL } from "./cards.tsx";
import { PairingRequests } from "./pairing.tsx";
import { Unanswered } from "./unanswered.tsx";

export interface SectionProps {
  overview: Overview;
  /** Those of the page's address. */
  params: URLSearchParams;
}

/** From the top down. Each draws its panels. */
const SECTIONS: FunctionComponent<SectionProps>[] = [InboxTasks, PairingRequests, Unanswered];

export function Inbox({
  data,
  problem,
  params,
}: {
  data?: Overview;
  problem?: string;
  params: URLSearchParams;
}): VNode {
  const page = useRef<HTMLElement>(null);
  // A link to a fate or to a page of the last section means that section, however much is above it.
  const place = params.toString();
  useLayoutEffect(() => {
    if (place !== "") page.current?.lastElementChild?.scrollIntoView({ block: "nearest" });
  }, [place, data !== undefined]);

  return (
    <main class="page narrow" ref={page} {...HOLDS_STILL}>
      {data ? (
        SECTIONS.map((Section, index) => <Section key={index} overview={data} params={params} />)
      ) : (
        <Pending problem={problem} />
      )}
    </main>
  );
}
