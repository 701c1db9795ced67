import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { ago, moment } from "../format.ts";
import { hrefOf, useNow, useView } from "../hooks.ts";
import { Empty, IconButton, Panel, Pending, Pill } from "../parts.tsx";
import type { SessionCursor, SessionPage, SessionRow } from "../protocol.ts";
import { useKeptScroll } from "./kept-scroll.ts";

const TYPING_MS = 150;
const PLACE_KEY = "chartroom.sessions";

interface Place {
  query: string;
  cursors: SessionCursor[];
}

/** It lasts as long as the tab, so that a reload, or coming back from a session, finds the list as it was. */
function storedPlace(): Place {
  return { query: "", cursors: [], ...(JSON.parse(sessionStorage.getItem(PLACE_KEY) ?? "{}") as Partial<Place>) };
}

function Row({ row, now }: { row: SessionRow; now: number }): VNode {
  const { key, label, found, state, waiting, channel, lastMessageAt } = row;
  const people = found?.filter((person) => person !== label) ?? [];
  return (
    <tr>
      <td>
        <a href={hrefOf("sessions", { key })}>
          {label && <bdi>{label}</bdi>} <code>{key}</code>
          {people.length > 0 && (
            <small class="clip">
              With <bdi>{people.join(", ")}</bdi>
            </small>
          )}
        </a>
      </td>
      <td>
        <Pill name={state} />
      </td>
      <td class="figure" data-waiting={waiting}>
        {waiting}
      </td>
      <td>{channel}</td>
      <td class="figure muted" title={moment(lastMessageAt)}>
        {ago(now - lastMessageAt)}
      </td>
    </tr>
  );
}

function Table({ sessions }: { sessions: SessionRow[] }): VNode {
  const now = useNow(10_000);
  const named = sessions.filter(({ found }) => found);
  const others = sessions.filter(({ found }) => !found);
  const draw = (row: SessionRow): VNode => <Row key={row.key} row={row} now={now} />;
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
        {named.map(draw)}
        {named.length > 0 && others.length > 0 && (
          <tr class="divider">
            <td colSpan={5}>Found by key, channel or state</td>
          </tr>
        )}
        {others.map(draw)}
      </tbody>
    </table>
  );
}

function NoSessions({ query }: { query: string }): VNode {
  return query.trim() ? (
    <Empty title="No session matches">
      A search looks for all its words in the names and usernames of a session's people, and in its key, channel and
      state.
    </Empty>
  ) : (
    <Empty title="No sessions yet">
      Each conversation gets one with its first message. <a href="#/chat">Start one in Chat.</a>
    </Empty>
  );
}

export function Sessions(): VNode {
  const [place, setPlace] = useState(storedPlace);
  const { query, cursors } = place;
  const [typed, setTyped] = useState(query);
  const [paused, setPaused] = useState<SessionPage>();
  const { data, problem } = useView("sessions", { query, before: cursors.at(-1) });
  // The last page stays up, dimmed, while the next is found.
  const last = useRef(data);
  const page = paused ?? (last.current = data ?? last.current);
  const go = (to: SessionCursor[]): void => {
    setPaused(undefined);
    setPlace({ query: typed, cursors: to });
    sessionStorage.setItem(PLACE_KEY, JSON.stringify({ query: typed, cursors: to }));
  };
  useEffect(() => {
    const timer = setTimeout(() => typed !== query && go([]), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);

  const scroll = useKeptScroll<HTMLDivElement>("sessions", JSON.stringify(place), data !== undefined);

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
        <div class="scroll" {...scroll} aria-busy={!data && !problem}>
          {!page || problem ? (
            <Pending problem={problem} />
          ) : page.sessions.length > 0 ? (
            <Table sessions={page.sessions} />
          ) : (
            <NoSessions query={query} />
          )}
        </div>
        <footer>
          <span class="grow muted">
            Page {cursors.length + 1}, {query.trim() ? "names first" : "most recent first"}
          </span>
          <IconButton icon="back" label="Newer" off={cursors.length === 0} onClick={() => go(cursors.slice(0, -1))} />
          <IconButton icon="forward" label="Older" off={!next} onClick={() => go(cursors.concat(next ?? []))} />
        </footer>
      </Panel>
    </main>
  );
}
