import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { plural } from "../format.ts";
import { hrefOf, useView } from "../hooks.ts";
import type { JobView } from "../job-protocol.ts";
import { Empty, IconButton, Panel, Pending } from "../parts.tsx";
import { Cards, HOLDS_STILL } from "./inbox/cards.tsx";
import { JobCard } from "./job-card.tsx";

const PAGE_SIZE = 25;
const EXAMPLE = ["chartroom cron add --name brief", '--cron "0 9 * * *"', '--message "Plan my day."'].join(" \\\n  ");

const hrefTo = (failing: boolean, page = 1): string =>
  hrefOf("schedules", { ...(failing && { show: "failing" }), ...(page > 1 && { page: String(page) }) });

/** A run moves its job down the list. Cards keep their order all the same, so that none slips from under a finger. */
function Jobs({ jobs, empty }: { jobs: JobView[]; empty: VNode }): VNode {
  const order = useRef<string[]>([]);
  const placeOf = ({ id }: JobView): number => (order.current.includes(id) ? order.current.indexOf(id) : PAGE_SIZE);
  const rows = jobs.toSorted((a, b) => placeOf(a) - placeOf(b));
  order.current = rows.map(({ id }) => id);
  return (
    <Cards rows={rows} keyOf={({ id }) => id} empty={empty}>
      {(job, keep) => <JobCard job={job} isListed={order.current.includes(job.id)} keep={keep} />}
    </Cards>
  );
}

function NoJobs({ failing, total }: { failing: boolean; total: number }): VNode {
  if (total > 0) return <Empty title="The list ends before this page">It has {plural(total, "job")}.</Empty>;
  if (failing) return <Empty title="No job is failing">Nor has the gateway disabled any.</Empty>;
  return (
    <Empty title="Nothing is scheduled">
      Add a job on the command line:
      <code class="command">{EXAMPLE}</code>
      Reminders and heartbeats appear here too.
    </Empty>
  );
}

export function Schedules({ params }: { params: URLSearchParams }): VNode {
  const failing = params.get("show") === "failing";
  const page = Number(/^[1-9]\d{0,8}$/.exec(params.get("page") ?? "")?.[0] ?? 1);
  const { data, problem } = useView("jobs", { failing, offset: (page - 1) * PAGE_SIZE, limit: PAGE_SIZE });
  const pages = Math.max(1, Math.ceil((data?.total ?? 0) / PAGE_SIZE));
  const go = (to: number): void => void (location.hash = hrefTo(failing, to));
  const key = hrefTo(failing, page);
  const tools = (
    <nav class="tabs" aria-label="Which jobs">
      {[false, true].map((only) => (
        <a key={only} href={hrefTo(only)} aria-current={only === failing ? "true" : undefined}>
          {only ? "Failing" : "All"}
        </a>
      ))}
    </nav>
  );
  return (
    <main class="page fill schedules" {...HOLDS_STILL}>
      <Panel title="Schedules" tools={tools}>
        {data?.warnings.map((warning) => (
          <p key={warning} class="hint">
            {warning}
          </p>
        ))}
        <div class="scroll" key={key}>
          {data ? (
            <Jobs jobs={data.jobs} empty={<NoJobs failing={failing} total={data.total} />} />
          ) : (
            <Pending problem={problem} />
          )}
        </div>
        <footer>
          <span class="grow muted">{data && `Page ${page} of ${pages}, ${plural(data.total, "job")} in all`}</span>
          <IconButton
            icon="back"
            label="Previous page"
            off={page === 1}
            onClick={() => go(Math.min(page - 1, pages))}
          />
          <IconButton icon="forward" label="Next page" off={data?.next === undefined} onClick={() => go(page + 1)} />
        </footer>
      </Panel>
    </main>
  );
}
