import type { VNode } from "preact";
import { useId, useState } from "preact/hooks";
import { ago, duration, moment, plural } from "../format.ts";
import { hrefOf, useNow } from "../hooks.ts";
import type { JobView } from "../job-protocol.ts";
import { deliveryInWords, makerInWords } from "../job-words.ts";
import { call } from "../live.ts";
import { Pill } from "../parts.tsx";
import { type Outcome, Result, useActing } from "./inbox/card.tsx";

function Mark({ job: { running, disabled, failures } }: { job: JobView }): VNode {
  if (running) return <Pill name="running" />;
  if (disabled !== undefined) return <Pill name="disabled" />;
  return failures > 0 ? <Pill name="failing" tone="bad" /> : <Pill name="scheduled" tone="good" />;
}

function Runs({ job }: { job: JobView }): VNode {
  const { nextAt, disabled, running, last, failures, sessionKey } = job;
  const now = useNow(1000);
  const link = (turn: string): VNode => (
    <a href={hrefOf("sessions", { key: sessionKey })} title="Open its session">
      {turn}
    </a>
  );
  const wait = nextAt !== null && nextAt > now ? `in ${duration(Math.ceil((nextAt - now) / 1000) * 1000)}` : "due";
  return (
    <dl class="runs">
      <dt>Next run</dt>
      <dd>{nextAt === null ? `None${disabled ? `: ${disabled}` : ""}` : `${moment(nextAt)}, ${wait}`}</dd>
      {running && (
        <>
          <dt>Running</dt>
          <dd>
            {link(running.turn)}, since {moment(running.since)}
          </dd>
        </>
      )}
      <dt>Last run</dt>
      <dd>
        {last ? (
          <>
            <Pill name={last.fate} /> <time title={moment(last.at)}>{ago(now - last.at)}</time>
            {last.turn && <> · {link(last.turn)}</>}
            {failures > 0 && <strong class="warning"> · {plural(failures, "failure")} in a row</strong>}
            {last.fate !== "answered" && (
              <p class="why muted">
                {last.reason} {last.key && <code class="key">{last.key}</code>}
              </p>
            )}
          </>
        ) : (
          "Never"
        )}
      </dd>
    </dl>
  );
}

/** A card that has been acted on stays after its job has left the page, and then shows what the action returned. */
export function JobCard(props: { job: JobView; isListed: boolean; keep(this: void): void }): VNode {
  const acting = useActing(props.keep);
  const [changed, setChanged] = useState<JobView>();
  const [removal, setRemoval] = useState<"asked" | "done">();
  const heading = useId();
  const job = props.isListed ? props.job : { ...(changed ?? props.job), running: undefined };
  const { id, name, kind, agentId, maker, configKey, message, disabled } = job;
  const gone = removal === "done" ? "removed" : !props.isListed && !changed && "left this page";
  const off = acting.isBusy || removal === "done";

  async function runNow(): Promise<Outcome> {
    const { turn, problem } = await call("console.runJob", { id });
    return problem ? { text: `The run ${turn} failed:`, warning: problem } : { text: `Started the run ${turn}.` };
  }
  async function toggle(): Promise<Outcome> {
    const after = await call(disabled === undefined ? "console.disableJob" : "console.enableJob", { id });
    setChanged(after);
    return { text: after.disabled === undefined ? "Enabled." : "Disabled.", warning: after.warnings.join(" ") };
  }
  async function remove(): Promise<Outcome> {
    if (removal === undefined) {
      setRemoval("asked");
      return { text: "", warning: "A removal cannot be undone. Press Confirm to remove it." };
    }
    const { warnings } = await call("console.removeJob", { id });
    setChanged({ ...job, nextAt: null, disabled: "it has been removed" });
    setRemoval("done");
    return { text: "Removed.", warning: warnings.join(" ") };
  }
  // Each button stays the same element as its label changes, and so keeps the keyboard's focus.
  const button = (label: string, run: () => Promise<Outcome>): VNode => {
    const press = ({ detail }: MouseEvent): void => {
      if (off || detail > 1) return;
      if (run !== remove) setRemoval(undefined);
      acting.start({ label, run });
    };
    return (
      <button type="button" aria-disabled={off} onClick={press}>
        {label}
      </button>
    );
  };

  return (
    <article class="card" aria-labelledby={heading} aria-busy={acting.isBusy}>
      <header>
        <div class="grow">
          <h3 id={heading}>
            <bdi>{name}</bdi>
          </h3>
          <small>
            {kind} <code>{id}</code> of {agentId} · {job.schedule} · answers to <bdi>{deliveryInWords(job)}</bdi>
            {maker && (
              <>
                {" "}
                · set by <bdi>{makerInWords(maker)}</bdi>
              </>
            )}
          </small>
        </div>
        {gone ? <Pill name={gone} /> : <Mark job={job} />}
      </header>
      <div class="body">
        <blockquote dir="auto">{message}</blockquote>
        <Runs job={job} />
        {configKey && (
          <p class="muted advice">
            To change or stop it, set <code class="key">{configKey}.every</code>.
          </p>
        )}
      </div>
      <div class="actions">
        {button("Run now", runNow)}
        {!configKey && button(disabled === undefined ? "Disable" : "Enable", toggle)}
        {!configKey && button(removal === "asked" ? "Confirm" : "Remove", remove)}
      </div>
      <Result acting={acting} />
    </article>
  );
}
