import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { BanLists, BanRow, BanTarget, BlockRow, DeniedRow } from "../block-protocol.ts";
import { blockInWords, unblockInWords } from "../block-words.ts";
import { moment } from "../format.ts";
import { call } from "../live.ts";
import { Empty, Panel, Pill } from "../parts.tsx";
import type { ChannelRow } from "../protocol.ts";
import { type Action, Actions, Card, Result, useActing } from "./inbox/card.tsx";
import { SomeCards } from "./inbox/cards.tsx";

type Row = BlockRow | DeniedRow;

/** No undo is offered for a block that was there before. */
export function blocking(label: string, target: BanTarget, reason?: string): Action {
  return {
    label,
    async run() {
      const block = await call("console.block", { ...target, reason });
      return { ...blockInWords(block), next: block.wasBlocked ? [] : [unblocking("Undo", block)] };
    },
  };
}

function unblocking(label: string, { channel, accountId, senderId, reason }: BlockRow): Action {
  const target = { channel, senderId, accountId };
  return {
    label,
    async run() {
      const lifted = await call("console.unblock", target);
      return { ...unblockInWords(lifted), next: [blocking("Block again", target, reason ?? undefined)] };
    },
  };
}

/** For a place that shows a sender, and has no card of its own. */
export function BlockSender({ target }: { target: BanTarget }): VNode {
  const acting = useActing(() => {});
  return (
    <div class="blocking">
      <Actions
        actions={[blocking("Block sender", target)]}
        acting={acting}
        off={acting.isBusy || acting.outcome !== undefined}
      />
      <Result acting={acting} />
    </div>
  );
}

function Where({ row: { senderId, channel, accountId } }: { row: BanRow }): VNode {
  return (
    <>
      <bdi>{senderId}</bdi> on {accountId === null ? channel : `${channel}/${accountId}`}
    </>
  );
}

function Ban({ row, keep }: { row: Row; keep(this: void): void }): VNode {
  const isBlock = "blockedAt" in row;
  return (
    <Card
      title={<bdi class="name">{(isBlock && row.senderName) || row.senderId}</bdi>}
      about={
        <>
          <Where row={row} />,{" "}
          {isBlock ? (
            `since ${moment(row.blockedAt)}`
          ) : (
            <>
              by <code class="key">{row.key}</code>
            </>
          )}
        </>
      }
      mark={<Pill name={isBlock ? "blocked" : "in the config"} tone="bad" />}
      actions={isBlock ? [unblocking("Unblock", row)] : []}
      acting={useActing(keep)}
    >
      {isBlock && row.reason ? (
        <blockquote dir="auto" aria-label="Reason">
          {row.reason}
        </blockquote>
      ) : null}
    </Card>
  );
}

/** Each channel, and its accounts where it has several, as `channel` or `channel/account`. */
function placesOf(accounts: ChannelRow[]): string[] {
  const channels = new Set(accounts.flatMap(({ channel }) => (channel === "webchat" ? [] : channel)));
  return [...channels].flatMap((channel) => {
    const own = accounts.filter((account) => account.channel === channel);
    return [channel].concat(own.length > 1 ? own.map(({ accountId }) => `${channel}/${accountId}`) : []);
  });
}

function BlockForm({ places }: { places: string[] }): VNode {
  const [place, setPlace] = useState<string>();
  const [senderId, setSenderId] = useState("");
  const [reason, setReason] = useState("");
  const acting = useActing(() => {});
  const chosen = places.find((one) => one === place) ?? places[0] ?? "";
  const submit = (event: Event): void => {
    event.preventDefault();
    const [channel = "", accountId] = chosen.split("/");
    const { label, run } = blocking("Block", { channel, accountId, senderId }, reason);
    // What was refused stays, to be corrected.
    const runAndClear: Action["run"] = async () => {
      const outcome = await run();
      setSenderId("");
      setReason("");
      return outcome;
    };
    acting.start({ label, run: runAndClear });
  };
  return (
    <form class="blocking" aria-label="Block a sender" onSubmit={submit}>
      <div class="fields">
        <label>
          Channel
          <select value={chosen} onChange={(event) => setPlace(event.currentTarget.value)}>
            {places.map((one) => (
              <option key={one}>{one}</option>
            ))}
          </select>
        </label>
        <label>
          Sender ID
          <input
            type="text"
            required
            autocomplete="off"
            autocapitalize="off"
            spellcheck={false}
            value={senderId}
            onInput={(event) => setSenderId(event.currentTarget.value)}
          />
        </label>
        <label>
          Reason (optional)
          <input
            type="text"
            dir="auto"
            autocomplete="off"
            value={reason}
            onInput={(event) => setReason(event.currentTarget.value)}
          />
        </label>
        <button type="submit" aria-disabled={acting.isBusy}>
          Block
        </button>
      </div>
      <Result acting={acting} />
    </form>
  );
}

const keyOf = (row: Row): string =>
  JSON.stringify([row.channel, row.accountId, row.senderId, "key" in row ? row.key : row.blockedAt]);

export function BlockedPeople({ bans, accounts }: { bans: BanLists; accounts: ChannelRow[] }): VNode {
  const places = placesOf(accounts);
  const empty = <Empty>Nobody is blocked. A blocked sender gets no answer, and the model never hears from them.</Empty>;
  return (
    <Panel title="Blocked people">
      {places.length > 0 && <BlockForm places={places} />}
      <SomeCards rows={[...bans.blocks, ...bans.denyFrom]} keyOf={keyOf} empty={empty}>
        {(row, keep) => <Ban row={row} keep={keep} />}
      </SomeCards>
    </Panel>
  );
}
