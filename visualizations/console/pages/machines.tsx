import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { hrefOf, useView } from "../hooks.ts";
import { Badge, Empty, LiveChart, Panel, Pending, Pill, Timers } from "../parts.tsx";
import { type ChannelRow, leavesOf, type WatchedMachine } from "../protocol.ts";

const MACHINES: Record<WatchedMachine, { title: string; about: string }> = {
  router: { title: "Router", about: "Shares the run slots, and wakes, retires and restarts sessions." },
  delivery: {
    title: "Delivery",
    about: "Sends one conversation's replies in order. It lives only while there is something to send.",
  },
  connection: { title: "Connection", about: "Keeps one channel account connected." },
};
const NAMES = Object.keys(MACHINES) as WatchedMachine[];

/** A delivery's ID is its address as a JSON list. */
const nameOf = (id: string): string =>
  id.startsWith("[") ? (JSON.parse(id) as (string | null)[]).filter(Boolean).join("/") : id;

export function Machines({ params, channels }: { params: URLSearchParams; channels: ChannelRow[] }): VNode {
  const machine = NAMES.find((name) => name === params.get("machine")) ?? "router";
  const { data, problem } = useView("machine", { machine });
  const actors = data?.actors ?? [];
  // With no choice made, the chart stays with one actor for as long as that is listed.
  const shownId = useRef<string>(null);
  const wanted = params.get("actor") ?? shownId.current;
  const actor = actors.find(({ id }) => id === wanted) ?? actors[0];
  shownId.current = actor?.id ?? null;

  const unsent = channels.reduce((sum, { stuck }) => sum + (stuck?.unsent ?? 0), 0);
  const tabs = (
    <nav class="tabs" aria-label="Machines">
      {NAMES.map((name) => (
        <a key={name} href={hrefOf("machines", { machine: name })} aria-current={name === machine ? "page" : undefined}>
          {MACHINES[name].title}
          {name === "delivery" && <Badge count={unsent} title="Unsent messages on channels that are stuck" />}
        </a>
      ))}
    </nav>
  );
  return (
    <main class="machines">
      <Panel title="Statechart" tools={tabs}>
        <LiveChart machine={machine} position={actor} />
        <footer class="muted">{MACHINES[machine].about}</footer>
      </Panel>
      <aside>
        <Panel title="Actors">
          {!data && <Pending problem={problem} />}
          {data && !actor && <Empty>Nothing is being sent. A conversation appears here with its next reply.</Empty>}
          <ul class="rows scroll">
            {actors.map(({ id, value, stuck }) => (
              <li key={id} aria-current={id === actor?.id} class={stuck && "stuck"}>
                <span class="grow">
                  <a href={hrefOf("machines", { machine, actor: id })}>
                    <bdi>{nameOf(id)}</bdi>
                  </a>
                  {stuck && <small class="trouble">{stuck}</small>}
                </span>
                <Pill name={leavesOf(value).at(-1) ?? ""} tone={stuck ? "bad" : undefined} />
              </li>
            ))}
          </ul>
          {data && data.more > 0 && (
            <footer class={data.moreStuck > 0 ? "trouble" : "muted"}>
              {data.more.toLocaleString()} more {data.more === 1 ? "is" : "are"} not listed
              {data.moreStuck > 0 && `, ${data.moreStuck.toLocaleString()} of them stuck`}.
            </footer>
          )}
        </Panel>
        {actor && (
          <>
            <Panel title="Context">
              <ul class="rows">
                {Object.entries({ ...actor.facts, "Last event": actor.event ?? "none seen yet" }).map(
                  ([label, value]) => (
                    <li key={label}>
                      <span class="grow muted">{label}</span>
                      <span class="figure">{value}</span>
                    </li>
                  ),
                )}
              </ul>
            </Panel>
            <Panel title="Timers" class="timers">
              <Timers deadlines={actor.deadlines} />
            </Panel>
          </>
        )}
      </aside>
    </main>
  );
}
