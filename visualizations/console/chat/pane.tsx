import type { VNode } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { isRunning, type SessionChoice } from "../../chat/protocol.ts";
import { hrefOf, useAgents, useValue } from "../hooks.ts";
import { Empty, Panel, Problem } from "../parts.tsx";
import type { SessionView } from "../protocol.ts";
import { Composer } from "./composer.tsx";
import { Conversation, type ConversationState } from "./conversation.ts";
import { useScroll } from "./scroll.ts";
import { Answer, Transcript } from "./transcript.tsx";

function AgentChoice({ agentId }: { agentId: string | undefined }): VNode {
  return (
    <select
      aria-label="Agent"
      value={agentId}
      onChange={(event) => location.assign(hrefOf("chat", { agent: event.currentTarget.value }))}
    >
      {useAgents().map(({ id, name }) => (
        <option key={id} value={id}>
          {name}
        </option>
      ))}
    </select>
  );
}

/** What is not in the transcript yet: the answer being written, and the messages behind it. */
function Underway({ conversation, chat }: { conversation: Conversation; chat: ConversationState }): VNode {
  const { draft, waiting, sending } = chat;
  return (
    <>
      {draft && (
        <div class="stack draft">
          <Answer text={draft.text} thinking={draft.thinking} />
        </div>
      )}
      {!draft?.text && isRunning(chat) && <p class="working">Working…</p>}
      {waiting.map(({ runId, text }) => (
        <div key={runId} class="said unsettled">
          <p dir="auto">{text}</p>
          <small>
            Waiting ·{" "}
            <button type="button" class="link" onClick={() => conversation.stop(runId)}>
              Cancel
            </button>
          </small>
        </div>
      ))}
      {sending.map(({ key, text }) => (
        <div key={key} class="said unsettled">
          <p dir="auto">{text}</p>
          <small>Sending…</small>
        </div>
      ))}
    </>
  );
}

export function ChatPane(props: { session: SessionChoice; view: SessionView; until?: number }): VNode {
  const { session, view, until } = props;
  const { sessionKey, agentId, messages, row } = view;
  const conversation = useMemo(() => Conversation.show(sessionKey), [sessionKey]);
  useLayoutEffect(() => () => conversation.hide(), [conversation]);
  const chat = useValue(conversation.state);
  const { entries, hasEarlier, sending } = chat;
  const isDemo = useAgents().find(({ id }) => id === agentId)?.demo;
  const isBlank = chat.isAttached && entries.length + messages.length + sending.length === 0;

  const scroll = useScroll(entries[0]?.id ?? Infinity, sending.length > 0);
  const transcript = useMemo(
    () => (
      <Transcript
        entries={entries}
        hasEarlier={hasEarlier}
        messages={messages}
        until={until}
        press={(entryId, index) => conversation.press(entryId, index)}
      />
    ),
    [entries, hasEarlier, messages, until, conversation],
  );

  const tools = session.sessionKey ? <bdi class="clip muted">{row?.label}</bdi> : <AgentChoice agentId={agentId} />;
  return (
    <Panel title={session.sessionKey ? "Transcript" : "Chat"} class="chat" tools={tools}>
      {isDemo && (
        <p class="hint">
          The demo model answers, and it is not an AI. For a real one, set <code>ANTHROPIC_API_KEY</code> or{" "}
          <code>OPENAI_API_KEY</code> and restart.
        </p>
      )}
      <div class="scroll stack" ref={scroll} tabIndex={0}>
        {hasEarlier && (
          <button type="button" onClick={() => conversation.loadEarlier()}>
            Show earlier messages
          </button>
        )}
        {isBlank && (
          <Empty title="Say something">
            Send a message and the chart lights up. Send another before the answer ends, and see <code>running</code>{" "}
            turn into <code>steering</code>.
          </Empty>
        )}
        {transcript}
        <Underway conversation={conversation} chat={chat} />
      </div>
      <Problem text={chat.problem} />
      {row && row.channel !== "webchat" && (
        <p class="aside muted">What you write joins this session. Its answer comes here, not to {row.channel}.</p>
      )}
      <Composer conversation={conversation} typed={chat.typed} isBusy={chat.state !== "idle"} />
    </Panel>
  );
}
