import type { ComponentChildren, VNode } from "preact";
import { isFinal, type Verdict } from "../../../machines/fate.ts";
import type { ChatCall, ChatEntry } from "../../chat/protocol.ts";
import { describeAuthorship, describeFate, followsItsText, sentBy } from "../../chat/replies.ts";
import { moment } from "../format.ts";
import type { MessageRow } from "../protocol.ts";
import type { Rows } from "../session/message-log.ts";
import { Buttons } from "./buttons.tsx";
import { Folded } from "./code.tsx";
import type { Conversation } from "./conversation.ts";
import { Files } from "./files.tsx";
import { Markdown } from "./markdown.tsx";
import { Aside, Said } from "./said.tsx";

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

function describeSend(result: ChatEntry | undefined): string | undefined {
  if (result?.role !== "tool") return "Not sent yet";
  return result.isError ? "Not sent" : result.wasHeld && "Held for review";
}

function Call({ call, result }: { call: ChatCall; result: ChatEntry | undefined }): VNode {
  const text = sentBy(call) ?? "";
  const mark = text !== "" && describeSend(result);
  return (
    <>
      <Folded title={`Called ${call.name}`} text={JSON.stringify(call.arguments, null, 2)} />
      <Answer text={text} thinking="" />
      {mark && (
        <small class="authorship" data-unsent>
          {mark}
        </small>
      )}
    </>
  );
}

const failedRun = (entry: ChatEntry | undefined): number | undefined =>
  entry?.role === "notice" && entry.endsRun === "failed" ? entry.runId : undefined;

/** What a failed run's sender was told, which follows the mark of the failure in the same commit. */
function toldOf(mark: ChatEntry | undefined, next: ChatEntry | undefined): string | undefined {
  const runId = failedRun(mark);
  const isTold = runId !== undefined && next?.role === "notice" && next.runId === runId && next.at === mark?.at;
  return isTold ? next.text : undefined;
}

/** A failure is a fate, a mark for the model and a notice for the sender. This stands for all three. */
function Failure({ verdict, told }: { verdict: Verdict | undefined; told: string | undefined }): VNode {
  return (
    <div class="failure">
      <p>{(verdict && describeFate(verdict)) ?? "Failed"}</p>
      {told && (
        <details>
          <summary>What the sender was told</summary>
          <Markdown text={told} />
        </details>
      )}
    </div>
  );
}

interface EntryProps extends Pick<TranscriptProps, "conversation" | "isShared" | "onSend"> {
  entry: ChatEntry;
  previous?: ChatEntry;
  next?: ChatEntry;
  verdictOf(this: void, messageId: number): Verdict | undefined;
  resultOf(this: void, call: ChatCall): ChatEntry | undefined;
  /** The runs whose failure has an entry of its own. */
  failed: Set<number | undefined>;
}

function Entry(props: EntryProps): ComponentChildren {
  const { entry, previous, next, verdictOf, resultOf, failed, conversation, isShared, onSend } = props;
  const { sessionKey } = conversation;
  switch (entry.role) {
    case "user":
      return (
        <>
          {entry.said.map(({ messageId, channel, sender, text, typed = text, startedBy }) => (
            <Said
              key={messageId}
              channel={channel}
              sender={sender}
              startedBy={startedBy}
              text={typed}
              ownLabel={isShared && "Operator, only to the model"}
              verdict={failed.has(messageId) ? undefined : verdictOf(messageId)}
            >
              <Files sessionKey={sessionKey} entry={entry} messageId={messageId} />
            </Said>
          ))}
          <Files sessionKey={sessionKey} entry={entry} />
        </>
      );
    case "assistant":
      return (
        <>
          <Answer text={entry.text} thinking={entry.thinking} />
          {entry.text !== "" && describeAuthorship(entry) && (
            <small class="authorship" data-unsent={entry.unsent}>
              {describeAuthorship(entry)}
            </small>
          )}
          {entry.calls.map((call, index) => (
            <Call key={index} call={call} result={resultOf(call)} />
          ))}
        </>
      );
    case "tool": {
      const { id, name, text, isError, buttons } = entry;
      const press = (index: number): Promise<void> => {
        onSend();
        return conversation.press(id, index);
      };
      return (
        <>
          {buttons && <Buttons buttons={buttons} isApart={!followsItsText(previous)} press={press} />}
          <Files sessionKey={sessionKey} entry={entry} />
          <Folded title={`${name} ${isError ? "failed" : "returned"}`} text={text} isError={isError} />
        </>
      );
    }
    case "notice": {
      const runId = failedRun(entry);
      if (runId !== undefined) return <Failure verdict={verdictOf(runId)} told={toldOf(entry, next)} />;
      if (toldOf(previous, entry) !== undefined) return null;
      return (
        <div class="notice">
          <Markdown text={entry.text} />
        </div>
      );
    }
  }
}

/** A command, or a message that was refused, dropped or cancelled: no turn has it, but a person did write it. */
function isAside({ inTranscript, timeline }: MessageRow): boolean {
  const fate = timeline.at(-1)?.fate ?? "received";
  // Of a dropped message the transcript has at most a line of summary, which only the model reads.
  return fate === "dropped" || (!inTranscript && fate !== "duplicate" && (isFinal(fate) || fate === "replying"));
}

interface TranscriptProps {
  conversation: Conversation;
  entries: ChatEntry[];
  rows: Rows;
  /** What came before this time is left out. */
  since: number;
  /** What came after this time is dimmed. */
  until?: number;
  /** People other than the operator write in the session. */
  isShared: boolean;
  onSend(this: void): void;
}

export function Transcript({ entries, rows, since, until = Infinity, ...shared }: TranscriptProps): VNode {
  const verdictOf = (id: number): Verdict | undefined => rows.get(id)?.timeline.findLast(({ at }) => at <= until);
  const failed = new Set(entries.map(failedRun));
  const items = entries.map((entry, index) => ({
    key: `e${entry.id}`,
    at: entry.at,
    node: (
      <Entry
        entry={entry}
        previous={entries[index - 1]}
        next={entries[index + 1]}
        verdictOf={verdictOf}
        resultOf={({ id }) =>
          entries.find((later) => later.id > entry.id && later.role === "tool" && later.callId === id)
        }
        failed={failed}
        {...shared}
      />
    ),
  }));
  const asides = [...rows.values()].filter(isAside).sort((a, b) => a.id - b.id);
  let place = 0;
  for (const row of asides) {
    // Messages that arrive in the same millisecond keep their order.
    place = Math.max(place, items.findLastIndex(({ at }) => at < row.receivedAt) + 1);
    const node = (
      <Aside row={row} verdict={verdictOf(row.id)} isShared={shared.isShared} conversation={shared.conversation} />
    );
    items.splice(place++, 0, { key: `m${row.id}`, at: row.receivedAt, node });
  }
  return (
    <div class="stack" role="log" aria-label="Transcript">
      {items
        .filter(({ at }) => at >= since)
        .map(({ key, at, node }) => (
          <div key={key} class="stack" title={moment(at)} data-later={at > until}>
            {node}
          </div>
        ))}
    </div>
  );
}
