import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { SessionChoice } from "../../chat/protocol.ts";
import { ChatPane } from "../chat/pane.tsx";
import { useView } from "../hooks.ts";
import { Empty, LiveChart, Panel, Pending, Pill, Timers, WithCode } from "../parts.tsx";
import type { JournalStep } from "../protocol.ts";
import { Fates } from "./fates.tsx";
import { Journal } from "./journal.tsx";
import { Queue } from "./queue.tsx";

/** A narrow screen has room for one of these at a time. */
const PANES = ["Chat", "Chart", "Details"];

/** One session: its conversation beside its statechart, now or at any step of its journal. */
export function Workspace({ session }: { session: SessionChoice }): VNode {
  const { data, problem } = useView("session", session);
  const [past, setPast] = useState<JournalStep>();
  const [pane, setPane] = useState(PANES[0]);
  if (!data && !problem) return <Pending problem={undefined} />;
  if (!data) {
    return (
      <main class="page narrow">
        <Empty title="This session cannot be opened">
          <WithCode text={problem ?? ""} /> <a href="#/sessions">See all sessions.</a>
        </Empty>
      </main>
    );
  }

  const { sessionKey, latest, messages } = data;
  const step = past ?? latest;
  const state = (
    <>
      <code class="grow clip muted">{sessionKey}</code>
      <output aria-label="Session state">
        <Pill name={step.state} />
      </output>
    </>
  );
  return (
    <main class="workspace" data-pane={pane} data-past={past !== undefined}>
      <div class="tabs panes" role="group" aria-label="Panes">
        {PANES.map((name) => (
          <button key={name} type="button" aria-pressed={name === pane} onClick={() => setPane(name)}>
            {name}
          </button>
        ))}
        <Pill name={step.state} />
      </div>
      <ChatPane session={session} view={data} until={past?.at} />
      <Panel title="Statechart" class="stage" tools={state}>
        <LiveChart machine="session" position={step} />
        <Journal sessionKey={sessionKey} latest={latest} past={past} onTravel={setPast} />
      </Panel>
      <div class="details">
        <Queue context={step.context} messages={messages} />
        <Panel title="Timers" class="timers">
          <div class="scroll">
            <Timers deadlines={step.context.deadlines} at={past?.at} />
          </div>
        </Panel>
        <Fates view={data} until={past?.at} />
      </div>
    </main>
  );
}
