import { z } from "zod";
import { isFinal, type Verdict } from "../../../machines/fate.ts";
import type { AgentStore } from "../../../storage/agent/store.ts";
import type { Views } from "../../../visualizations/console/protocol.ts";
import type { Gateway } from "../../gateway.ts";
import { parseRef, type RowRef } from "../../operator/refs.ts";
import { unansweredPage, unansweredQuery } from "../../operator/unanswered.ts";
import type { View } from "./watch.ts";

const viewParams = unansweredQuery.extend({ follow: z.array(z.string()).max(200).default([]) });

type Data = Views["unanswered"]["data"];

function verdictOf({ messages, outbox }: AgentStore, { kind, id }: RowRef): Verdict | undefined {
  if (kind === "message") return messages.stateOf(id)?.timeline.at(-1);
  const send = outbox.stateOf(id);
  if (send?.status === "sent") return { fate: "answered", reason: "it was delivered" };
  if (send?.status === "failed") return { fate: "failed", reason: `it could not be delivered: ${send.error}` };
  return send?.status === "withdrawn" ? { fate: "stopped", reason: "it was withdrawn" } : undefined;
}

/** One page of what got no answer, and what has become of the retries that its watcher has asked for. */
export function unansweredView({ stores, operator, host, feed, clock }: Gateway, params: unknown): View<Data> {
  const { follow, ...query } = viewParams.parse(params);
  const retries = follow.map((name) => ({ name, ...parseRef(name) }));
  let isCaughtUp = false;

  function read(): Data {
    isCaughtUp = true;
    const followed: Data["followed"] = {};
    for (const retry of retries) {
      const store = stores.agents().find(({ agentId }) => agentId === retry.agentId);
      const verdict = store && verdictOf(store, retry);
      if (verdict) followed[retry.name] = verdict;
    }
    return { ...unansweredPage(operator, query, clock.now()), followed };
  }

  return {
    subscribe(changed) {
      const listener = ({ verdict: { fate }, messageId }: { verdict: Verdict; messageId: number }): void => {
        if ((isFinal(fate) && fate !== "answered") || retries.some(({ id }) => id === messageId)) changed();
      };
      feed.on("fate", listener);
      const unfollow = host.reader.follow("all");
      return () => {
        feed.off("fate", listener);
        unfollow();
      };
    },
    read: () => (isCaughtUp ? read() : host.reader.read("all", read)),
  };
}
