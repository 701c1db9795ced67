import type { VNode } from "preact";
import { duration } from "../format.ts";
import { useNow } from "../hooks.ts";
import { call } from "../live.ts";
import { type Action, Card, useActing } from "../pages/inbox/card.tsx";
import type { ApprovalRow } from "../task-protocol.ts";
import { Asked, type CardProps, Field, Since, useTyped } from "./fields.tsx";

export function ApprovalCard({ row, keep }: CardProps<ApprovalRow>): VNode {
  const { id, tool, from, asked, exactArguments, expiresAt } = row;
  const acting = useActing(keep);
  const [reason, setReason] = useTyped(`reason:${id}`);
  const left = expiresAt - useNow(10_000);
  const deny: Action = {
    label: "Deny",
    run: () => call("console.denyCall", { id, reason }).then(() => ({ text: `Denied ${tool}. The model is told.` })),
  };
  const approve: Action = {
    label: "Approve",
    primary: true,
    run: () => call("console.approveCall", { id }).then(() => ({ text: `Approved ${tool} for ${from}, this once.` })),
  };
  const about = (
    <>
      For <bdi>{from}</bdi> · <Since row={row} /> · expires in {duration(left)}
    </>
  );
  return (
    <Card title={<code>{tool}</code>} about={about} actions={[deny, approve]} acting={acting}>
      <Asked text={asked} />
      <pre class="arguments" aria-label="Arguments">
        {exactArguments}
      </pre>
      <Field
        reader="model"
        label="If you deny it: a reason, for the model"
        value={reason}
        isOff={acting.outcome !== undefined}
        onType={setReason}
      />
    </Card>
  );
}
