import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { duration } from "../../format.ts";
import { useNow } from "../../hooks.ts";
import { call } from "../../live.ts";
import { approvalInWords, rejectionInWords, revocationInWords } from "../../pairing-words.ts";
import { Empty, Panel } from "../../parts.tsx";
import type { Overview, PairedRow, PairingRow } from "../../protocol.ts";
import { type Action, Card, useActing } from "./card.tsx";
import { Cards } from "./cards.tsx";

type Person = Pick<PairedRow, "channel" | "accountId" | "senderId" | "senderName">;

export const keyOfRequest = ({ channel, accountId, code }: PairingRow): string => `${channel}/${accountId}/${code}`;

export function revoking(label: string, { channel, accountId, senderId }: Person): Action {
  return { label, run: () => call("console.revoke", { channel, accountId, senderId }).then(revocationInWords) };
}

export function approving(label: string, request: PairingRow, notify: boolean): Action {
  const { channel, accountId, code } = request;
  return {
    label,
    async run() {
      const approval = await call("console.approve", { channel, accountId, code, notify });
      return { ...approvalInWords(approval), next: [revoking("Undo", request)] };
    },
  };
}

export function Name({ person }: { person: Person }): VNode {
  return <bdi class="name">{person.senderName ?? person.senderId}</bdi>;
}

export function Whereabouts({ person: { senderId, channel, accountId } }: { person: Person }): VNode {
  return (
    <>
      <bdi>{senderId}</bdi> on {channel}/{accountId}
    </>
  );
}

function Request({ request, notify, keep }: { request: PairingRow; notify: boolean; keep(this: void): void }): VNode {
  const { channel, accountId, code, expiresAt } = request;
  const now = useNow(10_000);
  const reject: Action = {
    label: "Reject",
    async run() {
      const rejection = await call("console.reject", { channel, accountId, code });
      return { ...rejectionInWords(rejection), next: [approving("Approve instead", request, notify)] };
    },
  };
  return (
    <Card
      title={<Name person={request} />}
      about={
        <>
          <Whereabouts person={request} />, expires in {duration(expiresAt - now)}
        </>
      }
      mark={<code class="key">{code}</code>}
      actions={[reject, { ...approving("Approve", request, notify), primary: true }]}
      acting={useActing(keep)}
    />
  );
}

export function PairingRequests({ overview: { pairing, lacksOwner } }: { overview: Overview }): VNode {
  const [notify, setNotify] = useState(true);
  const tools = (
    <label class="muted">
      <input type="checkbox" checked={notify} onChange={() => setNotify(!notify)} /> Tell those approved
    </label>
  );
  const empty = <Empty>Nobody is waiting. A stranger who writes to the bot gets a code and appears here.</Empty>;
  return (
    <Panel title="Pairing requests" tools={tools}>
      <Cards rows={pairing} keyOf={keyOfRequest} empty={empty}>
        {(request, keep) => <Request request={request} notify={notify} keep={keep} />}
      </Cards>
      {pairing.length > 0 && lacksOwner && (
        <p class="hint">There is no owner yet. The first sender that you approve becomes the owner.</p>
      )}
    </Panel>
  );
}
