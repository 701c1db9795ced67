import { agentText } from "../../machines/message.ts";
import type { StoredMessage } from "../../storage/agent/messages.ts";
import type { OutboxEntry } from "../../storage/agent/outbox.ts";
import type { AgentStore } from "../../storage/agent/store.ts";
import { sendRef } from "./refs.ts";
import { messageRef } from "./sessions.ts";
import { startedBy } from "./started-by.ts";

/** A message whose turn failed or that was set aside or dropped, or a send that was given up. */
export interface Failure {
  id: string;
  kind: "failed" | "set_aside" | "dropped" | "undelivered";
  at: number;
  channel: string;
  to: string;
  text: string;
  reason: string;
  /** What began a turn that nobody typed. */
  startedBy?: string;
}

function ofMessage(agentId: string, stored: StoredMessage): Failure {
  const { id, fate, receivedAt: at, message, prompt, timeline } = stored;
  const kind = fate === "failed" || fate === "dropped" ? fate : "set_aside";
  const reason = timeline.at(-1)?.reason ?? "";
  const { channel, to } = (prompt?.trigger && prompt.address) ?? { channel: message.channel, to: message.peer.id };
  const text = String(agentText(message));
  return { id: messageRef(agentId, id), kind, at, channel, to, text, reason, startedBy: startedBy(stored) };
}

function ofSend(agentId: string, { id, createdAt: at, address, chunk, error }: OutboxEntry): Failure {
  const text = chunk.content.text || `[${chunk.media?.kind}]`;
  const { channel, to } = address;
  return { id: sendRef(agentId, id), kind: "undelivered", at, channel, to, text, reason: error ?? "" };
}

/** The newest `limit`, oldest first, which is the order to retry them in. */
export function failuresIn(stores: readonly AgentStore[], limit: number): Failure[] {
  return stores
    .flatMap(({ agentId, messages, outbox }) => [
      ...messages.unanswered(limit).map((stored) => ofMessage(agentId, stored)),
      ...outbox.undelivered(limit).map((send) => ofSend(agentId, send)),
    ])
    .reverse()
    .sort((a, b) => a.at - b.at)
    .slice(-limit);
}
