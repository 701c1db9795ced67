import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { ChatEntry } from "../../chat/protocol.ts";
import { useAgents, useConnection, useValue } from "../hooks.ts";
import { Empty, Panel, Problem } from "../parts.tsx";
import type { SessionRow, SessionView } from "../protocol.ts";
import type { MessageLog } from "../session/message-log.ts";
import { SessionTasks, TakeOver, useTasks } from "../tasks/tasks.tsx";
import { AgentChoice } from "./agent-choice.tsx";
import { Composer, isTouchScreen } from "./composer.tsx";
import { Conversation } from "./conversation.ts";
import { useScroll } from "./scroll.ts";
import { Transcript } from "./transcript.tsx";
import { Underway } from "./underway.tsx";

/** The messages whose fates label these entries. */
function messagesIn(entry: ChatEntry): number[] {
  if (entry.role === "user") return entry.said.map(({ messageId }) => messageId);
  return entry.role === "notice" && entry.runId !== undefined ? [entry.runId] : [];
}

/** Who, beside the operator, writes in a session. Its row is unknown while the gateway is away. */
function othersIn(row: SessionRow | undefined, isMain: boolean): VNode | string | undefined {
  if (!row) return isMain ? undefined : "the people in this conversation";
  if (row.channel === "webchat") return undefined;
  return (
    <>
      <bdi>{row.label ?? "anyone"}</bdi> on {row.channel}
    </>
  );
}

interface ChatPaneProps {
  sessionKey: string;
  /** Set where the session is an agent's main one, and another agent can be chosen. */
  agentId: string | undefined;
  /** Unset until the gateway has answered. What is written meanwhile waits for it. */
  view: SessionView | undefined;
  log: MessageLog;
  until?: number;
  tools: VNode;
  onSend(this: void): void;
}

export function ChatPane({ sessionKey, agentId, view, log, until, tools, onSend }: ChatPaneProps): VNode {
  const conversation = useMemo(() => Conversation.show(sessionKey), [sessionKey]);
  useLayoutEffect(() => () => conversation.hide(), [conversation]);
  const chat = useValue(conversation.state);
  const { entries, hasEarlier, sending, isAttached } = chat;
  const { rows, fullSince } = useValue(log.state);
  const { tasks } = useTasks(sessionKey);
  const isDemo = useAgents().find(({ id }) => id === view?.agentId)?.demo;
  const isAway = useConnection() === "reconnecting";
  const isBlank = isAttached && view && entries.length + rows.size + sending.length === 0;
  const others = othersIn(view?.row, agentId !== undefined);
  const isShared = others !== undefined;

  const entriesSince = hasEarlier ? (entries[0]?.at ?? 0) : 0;
  const since = Math.max(entriesSince, fullSince);
  useEffect(() => {
    if (isAttached) log.need("transcript", entries.filter(({ at }) => at >= since).flatMap(messagesIn), entriesSince);
  }, [log, isAttached, entries, since, entriesSince]);

  const box = useRef<HTMLTextAreaElement>(null);
  const scroll = useScroll(sending.length > 0);
  // The button that had the focus is about to go.
  const focusTranscript = (): void => scroll.current?.focus({ preventScroll: true });
  const focusBox = (): void => (isTouchScreen() ? focusTranscript() : box.current?.focus());
  const showEarlier = (): void => {
    if (fullSince <= entriesSince) conversation.loadEarlier();
    log.holdMore();
    focusTranscript();
  };

  const transcript = useMemo(
    () => (
      <Transcript
        conversation={conversation}
        entries={entries}
        rows={rows}
        since={since}
        until={until}
        isShared={isShared}
        onSend={onSend}
      />
    ),
    [conversation, entries, rows, since, until, isShared, onSend],
  );
  const header = (
    <>
      {agentId === undefined ? <bdi class="clip muted">{view?.row?.label}</bdi> : <AgentChoice agentId={agentId} />}
      {tasks?.free && <TakeOver sessionKey={sessionKey} free={tasks.free} />}
      {tools}
    </>
  );
  return (
    <Panel title={agentId === undefined ? "Transcript" : "Chat"} class="chat" tools={header}>
      {isDemo && (
        <p class="hint">
          The demo model answers, and it is not an AI. For a real one, set <code>ANTHROPIC_API_KEY</code> or{" "}
          <code>OPENAI_API_KEY</code> and restart.
        </p>
      )}
      <div class="scroll" ref={scroll} tabIndex={0}>
        <div class="stack">
          {since > 0 && (
            <button type="button" onClick={showEarlier}>
              Show earlier messages
            </button>
          )}
          {!isAttached && isAway && <Empty>What was said here is shown once the gateway is back.</Empty>}
          {isBlank && (
            <Empty title="Say something">
              Send a message and the chart lights up. Send another before the answer ends, and see <code>running</code>{" "}
              turn into <code>steering</code>.
            </Empty>
          )}
          {isAttached && transcript}
          <Underway conversation={conversation} chat={chat} view={view} onCancel={focusBox} />
        </div>
      </div>
      {tasks && <SessionTasks tasks={tasks} />}
      <Problem text={chat.problem} />
      <Composer
        conversation={conversation}
        box={box}
        typed={chat.typed}
        isBusy={chat.state !== "idle" && chat.state !== "takenOver"}
        others={others}
        onSend={onSend}
      />
    </Panel>
  );
}
