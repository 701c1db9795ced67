import type { VNode } from "preact";
import { type Fate, isFinal } from "../../../machines/fate.ts";
import { duration } from "../format.ts";
import { hrefOf, useNow } from "../hooks.ts";
import { Empty, Panel, Pending, Pill } from "../parts.tsx";
import { type ChannelRow, type Overview, type StuckSends, UNANSWERED_FATES } from "../protocol.ts";
import { HOLDS_STILL } from "./inbox/cards.tsx";
import { People } from "./people.tsx";

function Stuck({ sends: { unsent, more, since, error } }: { sends: StuckSends }): VNode {
  const now = useNow(1000);
  return (
    <small class="trouble">
      {more && "At least "}
      {unsent.toLocaleString()} {unsent === 1 ? "message waits" : "messages wait"} to be sent
      {since !== undefined && `, and one has been failing for ${duration(now - since)}: `}
      <bdi>{error}</bdi> <a href={hrefOf("machines", { machine: "delivery" })}>See the deliveries</a>
    </small>
  );
}

function Health({ channels }: { channels: ChannelRow[] }): VNode {
  return (
    <Panel title="Channel health">
      <ul class="rows roomy">
        {channels.map(({ channel, accountId, state, problem, warnings, stuck }) => (
          <li key={`${channel}/${accountId}`} class={stuck && "stuck"}>
            <span class="grow">
              <span class="name">{channel}</span> <span class="muted">{accountId}</span>
              {state !== "connected" && problem && <small>{problem}</small>}
              {stuck && <Stuck sends={stuck} />}
              {warnings?.map((warning) => (
                <small key={warning} class="warning">
                  Warning: <bdi>{warning}</bdi>
                </small>
              ))}
            </span>
            <Pill name={stuck && state === "connected" ? "stuck" : state} />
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
            <dd>
              {UNANSWERED_FATES.some((one) => one === fate) ? (
                <a href={hrefOf("inbox", { fate })} aria-label={`${count} ${fate}: see them in the inbox`}>
                  {count.toLocaleString()}
                </a>
              ) : (
                count.toLocaleString()
              )}
            </dd>
          </div>
        ))}
      </dl>
    </Panel>
  );
}

export function Channels({ data, problem }: { data?: Overview; problem?: string }): VNode {
  return (
    <main class="page narrow" {...HOLDS_STILL}>
      {data ? (
        <>
          <Health channels={data.channels} />
          <FateCounts fates={data.fates} />
          <People accounts={data.channels} />
        </>
      ) : (
        <Pending problem={problem} />
      )}
    </main>
  );
}
