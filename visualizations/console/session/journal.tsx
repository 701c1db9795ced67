import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { moment } from "../format.ts";
import { useConnection } from "../hooks.ts";
import { call } from "../live.ts";
import { IconButton, Problem } from "../parts.tsx";
import type { JournalStep } from "../protocol.ts";

interface Loaded {
  steps: JournalStep[];
  more: boolean;
  /** The session's latest step when these were asked for. */
  upTo: number;
  problem?: string;
}

interface JournalProps {
  sessionKey: string;
  latest: JournalStep;
  /** Unset while the view is live. */
  past: JournalStep | undefined;
  onTravel(this: void, step: JournalStep | undefined): void;
}

/** The slider. Its last notch is the present, and each notch before it is the session after one event. */
export function Journal({ sessionKey, latest, past, onTravel }: JournalProps): VNode {
  const [loaded, setLoaded] = useState<Loaded>({ steps: [], more: false, upTo: 0 });
  const [isLoading, setLoading] = useState(false);
  const [isInUse, setInUse] = useState(false);
  const isConnected = useConnection() === "connected";
  const { steps, more, upTo, problem } = loaded;
  const isStale = upTo !== latest.id;

  async function load(fetch: () => Promise<Omit<Loaded, "problem">>): Promise<JournalStep[]> {
    setLoading(true);
    try {
      const fetched = await fetch();
      setLoaded(fetched);
      return fetched.steps;
    } catch (error) {
      setLoaded({ ...loaded, upTo: past ? upTo : latest.id, problem: (error as Error).message });
      return [];
    } finally {
      setLoading(false);
    }
  }

  const loadEarlier = (): Promise<JournalStep[]> =>
    load(async () => {
      const page = await call("console.journal", { sessionKey, before: steps[0]?.id });
      return { steps: [...page.steps, ...steps], more: page.more, upTo };
    });

  /** In the past it fetches all that has happened since, so that no step is missing between there and now. */
  const loadNewest = (): Promise<JournalStep[]> =>
    load(async () => {
      const lastId = past ? (steps.at(-1)?.id ?? past.id) : Infinity;
      let page = await call("console.journal", { sessionKey });
      let newer = page.steps;
      while (page.more && (newer[0]?.id ?? 0) > lastId) {
        page = await call("console.journal", { sessionKey, before: newer[0]?.id });
        newer = [...page.steps, ...newer];
      }
      const kept = past ? steps.filter(({ id }) => id < (newer[0]?.id ?? Infinity)) : [];
      return { steps: [...kept, ...newer], more: kept.length > 0 ? more : page.more, upTo: latest.id };
    });

  // A replay is work for the gateway, so the slider keeps up only while a hand is near it, and never under one.
  useEffect(() => {
    if (!past && isStale && isConnected && !isLoading && (isInUse || steps.length < 2)) void loadNewest();
  });

  const step = past ?? latest;
  const earlier = steps.filter(({ id }) => id < latest.id);
  const index = past ? earlier.findIndex(({ id }) => id === past.id) : earlier.length;
  const stepBack = async (): Promise<void> => {
    const known = isStale && !past ? await loadNewest() : index > 0 ? earlier : await loadEarlier();
    onTravel(known.findLast(({ id }) => id < step.id) ?? past);
  };
  const stepForward = async (): Promise<void> => {
    const known = isStale && !earlier[index + 1] ? await loadNewest() : earlier;
    // With none, the fetch failed.
    if (known.length > 0) onTravel(known.find(({ id }) => id > step.id && id < latest.id));
  };
  // The slider's own next notch may be the present, with steps between that it does not have yet.
  const press = (event: KeyboardEvent): void => {
    if (!past || (event.key !== "ArrowRight" && event.key !== "ArrowUp")) return;
    event.preventDefault();
    void stepForward();
  };

  return (
    <footer
      class="journal"
      onPointerEnter={() => setInUse(true)}
      onPointerLeave={() => setInUse(false)}
      onFocusIn={() => setInUse(true)}
      onFocusOut={() => setInUse(false)}
    >
      <Problem text={problem} />
      <IconButton icon="back" label="Step back" off={index <= 0 && !more} onClick={() => void stepBack()} />
      <input
        type="range"
        aria-label="Journal"
        aria-valuetext={past ? `${step.event}, ${step.state}, ${moment(step.at)}` : "Live"}
        min={earlier.length === 0 ? -1 : 0}
        max={earlier.length}
        value={index}
        disabled={earlier.length === 0}
        onKeyDown={press}
        onInput={(event) => onTravel(earlier[event.currentTarget.valueAsNumber])}
      />
      <IconButton icon="forward" label="Step forward" off={!past} onClick={() => void stepForward()} />
      <span class="step">
        {step.event ? <code>{step.event}</code> : "No events yet"}
        {step.event && <small>{moment(step.at)}</small>}
      </span>
      <button type="button" class="live" aria-pressed={!past} onClick={() => onTravel(undefined)}>
        {past ? "Go live" : "Live"}
      </button>
    </footer>
  );
}
