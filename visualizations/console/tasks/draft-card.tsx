import type { VNode } from "preact";
import { call } from "../live.ts";
import { type Action, Card, useActing } from "../pages/inbox/card.tsx";
import type { DraftRow } from "../task-protocol.ts";
import { Asked, type CardProps, Field, Since, useTyped } from "./fields.tsx";

export function DraftCard({ row, keep }: CardProps<DraftRow>): VNode {
  const { id, to, asked, files, isOutdated } = row;
  const acting = useActing(keep);
  // A text box reports every line's end as a line feed.
  const written = row.text.replace(/\r\n?/g, "\n");
  const [text, setText] = useTyped(`draft:${id}`, written);
  const isEdited = text !== written;
  const discard: Action = {
    label: "Discard",
    run: () => call("console.discardDraft", { id }).then(() => ({ text: `Discarded. Nothing goes to ${to}.` })),
  };
  const send: Action = {
    label: isEdited ? "Send as edited" : "Send",
    primary: true,
    async run() {
      if (isEdited && text.trim() === "") throw new Error("There is no text to send. To send nothing, discard it.");
      await call("console.sendDraft", { id, ...(isEdited && { text }) });
      return { text: `On its way to ${to}.` };
    },
  };
  const type = (typed: string): void => {
    keep();
    setText(typed);
  };
  const label = (
    <>
      Goes to <bdi>{to}</bdi>
    </>
  );
  return (
    <Card title={<bdi>{to}</bdi>} about={<Since row={row} />} actions={[discard, send]} acting={acting}>
      <Asked text={asked} />
      <Field reader="customer" label={label} value={text} isOff={acting.outcome !== undefined} onType={type} />
      {files.length > 0 && <small>With the files: {files.join(", ")}</small>}
      {isOutdated && !acting.outcome && <p class="warning">They have written again since this was drafted.</p>}
    </Card>
  );
}
