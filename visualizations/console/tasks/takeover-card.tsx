import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { newKey } from "../chat/conversation.ts";
import { duration } from "../format.ts";
import { useNow } from "../hooks.ts";
import { call } from "../live.ts";
import { type Action, Card, useActing } from "../pages/inbox/card.tsx";
import { Pill } from "../parts.tsx";
import type { Line, TakeoverRow } from "../task-protocol.ts";
import { type CardProps, Field, Since, useTyped } from "./fields.tsx";

const QUEUED = "Your reply waits in the outbox, because the channel is not answering.";

function Lines({ lines }: { lines: Line[] }): VNode {
  const list = useRef<HTMLOListElement>(null);
  useLayoutEffect(() => list.current?.scrollTo(0, list.current.scrollHeight), [lines.at(-1)?.id]);
  return (
    <ol class="lines" ref={list} tabIndex={0} aria-label="The chat">
      {lines.map(({ sender, postedBy, text }, index) => (
        <li key={index} data-incoming={sender !== undefined}>
          <small>
            <bdi>{sender ?? postedBy ?? "The model"}</bdi>
          </small>
          <p dir="auto">{text}</p>
        </li>
      ))}
    </ol>
  );
}

/** `showsChat` is false beside a transcript, which has the same lines. */
export function TakeoverCard({ row, keep, showsChat }: CardProps<TakeoverRow> & { showsChat: boolean }): VNode {
  const { id, sessionKey: key, takenBy, handoffReason, lapsesAt, lines, isOwed } = row;
  const acting = useActing(keep);
  const [text, setText] = useTyped(`reply:${id}`);
  const [warning, setWarning] = useState<string>();
  // After a lost connection the same text may be sent again, and must arrive once.
  const sent = useRef({ text: "", key: "" });
  const now = useNow(10_000);

  const reply: Action = {
    label: `Send to ${row.peer.kind === "direct" ? "them" : "the room"}`,
    primary: true,
    async run() {
      if (text.trim() === "") throw new Error("There is no text to send.");
      if (sent.current.text !== text) sent.current = { text, key: newKey() };
      const { status, error } = await call("console.reply", { key, chat: id, text, idempotencyKey: sent.current.key });
      sent.current = { text: "", key: "" };
      if (status === "failed") throw new Error(`It was not delivered: ${error}`);
      setWarning(status === "queued" ? QUEUED : undefined);
      setText("");
      return undefined;
    },
  };
  const take: Action = {
    label: "Take it",
    run: () => call("console.takeOver", { key, chat: id }).then(() => undefined),
  };
  const release: Action = {
    label: "Hand back",
    run: () =>
      call("console.release", { key, chat: id }).then((released) => ({
        text: `The model has the chat with ${row.with} again.`,
        warning: released.warning,
      })),
  };
  const type = (typed: string): void => {
    keep();
    setText(typed);
  };
  const about = (
    <>
      {takenBy ? `With ${takenBy}` : "The model asks for a person"} · <Since row={row} />
      {lapsesAt !== undefined && ` · lapses in ${duration(lapsesAt - now)}`}
    </>
  );
  const label = (
    <>
      Goes to <bdi>{row.with}</bdi>, and not to the model
    </>
  );
  return (
    <Card
      title={<bdi>{row.with}</bdi>}
      about={about}
      mark={isOwed && !acting.outcome && <Pill name="waiting" tone="wait" />}
      actions={[release, ...(takenBy ? [] : [take]), reply]}
      acting={acting}
    >
      {handoffReason && <p dir="auto">The model's reason: {handoffReason}</p>}
      {showsChat && lines.length > 0 && <Lines lines={lines} />}
      <Field
        reader="customer"
        label={label}
        value={text}
        isOff={acting.isBusy || acting.outcome !== undefined}
        onType={type}
        onSend={() => acting.start(reply)}
      />
      {warning && <p class="warning">{warning}</p>}
    </Card>
  );
}
