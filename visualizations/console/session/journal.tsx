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
  const isStale = !past && upTo !== latest.id;

  /** Fetches the newest steps afresh, or those before `first`. */
  async function load(first?: JournalStep): Promise<JournalStep[]> {
    setLoading(true);
    try {
      const page = await call("console.journal", { sessionKey, before: first?.id });
      setLoaded({ steps: page.steps.concat(first ? steps : []), more: page.more, upTo: latest.id });
      return page.steps;
    } catch (error) {
      setLoaded({ ...loaded, upTo: latest.id, problem: (error as Error).message });
      return [];
    } finally {
      setLoading(false);
    }
  }

  // A replay is work for the gateway, so the slider keeps up only while a hand is near it, and never under one.
  useEffect(() => {
    if (isStale && isConnected && !isLoading && (isInUse || steps.length < 2)) void load();
  });

  const step = past ?? latest;
  const earlier = steps.filter(({ id }) => id < latest.id);
  const index = past ? earlier.findIndex(({ id }) => id === past.id) : earlier.length;
  const stepBack = async (): Promise<void> => {
    const known = isStale ? await load() : index > 0 ? earlier : await load(steps[0]);
    onTravel(known.findLast(({ id }) => id < step.id) ?? past);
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
        onInput={(event) => onTravel(earlier[event.currentTarget.valueAsNumber])}
      />
      <IconButton icon="forward" label="Step forward" off={!past} onClick={() => onTravel(earlier[index + 1])} />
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
