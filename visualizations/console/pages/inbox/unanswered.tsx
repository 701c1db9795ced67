import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { plural } from "../../format.ts";
import { hrefOf, useView } from "../../hooks.ts";
import { call } from "../../live.ts";
import { Badge, Empty, Panel, Pending } from "../../parts.tsx";
import { type Overview, UNANSWERED_FATES, type UnansweredFilter } from "../../protocol.ts";
import { Actions, Result, useActing } from "./card.tsx";
import { Cards } from "./cards.tsx";
import { UnansweredCard } from "./unanswered-card.tsx";

const FILTERS: UnansweredFilter[] = ["waiting", ...UNANSWERED_FATES];
/** The gateway follows no more retries than this. */
const MOST_FOLLOWED = 200;

interface Place {
  fate?: UnansweredFilter;
  before?: string;
}

const hrefTo = ({ fate, before }: Place): string =>
  hrefOf("inbox", { ...(fate && { fate }), ...(before && { before }) });

function DismissAll(): VNode {
  const acting = useActing(() => {});
  const run = (): Promise<{ text: string }> =>
    call("console.dismiss", { all: true }).then(({ dismissed }) => ({
      text: `Dismissed ${plural(dismissed, "failure")}.`,
    }));
  return (
    <div class="card sweep">
      <p class="body muted">Each of these counts as waiting until you retry or dismiss it.</p>
      <Actions actions={[{ label: "Dismiss all", run }]} acting={acting} off={acting.isBusy} />
      <Result acting={acting} />
    </div>
  );
}

function List({ fate, before }: Place): VNode {
  const [follow, setFollow] = useState<string[]>([]);
  const { data, problem } = useView("unanswered", { fate, before, follow });
  // Following a retry starts the watch afresh, and the cards must outlast that.
  const last = useRef(data);
  const page = (last.current = data ?? last.current);
  if (!page) return <Pending problem={problem} />;

  const empty = (
    <Empty>
      {fate === "waiting" ? "No failure is waiting." : `No message here ${fate ? `is ${fate}` : "went unanswered"}.`}
    </Empty>
  );
  const add = (id: string): void => setFollow((ids) => [...ids, id].slice(-MOST_FOLLOWED));
  return (
    <>
      {problem && <Pending problem={problem} />}
      {fate === "waiting" && <DismissAll />}
      <Cards rows={page.messages} keyOf={({ id }) => id} empty={empty}>
        {(row, keep) => <UnansweredCard row={row} keep={keep} followed={page.followed} follow={add} />}
      </Cards>
      {(before ?? page.next) && (
        <footer class="tabs">
          <span class="grow muted">{page.next ? "There are older ones." : "These are the oldest."}</span>
          {before && <a href={hrefTo({ fate })}>Newest</a>}
          {page.next && <a href={hrefTo({ fate, before: page.next })}>Older</a>}
        </footer>
      )}
    </>
  );
}

export function Unanswered({ overview, params }: { overview: Overview; params: URLSearchParams }): VNode {
  const fate = FILTERS.find((name) => name === params.get("fate"));
  const before = params.get("before") ?? undefined;
  return (
    <Panel title="Unanswered messages">
      <nav class="tabs filters" aria-label="Fates">
        {[undefined, ...FILTERS].map((name) => (
          <a key={name} href={hrefTo({ fate: name })} aria-current={name === fate ? "true" : undefined}>
            {name ?? "all"}
            {name === "waiting" && <Badge count={overview.waiting.failures} title="Failures to retry or dismiss" />}
          </a>
        ))}
      </nav>
      <List key={`${fate} ${before}`} fate={fate} before={before} />
    </Panel>
  );
}
