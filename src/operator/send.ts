import { z } from "zod";
import { platformId } from "../../channels/fields.ts";
import type { ChannelRegistry } from "../../channels/registry.ts";
import { type Chunk, postedBy, type Reply } from "../../machines/chunk.ts";
import type { Address } from "../../machines/message.ts";
import type { HookChain } from "../agent/hooks/chain.ts";
import { checkOperatorSend } from "../agent/hooks/operator-send.ts";
import type { SessionPorts } from "../agent/ports.ts";
import type { Config } from "../config/schema.ts";
import type { Reader, Writer } from "../decisions/decision.ts";
import { outboxScope } from "../decisions/scope-keys.ts";
import type { Stores } from "../decisions/stores.ts";
import type { Deliveries, Outcome } from "../outbound/deliveries.ts";
import { type OutboxPorts, post } from "../outbound/outbox.ts";
import { chunksOfText } from "../outbound/reply-chunks.ts";
import { mainSessionKey } from "../routing/session-key.ts";
import { resolveTarget, type TargetRequest } from "../routing/targets.ts";
import { chosenAgent } from "./sessions.ts";

const optionalId = platformId.optional();

export const sendInput = z.object({
  text: z.string(),
  channel: optionalId,
  to: optionalId,
  accountId: optionalId,
  threadId: optionalId,
  agentId: optionalId,
});

export interface SendPorts {
  config(): Config;
  channels: ChannelRegistry;
  stores: Stores;
  hooks: HookChain;
  reader: Reader;
  writer: Writer<OutboxPorts & SessionPorts>;
  deliveries: Pick<Deliveries, "outcome">;
}

export type SendResult = Outcome & {
  address: Address;
  /** The text was too long for messages, and went as a file or was cut. */
  overflow?: "file" | "cut";
};

/** A send that is in the outbox. */
export interface Posting extends Pick<SendResult, "address" | "overflow"> {
  ids: number[];
}

export function postingOf({ address, chunks }: Reply, ids: number[]): Posting {
  return { address, ids, overflow: chunks.find((chunk) => chunk.overflow)?.overflow };
}

/** Waits until a send has gone out, has failed or is held up. */
export async function resultOf(
  ports: SendPorts,
  scope: string,
  { address, ids, overflow }: Posting,
): Promise<SendResult> {
  return { ...(await ports.deliveries.outcome(scope, address, ids)), address, ...(overflow && { overflow }) };
}

export const forward = (address: Address, chunks: Chunk[]): Reply => ({
  kind: "forward",
  address,
  turn: null,
  callKey: null,
  chunks,
});

async function send(ports: SendPorts, agentId: string, reply: Reply): Promise<SendResult> {
  const scope = outboxScope(agentId);
  return resultOf(ports, scope, postingOf(reply, await ports.writer.request(scope, post, reply)));
}

/** Sends the gateway's own words, which no session is told of. */
export async function sendTo(ports: SendPorts, agentId: string, address: Address, text: string): Promise<SendResult> {
  const chunks = chunksOfText({ config: ports.config(), channels: ports.channels }, address, text);
  return send(ports, agentId, forward(address, chunks));
}

/** What the request leaves out comes from the last route of the agent's main session. */
export async function sendText(
  ports: SendPorts,
  request: TargetRequest & { text: string; agentId?: string },
): Promise<SendResult> {
  const config = ports.config();
  const agentId = chosenAgent(config, request.agentId);
  const key = mainSessionKey(config, agentId);
  const { channels, stores, reader } = ports;
  const lastRoute = await reader.read([key], () => stores.agent(agentId).sessions.get(key)?.lastRoute);
  const address = resolveTarget(config, channels, request, lastRoute);
  const chunks = chunksOfText({ config, channels }, address, request.text);
  await checkOperatorSend(ports.hooks, { agentId, destination: address, text: request.text });
  return send(ports, agentId, forward(address, postedBy({ name: "an operator" }, chunks)));
}
