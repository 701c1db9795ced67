import { agentText } from "../../machines/message.ts";
import type { StoredMessage } from "../../storage/agent/messages.ts";
import type { OutboxEntry } from "../../storage/agent/outbox.ts";
import { type AgentStore, storedAgentIds } from "../../storage/agent/store.ts";
import type { Reader, Writer } from "../decisions/decision.ts";
import { scopeOfRow } from "../decisions/scope-keys.ts";
import type { Stores } from "../decisions/stores.ts";
import { UserError } from "../errors.ts";
import type { Intake } from "../inbound/intake.ts";
import { resend } from "../outbound/outbox.ts";
import { messageRef } from "./sessions.ts";

/** A message whose turn failed or that was set aside or dropped, or a send that was given up. */
export interface Failure {
  id: string;
  kind: "failed" | "set_aside" | "dropped" | "undelivered";
  at: number;
  channel: string;
  to: string;
  text: string;
  reason: string;
}

const sendRef = (agentId: string, id: number): string => `${agentId}/send/${id}`;

function parseRef(ref: string): { agentId: string; kind: "message" | "send"; id: number } {
  const [, agentId, send, id] = /^([\w-]+)(\/send)?\/(\d{1,16})$/.exec(ref.trim()) ?? [];
  if (agentId === undefined) throw new UserError(`"${ref}" is not an ID such as main/12 or main/send/7.`);
  return { agentId, kind: send ? "send" : "message", id: Number(id) };
}

function ofMessage(agentId: string, { id, fate, receivedAt: at, message, timeline }: StoredMessage): Failure {
  const kind = fate === "failed" || fate === "dropped" ? fate : "set_aside";
  const reason = timeline.at(-1)?.reason ?? "";
  const { channel, peer } = message;
  return { id: messageRef(agentId, id), kind, at, channel, to: peer.id, text: String(agentText(message)), reason };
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

export interface RetryPorts {
  stores: Stores;
  reader: Reader;
  writer: Writer;
  intake: Pick<Intake, "retry">;
}

/** A message is admitted afresh, as a copy. If its reply was written and only the sending failed, that is repeated. */
export async function retryFailure(ports: RetryPorts, ref: string): Promise<{ id: string }> {
  return ports.reader.read("all", () => retry(ports, ref));
}

async function retry({ stores, writer, intake }: RetryPorts, ref: string): Promise<{ id: string }> {
  const { agentId, kind, id } = parseRef(ref);
  const nothingThere = new UserError(`${ref} is not among the failures. \`chartroom failed list\` shows them.`);
  if (!storedAgentIds(stores.stateDir).includes(agentId)) throw nothingThere;
  const { messages, outbox } = stores.agent(agentId);
  const unanswered = kind === "message" ? messages.findUnanswered(id) : undefined;
  if (unanswered) return { id: messageRef(agentId, (await intake.retry(unanswered)).id) };

  const row = kind === "send" ? outbox.stateOf(id) : messages.stateOf(id);
  const ids = kind === "send" ? [id] : outbox.ofTurn(id).map((send) => send.id);
  if (!row || (await writer.request(scopeOfRow(agentId, row), resend, { ids })) === 0) throw nothingThere;
  return { id: ref.trim() };
}
