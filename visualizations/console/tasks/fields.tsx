import type { ComponentChildren, VNode } from "preact";
import { useId, useState } from "preact/hooks";
import { draftOf, saveDraft } from "../chat/drafts.ts";
import { ago, moment } from "../format.ts";
import { hrefOf, useNow } from "../hooks.ts";
import type { TaskView } from "../task-protocol.ts";

export interface CardProps<Row> {
  row: Row;
  /** Keeps the card on the screen, whatever becomes of its task. */
  keep(this: void): void;
}

/** Text that outlasts a reload, until it is set to nothing or to `initial`. */
export function useTyped(name: string, initial = ""): [text: string, set: (text: string) => void] {
  const [text, setText] = useState(() => draftOf(name) || initial);
  const set = (typed: string): void => {
    saveDraft(name, typed === initial ? "" : typed);
    setText(typed);
  };
  return [text, set];
}

/** A box whose label and colour say who will read what is typed. */
export function Field(props: {
  reader: "customer" | "model";
  label: ComponentChildren;
  value: string;
  isOff: boolean;
  onType(this: void, text: string): void;
  onSend?(this: void): void;
}): VNode {
  const { reader, label, value, isOff, onType, onSend } = props;
  const id = useId();
  const press = ({ key, ctrlKey, metaKey }: KeyboardEvent): void => {
    if (key === "Enter" && (ctrlKey || metaKey)) onSend?.();
  };
  return (
    <div class="field" data-reader={reader}>
      <label for={id}>{label}</label>
      <textarea
        id={id}
        rows={1}
        dir="auto"
        value={value}
        readOnly={isOff}
        onInput={(event) => onType(event.currentTarget.value)}
        onKeyDown={press}
      />
    </div>
  );
}

/** When it began, and the way to its session. */
export function Since({ row: { id, createdAt, sessionKey } }: { row: TaskView }): VNode {
  return (
    <>
      <time title={moment(createdAt)}>{ago(useNow(10_000) - createdAt)}</time> ·{" "}
      <a href={hrefOf("sessions", { key: sessionKey })} title="Open its session">
        {id}
      </a>
    </>
  );
}

export const Asked = ({ text }: { text: string | undefined }): VNode | null =>
  text ? (
    <blockquote dir="auto" aria-label="Their message">
      {text}
    </blockquote>
  ) : null;
