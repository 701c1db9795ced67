import { createAtom } from "@xstate/store";
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { ago, moment } from "../format.ts";
import { hrefOf, useNow, useValue, useView } from "../hooks.ts";
import { Empty, IconButton, Panel, Pending, Pill } from "../parts.tsx";
import type { SessionCursor, SessionPage, SessionRow } from "../protocol.ts";

const TYPING_MS = 150;

/** It outlives the page, so that coming back from a session finds the list as it was. */
const place = createAtom<{ query: string; cursors: SessionCursor[] }>({ query: "", cursors: [] });

function Table({ sessions }: { sessions: SessionRow[] }): VNode {
  const now = useNow(10_000);
  return (
    <table class="sessions">
      <thead>
        <tr>
          <th>Session</th>
          <th>State</th>
          <th class="figure">Queue</th>
          <th>Channel</th>
          <th class="figure">Last message</th>
        </tr>
      </thead>
      <tbody>
        {sessions.map(({ key, label, state, waiting, channel, lastInteractionAt }) => (
          <tr key={key}>
            <td>
              <a href={hrefOf("sessions", { key })}>
                {label && <bdi>{label}</bdi>} <code>{key}</code>
              </a>
            </td>
            <td>
              <Pill name={state} />
            </td>
            <td class="figure" data-waiting={waiting}>
              {waiting}
            </td>
            <td>{channel}</td>
            <td class="figure muted" title={moment(lastInteractionAt)}>
              {ago(now - lastInteractionAt)}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function NoSessions({ query }: { query: string }): VNode {
  return query.trim() ? (
    <Empty title="No session matches">
      A search looks for all its words in a session's key, name, channel and state.
    </Empty>
  ) : (
    <Empty title="No sessions yet">
      Each conversation gets one with its first message. <a href="#/chat">Start one in Chat.</a>
    </Empty>
  );
}

export function Sessions(): VNode {
  const { query, cursors } = useValue(place);
  const [typed, setTyped] = useState(query);
  const [paused, setPaused] = useState<SessionPage>();
  const { data, problem } = useView("sessions", { query, before: cursors.at(-1) });
  // The last page stays up, dimmed, while the next is found.
  const last = useRef(data);
  const page = paused ?? (last.current = data ?? last.current);
  const go = (to: SessionCursor[]): void => {
    setPaused(undefined);
    place.set({ query: typed, cursors: to });
  };
  useEffect(() => {
    const timer = setTimeout(() => typed !== query && go([]), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);

  const next = data && page?.next;
  const tools = (
    <>
      <input
        type="search"
        aria-label="Search sessions"
        placeholder="Search"
        maxLength={200}
        value={typed}
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
      <button
        type="button"
        title="Hold the rows still"
        aria-pressed={!!paused}
        onClick={() => setPaused(paused ? undefined : data)}
      >
        Pause
      </button>
    </>
  );
  return (
    <main class="page fill">
      <Panel title="Sessions" tools={tools}>
        <div class="scroll" key={cursors.length} aria-busy={!data && !problem}>
          {!page || problem ? (
            <Pending problem={problem} />
          ) : page.sessions.length > 0 ? (
            <Table sessions={page.sessions} />
          ) : (
            <NoSessions query={query} />
          )}
        </div>
        <footer>
          <span class="grow muted">Page {cursors.length + 1}, most recent first</span>
          <IconButton icon="back" label="Newer" off={cursors.length === 0} onClick={() => go(cursors.slice(0, -1))} />
          <IconButton icon="forward" label="Older" off={!next} onClick={() => go(cursors.concat(next ?? []))} />
        </footer>
      </Panel>
    </main>
  );
}
