import type { ComponentChildren, VNode } from "preact";
import { isFinal } from "../../../machines/fate.ts";
import { describeFate, followsItsText, sentBy } from "../../chat/replies.ts";
import type { ChatCall, ChatEntry } from "../../chat/protocol.ts";
import { moment } from "../format.ts";
import type { MessageRow } from "../protocol.ts";
import { Buttons } from "./buttons.tsx";
import { Markdown } from "./markdown.tsx";

function Folded({ title, text, isError }: { title: ComponentChildren; text: string; isError?: boolean }): VNode {
  return (
    <details class="folded" data-error={isError}>
      <summary>{title}</summary>
      <pre tabIndex={0}>{text}</pre>
    </details>
  );
}

export function Answer({ text, thinking }: { text: string; thinking: string }): VNode {
  return (
    <>
      {thinking && <Folded title="Reasoning" text={thinking} />}
      {text && (
        <div class="answer">
          <Markdown text={text} />
        </div>
      )}
    </>
  );
}

function Call({ call }: { call: ChatCall }): VNode {
  return (
    <>
      <Folded title={`Called ${call.name}`} text={JSON.stringify(call.arguments, null, 2)} />
      <Answer text={sentBy(call) ?? ""} thinking="" />
    </>
  );
}

function Said({ said, row }: { said: Pick<MessageRow, "channel" | "sender" | "text">; row?: MessageRow }): VNode {
  const verdict = row?.timeline.at(-1);
  const unanswered = verdict && describeFate(verdict);
  return (
    <div class="said" data-elsewhere={said.channel !== "webchat"}>
      {said.channel !== "webchat" && (
        <small>
          <bdi>{said.sender}</bdi> on {said.channel}
        </small>
      )}
      <p dir="auto">{said.text}</p>
      {verdict?.fate === "steered" && <small>Joined the run</small>}
      {unanswered && <small data-fate={verdict.fate}>{unanswered}</small>}
    </div>
  );
}

interface EntryProps extends Pick<TranscriptProps, "press"> {
  entry: ChatEntry;
  previous?: ChatEntry;
  rows: Map<number, MessageRow>;
}

function Entry({ entry, previous, rows, press }: EntryProps): ComponentChildren {
  switch (entry.role) {
    case "user":
      return entry.said.map((said) => <Said key={said.messageId} said={said} row={rows.get(said.messageId)} />);
    case "assistant":
      return (
        <>
          <Answer text={entry.text} thinking={entry.thinking} />
          {entry.calls.map((call, index) => (
            <Call key={index} call={call} />
          ))}
        </>
      );
    case "tool": {
      const { id, name, text, isError, buttons } = entry;
      return (
        <>
          {buttons && (
            <Buttons buttons={buttons} isApart={!followsItsText(previous)} press={(index) => press(id, index)} />
          )}
          <Folded title={`${name} ${isError ? "failed" : "returned"}`} text={text} isError={isError} />
        </>
      );
    }
    case "notice":
      return (
        <div class="notice">
          <Markdown text={entry.text} />
        </div>
      );
  }
}

/** A command, or a message that was refused or dropped: the model never saw it, but a person did write it. */
function isAside({ inTranscript, timeline }: MessageRow): boolean {
  const fate = timeline.at(-1)?.fate ?? "received";
  return !inTranscript && fate !== "duplicate" && (isFinal(fate) || fate === "replying");
}

interface TranscriptProps {
  entries: ChatEntry[];
  hasEarlier: boolean;
  messages: MessageRow[];
  /** What came after this time is dimmed. */
  until?: number;
  press: (entryId: number, index: number) => Promise<void>;
}

export function Transcript({ entries, hasEarlier, messages, until = Infinity, press }: TranscriptProps): VNode {
  const rows = new Map(
    messages.map((row) => [row.id, { ...row, timeline: row.timeline.filter(({ at }) => at <= until) }]),
  );
  const since = hasEarlier ? (entries[0]?.at ?? 0) : 0;
  const asides = messages.filter((row) => isAside(row) && row.receivedAt >= since).reverse();
  const items = entries.map((entry, index) => ({
    key: `e${entry.id}`,
    at: entry.at,
    node: <Entry entry={entry} previous={entries[index - 1]} rows={rows} press={press} />,
  }));
  for (const row of asides) {
    const before = items.findLastIndex(({ at }) => at < row.receivedAt);
    const node = <Said said={row} row={rows.get(row.id)} />;
    items.splice(before + 1, 0, { key: `m${row.id}`, at: row.receivedAt, node });
  }
  return (
    <div class="stack" role="log" aria-label="Transcript">
      {items.map(({ key, at, node }) => (
        <div key={key} class="stack" title={moment(at)} data-later={at > until}>
          {node}
        </div>
      ))}
    </div>
  );
}
