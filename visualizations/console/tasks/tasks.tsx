import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { useView } from "../hooks.ts";
import { call } from "../live.ts";
import { useActing } from "../pages/inbox/card.tsx";
import { Cards, HOLDS_STILL } from "../pages/inbox/cards.tsx";
import { Empty, Panel, Pending, Problem } from "../parts.tsx";
import type { OpenTasks } from "../task-protocol.ts";
import { ApprovalCard } from "./approval-card.tsx";
import { DraftCard } from "./draft-card.tsx";
import { TakeoverCard } from "./takeover-card.tsx";

const idOf = <Row extends { id: string }>({ id }: Row): string => id;

const More = ({ count }: { count: number }): VNode | null =>
  count > 0 ? <p class="hint">{count} more are shown as these are dealt with.</p> : null;

/** Each list is there even while it is empty, since it keeps the cards that were acted on. */
function listsOf({ approvals, drafts, takeovers }: OpenTasks, showsChat: boolean): Record<string, VNode> {
  return {
    Approvals: (
      <>
        <Cards rows={approvals.rows} keyOf={idOf} empty={null}>
          {(row, keep) => <ApprovalCard row={row} keep={keep} />}
        </Cards>
        <More count={approvals.more} />
      </>
    ),
    Drafts: (
      <>
        <Cards rows={drafts.rows} keyOf={idOf} empty={null}>
          {(row, keep) => <DraftCard row={row} keep={keep} />}
        </Cards>
        <More count={drafts.more} />
      </>
    ),
    "Handoffs and takeovers": (
      <>
        <Cards rows={takeovers.rows} keyOf={idOf} empty={null}>
          {(row, keep) => <TakeoverCard row={row} keep={keep} showsChat={showsChat} />}
        </Cards>
        <More count={takeovers.more} />
      </>
    ),
  };
}

/** The last that was heard stays through a lost connection, and with it what is being typed. */
export function useTasks(sessionKey?: string): { tasks?: OpenTasks; problem?: string } {
  const { data, problem } = useView("tasks", { sessionKey });
  const last = useRef(data);
  last.current = data ?? last.current;
  return { tasks: last.current, problem };
}

/** The inbox's panels. The style sheet hides those without a card, and the note unless all are. */
export function InboxTasks(): VNode {
  const { tasks, problem } = useTasks();
  if (!tasks) return <Pending problem={problem} />;
  return (
    <>
      {Object.entries(listsOf(tasks, true)).map(([title, list]) => (
        <Panel key={title} title={title} class="tasks">
          {list}
        </Panel>
      ))}
      <Panel title="Approvals, drafts and handoffs" class="no-tasks">
        <Empty>No tool call, reply or chat waits for a person.</Empty>
      </Panel>
    </>
  );
}

export function SessionTasks({ tasks }: { tasks: OpenTasks }): VNode {
  return (
    <section class="session-tasks" aria-label="For a person" {...HOLDS_STILL}>
      {Object.values(listsOf(tasks, false))}
    </section>
  );
}

export function TakeOver({
  sessionKey: key,
  free,
}: {
  sessionKey: string;
  free: NonNullable<OpenTasks["free"]>;
}): VNode {
  const { start, problem, isBusy } = useActing(() => {});
  const action = {
    label: "Take over",
    run: () => call("console.takeOver", { key, chat: free.chat }).then(() => undefined),
  };
  return (
    <>
      <Problem text={problem} />
      <button type="button" aria-disabled={isBusy} title={`Answer ${free.with} yourself`} onClick={() => start(action)}>
        {action.label}
      </button>
    </>
  );
}
