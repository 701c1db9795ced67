import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { hrefOf, useView } from "../hooks.ts";
import { Empty, LiveChart, Panel, Pending, Pill, Timers } from "../parts.tsx";
import { leavesOf, type WatchedMachine } from "../protocol.ts";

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

export function Machines({ params }: { params: URLSearchParams }): VNode {
  const machine = NAMES.find((name) => name === params.get("machine")) ?? "router";
  const { data, problem } = useView("machine", { machine });
  const actors = data?.actors ?? [];
  // With no choice made, the chart stays with one actor for as long as that is listed.
  const shownId = useRef<string>(null);
  const wanted = params.get("actor") ?? shownId.current;
  const actor = actors.find(({ id }) => id === wanted) ?? actors[0];
  shownId.current = actor?.id ?? null;

  const tabs = (
    <nav class="tabs" aria-label="Machines">
      {NAMES.map((name) => (
        <a key={name} href={hrefOf("machines", { machine: name })} aria-current={name === machine ? "page" : undefined}>
          {MACHINES[name].title}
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
            {actors.map(({ id, value }) => (
              <li key={id} aria-current={id === actor?.id}>
                <a class="grow" href={hrefOf("machines", { machine, actor: id })}>
                  <bdi>{nameOf(id)}</bdi>
                </a>
                <Pill name={leavesOf(value)[0] ?? ""} />
              </li>
            ))}
          </ul>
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
