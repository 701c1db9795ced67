import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Verdict } from "../../../machines/fate.ts";
import { describeFate } from "../../chat/replies.ts";
import type { MessageRow } from "../protocol.ts";
import type { Conversation } from "./conversation.ts";

interface SaidProps extends Pick<MessageRow, "channel" | "sender" | "text" | "startedBy"> {
  verdict: Verdict | undefined;
  /** Stands above the operator's own message, where other people write in the session too. */
  ownLabel: string | false;
  /** Nothing has acted on it. */
  isUntaken?: boolean;
  children?: ComponentChildren;
}

export function StartedBy({ what }: { what: string }): VNode {
  return (
    <small>
      Started by <bdi>{what}</bdi>
    </small>
  );
}

/** One person's message, and why it went unanswered if it did. */
export function Said(props: SaidProps): VNode {
  const { channel, sender, text, startedBy, verdict, ownLabel, isUntaken, children } = props;
  const isElsewhere = channel !== "webchat" || startedBy !== undefined;
  const isCancelled = isUntaken && verdict?.fate === "stopped";
  const unanswered = isCancelled ? "Cancelled: the model never got it" : verdict && describeFate(verdict);
  return (
    <div class="said" data-elsewhere={isElsewhere} data-cancelled={isCancelled}>
      {startedBy && <StartedBy what={startedBy} />}
      {isElsewhere && !startedBy && (
        <small>
          <bdi>{sender}</bdi> on {channel}
        </small>
      )}
      {!isElsewhere && ownLabel && <small>{ownLabel}</small>}
      {text !== "" && <p dir="auto">{text}</p>}
      {children}
      {verdict?.fate === "steered" && <small>Joined the run</small>}
      {unanswered && <small data-fate={verdict?.fate}>{unanswered}</small>}
    </div>
  );
}

interface AsideProps extends Pick<SaidProps, "verdict"> {
  isShared: boolean;
  row: MessageRow;
  conversation: Conversation;
}

/** A message that the transcript does not have. Its row holds only the start of a long text. */
export function Aside({ row, verdict, isShared, conversation }: AsideProps): VNode {
  const { id, channel, sender, text, isCut, timeline } = row;
  const [whole, setWhole] = useState<string>();
  useEffect(() => {
    if (isCut) conversation.textOf(id).then(setWhole, () => {});
  }, [id, text]);
  // A command, too, is stopped if its answer is withdrawn, but by then it has done its work.
  const wasCarriedOut = timeline.some(({ fate }) => fate === "replying");
  return (
    <Said
      channel={channel}
      sender={sender}
      startedBy={row.startedBy}
      text={(isCut && whole) || text}
      verdict={verdict}
      ownLabel={isShared && "Operator"}
      isUntaken={!wasCarriedOut}
    />
  );
}
