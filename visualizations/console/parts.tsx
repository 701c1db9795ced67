import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { Chart } from "../chart/chart.ts";
import { duration } from "./format.ts";
import { useNow } from "./hooks.ts";
import { MOST_COUNTED, type Position, type WatchedMachine } from "./protocol.ts";

const TONES = {
  good: ["answered", "connected", "standby", "merged", "steered", "applied", "approved"],
  busy: ["running", "replying", "sending"],
  steer: ["steering", "owner", "takenOver", "taken_over"],
  wait: [
    "received",
    "transcribing",
    "checking",
    "debouncing",
    "queued",
    "awaitingSlot",
    "suspended",
    "draining",
    "connecting",
    "reconnecting",
    "withheld",
    "awaitingApproval",
    "awaitingReview",
  ],
  bad: ["aborting", "failed", "refused", "dropped", "set_aside", "lost", "stalled", "undelivered", "rejected", "stuck"],
};

/** A state or a fate, coloured by what it means. */
export function Pill({ name, tone }: { name: string; tone?: keyof typeof TONES }): VNode {
  const [usual] = Object.entries(TONES).find(([, names]) => names.includes(name)) ?? [];
  return (
    <span class="pill" data-tone={tone ?? usual}>
      {name}
    </span>
  );
}

export const shownCount = (count: number): string => (count < MOST_COUNTED ? String(count) : `${MOST_COUNTED - 1}+`);

export function Badge({ count, title }: { count: number; title: string }): VNode | null {
  if (count === 0) return null;
  return (
    <span class="badge" title={title}>
      {shownCount(count)}
    </span>
  );
}

const ICONS = {
  logo: "M4.5 3h6A2.5 2.5 0 0 1 13 5.5v2a2.5 2.5 0 0 1-2.5 2.5h-6A2.5 2.5 0 0 1 2 7.5v-2A2.5 2.5 0 0 1 4.5 3zM6 10v7.5h5M13.5 14h6a2.5 2.5 0 0 1 2.5 2.5v2a2.5 2.5 0 0 1-2.5 2.5h-6a2.5 2.5 0 0 1-2.5-2.5v-2a2.5 2.5 0 0 1 2.5-2.5z",
  back: "M15 5l-7 7 7 7",
  forward: "M9 5l7 7-7 7",
  send: "M12 19V5M6 11l6-6 6 6",
  stop: "M6 6h12v12H6z",
  inspect: "M3 12s3.3-6.5 9-6.5 9 6.5 9 6.5-3.3 6.5-9 6.5S3 12 3 12zM12 9.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5z",
  theme: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18v18M12 8h7.5M12 12h9M12 16h7.5",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
};

export function Icon({ name }: { name: keyof typeof ICONS }): VNode {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

export function IconButton(props: {
  icon: keyof typeof ICONS;
  label: string;
  off?: boolean;
  onClick(this: void): void;
}): VNode {
  const { icon, label, off = false, onClick } = props;
  // Unlike `disabled`, this lets the button keep the keyboard's focus.
  return (
    <button
      type="button"
      class="plain"
      title={label}
      aria-label={label}
      aria-disabled={off}
      onClick={off ? undefined : onClick}
    >
      <Icon name={icon} />
    </button>
  );
}

export function Panel(props: {
  title: string;
  class?: string;
  tools?: ComponentChildren;
  children: ComponentChildren;
}): VNode {
  const id = useId();
  return (
    <section class={`panel ${props.class ?? ""}`} aria-labelledby={id}>
      <header>
        <h2 id={id}>{props.title}</h2>
        {props.tools}
      </header>
      {props.children}
    </section>
  );
}

export function Empty({ title, children }: { title?: string; children: ComponentChildren }): VNode {
  return (
    <div class="empty">
      {title && <h3>{title}</h3>}
      <p>{children}</p>
    </div>
  );
}

/** The gateway's messages set commands between backticks. */
export function WithCode({ text }: { text: string }): VNode {
  return (
    <>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))}</>
  );
}

export function Problem({ text }: { text: string | undefined }): VNode | null {
  if (!text) return null;
  return (
    <p class="problem" role="alert">
      <WithCode text={text} />
    </p>
  );
}

/** Stands in for a view that has no data. */
export function Pending({ problem }: { problem: string | undefined }): VNode {
  return problem ? <Problem text={problem} /> : <p class="empty loading">Loading…</p>;
}

export function LiveChart({ machine, position }: { machine: "session" | WatchedMachine; position?: Position }): VNode {
  const container = useRef<HTMLDivElement>(null);
  const chart = useRef<Chart>(null);
  const { value = {}, previous, event, taken } = position ?? {};
  useLayoutEffect(() => {
    if (container.current) chart.current = new Chart(container.current, machine);
  }, [machine]);
  useLayoutEffect(
    () => chart.current?.show({ value, previous, event, taken }),
    [machine, JSON.stringify([value, previous, event, taken])],
  );
  return <div class="canvas" key={machine} ref={container} />;
}

const TIMERS: Partial<Record<string, string>> = {
  debounce: "the sender has stopped typing",
  quiet: "waiting messages may start",
  run: "the run times out",
  retry: "the next try",
  late: "people are told that it is late",
  backlog: "more of the backlog is read",
  approval: "the call is denied",
  takeover: "a takeover lapses",
  halt: "the stopped run is abandoned",
  sweep: "idle sessions go to sleep",
  shutdown: "runs are cut off",
  watchdog: "silence counts as a stall",
  wait: "the next send",
};

function Countdown({ due }: { due: number }): VNode {
  return <>{duration(due - useNow(100))}</>;
}

/** Counts down, unless `at` fixes the moment. */
export function Timers({ deadlines, at }: { deadlines: Partial<Record<string, number>>; at?: number }): VNode {
  const timers = Object.entries(deadlines);
  if (timers.length === 0) return <Empty>No timer is set.</Empty>;
  return (
    <ul class="rows">
      {timers.map(([name, due = 0]) => (
        <li key={name}>
          <code>{name}</code>
          <span class="grow muted">{TIMERS[name]}</span>
          <span class="figure">in {at === undefined ? <Countdown due={due} /> : duration(due - at)}</span>
        </li>
      ))}
    </ul>
  );
}
