import type { VNode } from "preact";
import { moment } from "../format.ts";
import { useView } from "../hooks.ts";
import { Empty, Panel, Pending, Pill } from "../parts.tsx";
import type { ChannelRow, PairedRow, PairingRow } from "../protocol.ts";
import { BlockedPeople } from "./blocks.tsx";
import { Card, useActing } from "./inbox/card.tsx";
import { SomeCards } from "./inbox/cards.tsx";
import { approving, keyOfRequest, Name, revoking, Whereabouts } from "./inbox/pairing.tsx";

type Row = PairedRow | PairingRow;

const keyOf = (row: Row): string =>
  "code" in row ? keyOfRequest(row) : `${row.channel}/${row.accountId}/${row.senderId}/${row.approvedAt}`;

function Person({ row, keep }: { row: Row; keep(this: void): void }): VNode {
  const isRejected = "code" in row;
  return (
    <Card
      title={<Name person={row} />}
      about={
        <>
          <Whereabouts person={row} />,{" "}
          {isRejected ? `until ${moment(row.expiresAt)}` : `since ${moment(row.approvedAt)}`}
        </>
      }
      mark={<Pill name={isRejected ? "rejected" : row.owner ? "owner" : "approved"} />}
      actions={[isRejected ? approving("Approve", row, false) : revoking("Revoke", row)]}
      acting={useActing(keep)}
    />
  );
}

/** Who pairing has let in or keeps out for now, and who is banned. */
export function People({ accounts }: { accounts: ChannelRow[] }): VNode {
  const { data, problem } = useView("people", {});
  const empty = (
    <Empty>
      Nobody has been approved. Requests come to the <a href="#/inbox">inbox</a>.
    </Empty>
  );
  return (
    <>
      <Panel title="Paired people">
        {data ? (
          <SomeCards rows={[...data.rejected, ...data.approved]} keyOf={keyOf} empty={empty}>
            {(row, keep) => <Person row={row} keep={keep} />}
          </SomeCards>
        ) : (
          <Pending problem={problem} />
        )}
      </Panel>
      {data && <BlockedPeople bans={data} accounts={accounts} />}
    </>
  );
}
