import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { moment } from "../format.ts";
import { useView } from "../hooks.ts";
import { Empty, Panel, Pending, Pill } from "../parts.tsx";
import type { PairedRow, PairingRow } from "../protocol.ts";
import { Card, useActing } from "./inbox/card.tsx";
import { Cards } from "./inbox/cards.tsx";
import { approving, keyOfRequest, Name, revoking, Whereabouts } from "./inbox/pairing.tsx";

const AT_ONCE = 25;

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

/** Who pairing has let in, and who it keeps out for now. */
export function People(): VNode {
  const { data, problem } = useView("people", {});
  const [most, setMost] = useState(AT_ONCE);
  const rows = data ? [...data.rejected, ...data.approved] : [];
  const empty = (
    <Empty>
      Nobody has been approved. Requests come to the <a href="#/inbox">inbox</a>.
    </Empty>
  );
  return (
    <Panel title="Paired people">
      {data ? (
        <Cards rows={rows.slice(0, most)} keyOf={keyOf} empty={empty}>
          {(row, keep) => <Person row={row} keep={keep} />}
        </Cards>
      ) : (
        <Pending problem={problem} />
      )}
      {rows.length > most && (
        <footer>
          <span class="grow muted">There are {rows.length - most} more.</span>
          <button type="button" onClick={() => setMost(most * 2)}>
            Show more
          </button>
        </footer>
      )}
    </Panel>
  );
}
