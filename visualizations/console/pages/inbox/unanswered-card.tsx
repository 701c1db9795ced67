import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { isFinal, type Verdict } from "../../../../machines/fate.ts";
import { ago, moment } from "../../format.ts";
import { hrefOf, useNow } from "../../hooks.ts";
import { call } from "../../live.ts";
import { Pill, WithCode } from "../../parts.tsx";
import type { UnansweredRow } from "../../protocol.ts";
import { type Action, Card, type Outcome, useActing } from "./card.tsx";

const HEARD: readonly Verdict["fate"][] = ["answered", "merged", "steered"];

/** How far a retry has got. */
function progressOf(verdict: Verdict | undefined): Outcome {
  if (!verdict || !isFinal(verdict.fate)) return { text: "Trying again…" };
  const { fate, reason, key } = verdict;
  if (HEARD.includes(fate)) return { text: `Tried again, and ${fate}: ${reason}.` };
  return { text: "Tried again.", warning: `It got no answer (${fate}): ${reason}${key ? ` (\`${key}\`)` : ""}.` };
}

function About({ row }: { row: UnansweredRow }): VNode {
  const { id, sender, room, channel, accountId, at, sessionKey, startedBy, to } = row;
  const now = useNow(10_000);
  const isInNoChat = startedBy !== undefined && channel === "webchat";
  return (
    <>
      {sender && <bdi>{[sender.username && `@${sender.username}`, sender.id].filter(Boolean).join(", ")}</bdi>}
      {startedBy &&
        (isInNoChat ? (
          "For its session only"
        ) : (
          <>
            For <bdi>{room ?? to}</bdi>
          </>
        ))}
      {room !== undefined && !startedBy && (
        <>
          {" "}
          in <bdi>{room}</bdi>
        </>
      )}
      {!isInNoChat && ` on ${channel}/${accountId}`} · <time title={moment(at)}>{ago(now - at)}</time> ·{" "}
      {sessionKey ? (
        <a href={hrefOf("sessions", { key: sessionKey })} title="Open its session">
          {id}
        </a>
      ) : (
        id
      )}
    </>
  );
}

export function UnansweredCard(props: {
  row: UnansweredRow;
  keep(this: void): void;
  /** The latest fate of each retry that `follow` was told of. */
  followed: Record<string, Verdict>;
  follow(this: void, id: string): void;
}): VNode {
  const { row, keep, followed, follow } = props;
  const { id, sender, to, fate, text, reply, reason, key, advice, obstacle, caveat, waits } = row;
  const acting = useActing(keep);
  const [copy, setCopy] = useState<string>();
  const retry: Action = {
    label: reply !== undefined ? "Send again" : caveat ? "Retry the excerpt" : "Retry",
    primary: waits,
    async run() {
      const retried = await call("console.retry", { id });
      follow(retried.id);
      setCopy(retried.id);
      return progressOf(undefined);
    },
  };
  const retries = obstacle ? [] : [retry];
  const dismiss: Action = {
    label: "Dismiss",
    run: () => call("console.dismiss", { id }).then(() => ({ text: "Dismissed.", next: retries })),
  };
  // Its buttons stay as they were when one was pressed.
  const [offersDismissal] = useState(waits);
  // A copy that fails gets a card of its own. A reply that is sent again has only this one.
  const next = copy === id && followed[id]?.fate === "failed" ? retries : undefined;

  return (
    <Card
      title={<bdi>{row.startedBy ? `Started by ${row.startedBy}` : (sender?.name ?? sender?.id ?? `To ${to}`)}</bdi>}
      about={<About row={row} />}
      mark={<Pill name={reply === undefined ? fate : "undelivered"} />}
      actions={offersDismissal ? [dismiss, ...retries] : retries}
      acting={copy === undefined ? acting : { ...acting, outcome: { ...progressOf(followed[copy]), next } }}
    >
      {text !== undefined && <blockquote dir="auto">{text || <span class="muted">No text</span>}</blockquote>}
      {reply !== undefined && (
        <blockquote class="reply" dir="auto" aria-label="The reply">
          {reply}
        </blockquote>
      )}
      <p class="why">
        {reason} {key && <code class="key">{key}</code>}
      </p>
      {advice && (
        <p class="muted advice">
          <WithCode text={advice} />
        </p>
      )}
      {(obstacle ?? caveat) && (
        <p class="warning">
          <WithCode text={obstacle ?? caveat ?? ""} />
        </p>
      )}
    </Card>
  );
}
