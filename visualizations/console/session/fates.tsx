import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Verdict } from "../../../machines/fate.ts";
import { duration, moment } from "../format.ts";
import { call } from "../live.ts";
import { BlockSender } from "../pages/blocks.tsx";
import { Empty, Panel, Pill, Problem, WithCode } from "../parts.tsx";
import type { MessagePage, MessageRow, SessionView } from "../protocol.ts";

function Reason({ verdict: { reason, key, into } }: { verdict: Verdict }): VNode {
  return (
    <span class="grow reason">
      {reason}
      {into !== undefined && ` (#${into})`} {key && <code class="key">{key}</code>}
    </span>
  );
}

function Message({ message, until }: { message: MessageRow; until: number }): VNode | null {
  const { id, text, sender, senderId, channel, receivedAt, startedBy } = message;
  const timeline = message.timeline.filter(({ at }) => at <= until);
  const verdict = timeline.at(-1);
  if (!verdict) return null;
  return (
    <details class="fate">
      <summary>
        <span class="figure muted">#{id}</span>
        <bdi class="clip">{text}</bdi>
        <Pill name={verdict.fate} />
        <Reason verdict={verdict} />
      </summary>
      <p class="muted">
        {startedBy ? "Started by" : "From"} <bdi>{startedBy ?? sender}</bdi>
        {senderId !== undefined && senderId !== sender && (
          <>
            {" "}
            (<bdi>{senderId}</bdi>)
          </>
        )}
        {!startedBy && ` on ${channel}`}, {moment(receivedAt)}
      </p>
      <ol class="rows">
        {timeline.map((step, index) => (
          <li key={index}>
            <Pill name={step.fate} />
            <span class="figure muted">+{duration(step.at - receivedAt)}</span>
            <Reason verdict={step} />
          </li>
        ))}
      </ol>
      {verdict === message.timeline.at(-1) && message.advice && (
        <p>
          <WithCode text={message.advice} />
        </p>
      )}
      {senderId !== undefined && <BlockSender target={{ channel, senderId }} />}
    </details>
  );
}

/** What became of each message, or what had by `until`. The newest page is live. */
export function Fates({ view, until = Infinity }: { view: SessionView; until?: number }): VNode {
  const [older, setOlder] = useState<MessagePage>();
  const [problem, setProblem] = useState<string>();
  const { messages, more } = older ?? view;
  const show = (page?: MessagePage): void => {
    setOlder(page);
    setProblem(undefined);
  };
  const showOlder = (): void =>
    void call("console.messages", { sessionKey: view.sessionKey, before: messages.at(-1)?.id ?? 0 }).then(
      show,
      ({ message }: Error) => setProblem(message),
    );

  // A button that went away would drop the keyboard's focus.
  const tools = (older || more) && (
    <>
      <button type="button" aria-disabled={!older} onClick={() => show()}>
        Newest
      </button>
      <button type="button" aria-disabled={!more} onClick={more ? showOlder : undefined}>
        Older
      </button>
    </>
  );
  return (
    <Panel title="Message fates" class="fates" tools={tools}>
      <Problem text={problem} />
      <div class="scroll">
        {messages.length === 0 && <Empty>Each message appears here with what became of it, and why.</Empty>}
        {messages.map((message) => (
          <Message key={message.id} message={message} until={until} />
        ))}
      </div>
    </Panel>
  );
}
