import type { VNode } from "preact";
import { useCallback, useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { SessionChoice } from "../../chat/protocol.ts";
import { useChosenAgent } from "../chat/agent-choice.tsx";
import { ChatPane } from "../chat/pane.tsx";
import { useConnection, useValue, useView } from "../hooks.ts";
import { Empty, LiveChart, Panel, Pending, Pill, Timers, WithCode } from "../parts.tsx";
import type { JournalStep, SessionView } from "../protocol.ts";
import { Fates } from "./fates.tsx";
import { Journal } from "./journal.tsx";
import { ChartToggle, Divider, layout } from "./layout.tsx";
import { MessageLog } from "./message-log.ts";
import { Queue } from "./queue.tsx";

/** A narrow screen has room for one of these at a time. */
const PANES = ["Chat", "Chart", "Details"];

interface StageProps {
  view: SessionView;
  log: MessageLog;
  past: JournalStep | undefined;
  onTravel(this: void, step: JournalStep | undefined): void;
}

/** The chart and the panels beside it. */
function Stage({ view, log, past, onTravel }: StageProps): VNode {
  const { sessionKey, latest } = view;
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
    <>
      <Panel title="Statechart" class="stage" tools={state}>
        <LiveChart machine="session" position={step} />
        <Journal sessionKey={sessionKey} latest={latest} past={past} onTravel={onTravel} />
      </Panel>
      <div class="details">
        <Queue context={step.context} log={log} />
        <Panel title="Timers" class="timers">
          <div class="scroll">
            <Timers deadlines={step.context.deadlines} at={past?.at} />
          </div>
        </Panel>
        <Fates view={view} until={past?.at} />
      </div>
    </>
  );
}

/** `knownKey` lets the chat open before the gateway has answered. */
function OpenSession({ session, knownKey }: { session: SessionChoice; knownKey: string | undefined }): VNode {
  const { data, problem } = useView("session", session);
  const isAway = useConnection() === "reconnecting";
  const { chatWidth, hidesChart } = useValue(layout);
  const [past, setPast] = useState<JournalStep>();
  const goLive = useCallback(() => setPast(undefined), []);
  const [pane, setPane] = useState(PANES[0]);
  const log = useMemo(() => new MessageLog(), []);
  useLayoutEffect(() => () => log.close(), []);
  useLayoutEffect(() => data && log.take(data), [data]);

  if (problem !== undefined) {
    return (
      <main class="page narrow">
        <Empty title="This session cannot be opened">
          <WithCode text={problem} /> <a href="#/sessions">See all sessions.</a>
        </Empty>
      </main>
    );
  }
  const sessionKey = data?.sessionKey ?? knownKey;
  if (sessionKey === undefined) return <Pending problem={undefined} />;
  return (
    <main
      class="workspace"
      style={{ "--chosen-width": chatWidth && `${chatWidth}%` }}
      data-pane={pane}
      data-past={past !== undefined}
      data-hides-chart={hidesChart}
    >
      <div class="tabs panes" role="group" aria-label="Panes">
        {PANES.map((name) => (
          <button key={name} type="button" aria-pressed={name === pane} onClick={() => setPane(name)}>
            {name}
          </button>
        ))}
        {data && <Pill name={(past ?? data.latest).state} />}
      </div>
      <ChatPane
        sessionKey={sessionKey}
        agentId={session.sessionKey === undefined ? (data?.agentId ?? session.agentId) : undefined}
        view={data}
        log={log}
        until={past?.at}
        tools={<ChartToggle isHidden={hidesChart} onToggle={goLive} />}
        onSend={goLive}
      />
      <Divider chatWidth={chatWidth} />
      {data ? (
        <Stage view={data} log={log} past={past} onTravel={setPast} />
      ) : (
        <Panel title="Statechart" class="stage">
          {isAway ? <Empty>The chart is shown once the gateway is back.</Empty> : <Pending problem={undefined} />}
        </Panel>
      )}
    </main>
  );
}

/** One session: its conversation beside its statechart, now or at any step of its journal. */
export function Workspace({ session }: { session: SessionChoice }): VNode {
  const agent = useChosenAgent(session);
  const { sessionKey, agentId = agent?.id } = session;
  if (sessionKey === undefined && agentId === undefined) return <Pending problem={undefined} />;
  return (
    <OpenSession
      key={sessionKey ?? agentId}
      session={{ sessionKey, agentId }}
      knownKey={sessionKey ?? agent?.sessionKey}
    />
  );
}
