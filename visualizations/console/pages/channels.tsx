import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type Fate, isFinal } from "../../../machines/fate.ts";
import { duration } from "../format.ts";
import { hrefOf, useNow } from "../hooks.ts";
import { call } from "../live.ts";
import { Empty, Panel, Pending, Pill, Problem } from "../parts.tsx";
import type { ChannelRow, Overview, PairingRow } from "../protocol.ts";

function Pairing({ pairing, lacksOwner }: Overview): VNode {
  const now = useNow(10_000);
  const [notify, setNotify] = useState(true);
  const [outcome, setOutcome] = useState<{ pending?: true; approved?: string; problem?: string }>({});
  const approve = ({ channel, accountId, code }: PairingRow): void => {
    setOutcome({ pending: true });
    call("console.approve", { channel, accountId, code, notify }).then(
      ({ senderId, owner }) =>
        setOutcome({ approved: `Approved ${channel}:${senderId}${owner ? ", who is now the owner" : ""}.` }),
      ({ message }: Error) => setOutcome({ problem: message }),
    );
  };
  const tools = pairing.length > 0 && (
    <label class="muted">
      <input type="checkbox" checked={notify} onChange={() => setNotify(!notify)} /> Tell the sender
    </label>
  );

  return (
    <Panel title="Pairing requests" tools={tools}>
      <Problem text={outcome.problem} />
      <p class="success" role="status">
        {outcome.approved}
      </p>
      {pairing.length === 0 && (
        <Empty>Nobody is waiting. A stranger who writes to the bot gets a code and appears here.</Empty>
      )}
      {pairing.length > 0 && lacksOwner && (
        <p class="hint">There is no owner yet. The first sender that you approve becomes the owner.</p>
      )}
      <ul class="rows roomy">
        {pairing.map((request) => (
          <li key={`${request.channel}/${request.accountId}/${request.code}`}>
            <span class="grow">
              <bdi class="name">{request.senderName ?? request.senderId}</bdi>
              <small>
                <bdi>{request.senderId}</bdi> on {request.channel}/{request.accountId}, expires in{" "}
                {duration(request.expiresAt - now)}
              </small>
            </span>
            <code class="key">{request.code}</code>
            <button type="button" class="primary" disabled={outcome.pending} onClick={() => approve(request)}>
              Approve
            </button>
          </li>
        ))}
      </ul>
    </Panel>
  );
}

function Health({ channels }: { channels: ChannelRow[] }): VNode {
  return (
    <Panel title="Channel health">
      <ul class="rows roomy">
        {channels.map(({ channel, accountId, state, problem, warnings }) => (
          <li key={`${channel}/${accountId}`}>
            <span class="grow">
              <span class="name">{channel}</span> <span class="muted">{accountId}</span>
              {state !== "connected" && problem && <small>{problem}</small>}
              {warnings?.map((warning) => (
                <small key={warning} class="warning">
                  Warning: <bdi>{warning}</bdi>
                </small>
              ))}
            </span>
            <Pill name={state} />
            <a href={hrefOf("machines", { machine: "connection", actor: `${channel}/${accountId}` })}>Chart</a>
          </li>
        ))}
      </ul>
      {channels.length < 2 && (
        <Empty>
          To connect a chat platform, add it under <code>channels</code> in the config.
        </Empty>
      )}
    </Panel>
  );
}

function FateCounts({ fates }: Pick<Overview, "fates">): VNode {
  const counts = Object.entries(fates).filter(([fate]) => isFinal(fate as Fate));
  return (
    <Panel title="Fates since the gateway started">
      {counts.length === 0 && <Empty>No message has reached its fate yet.</Empty>}
      <dl class="counts">
        {counts.map(([fate, count]) => (
          <div key={fate}>
            <dt>
              <Pill name={fate} />
            </dt>
            <dd>{count.toLocaleString()}</dd>
          </div>
        ))}
      </dl>
    </Panel>
  );
}

export function Channels({ data, problem }: { data?: Overview; problem?: string }): VNode {
  return (
    <main class="page narrow">
      {data ? (
        <>
          <Pairing {...data} />
          <Health channels={data.channels} />
          <FateCounts fates={data.fates} />
        </>
      ) : (
        <Pending problem={problem} />
      )}
    </main>
  );
}
