import type { OutboxState } from "../../../storage/agent/outbox.ts";
import type { AgentStore } from "../../../storage/agent/store.ts";
import type { StoredEntry } from "../../../storage/agent/transcript.ts";

/** What a call of the message tool put in the outbox. The entry is the call's result. */
export function sendsOf({ outbox }: AgentStore, { id, turn, entry }: StoredEntry): OutboxState[] {
  if (entry.role !== "toolResult" || entry.toolName !== "message" || entry.isError || turn === null) return [];
  // A call's key is the entry that holds it and the call's ID, which a model may use again.
  const sends = outbox.ofTurn(turn).filter(({ callKey }) => {
    const holder = Number.parseInt(callKey ?? "");
    return holder < id && callKey === `${holder}/${entry.toolCallId}`;
  });
  return sends.filter(({ callKey }) => callKey === sends.at(-1)?.callKey);
}
