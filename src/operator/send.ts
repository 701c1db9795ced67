import type { ChannelRegistry } from "../../channels/registry.ts";
import type { Address } from "../../machines/message.ts";
import type { Config } from "../config/schema.ts";
import type { Reader, Writer } from "../decisions/decision.ts";
import { outboxScope } from "../decisions/scope-keys.ts";
import type { Stores } from "../decisions/stores.ts";
import { UserError } from "../errors.ts";
import type { Deliveries, Outcome } from "../outbound/deliveries.ts";
import { type OutboxPorts, post } from "../outbound/outbox.ts";
import { chunkOptions, chunksOf } from "../outbound/reply-chunks.ts";
import { mainSessionKey } from "../routing/session-key.ts";
import { resolveTarget, type TargetRequest } from "../routing/targets.ts";
import { chosenAgent } from "./sessions.ts";

export interface SendPorts {
  config(): Config;
  channels: ChannelRegistry;
  stores: Stores;
  reader: Reader;
  writer: Writer<OutboxPorts>;
  deliveries: Pick<Deliveries, "outcome">;
}

export type SendResult = Outcome & {
  address: Address;
  /** The text was too long for messages, and went as a file or was cut. */
  overflow?: "file" | "cut";
};

/** Sends an operator's text through the outbox, and waits until it has gone out, has failed or is held up. */
export async function sendTo(ports: SendPorts, agentId: string, address: Address, text: string): Promise<SendResult> {
  const { channels, writer, deliveries } = ports;
  const chunks = chunksOf({ markdown: text }, chunkOptions(ports.config(), channels, address));
  if (chunks.length === 0) throw new UserError("There is no text to send.");
  const scope = outboxScope(agentId);
  const ids = await writer.request(scope, post, { kind: "forward", address, turn: null, callKey: null, chunks });
  const overflow = chunks.find((chunk) => chunk.overflow)?.overflow;
  return { ...(await deliveries.outcome(scope, address, ids)), address, ...(overflow && { overflow }) };
}

/** What the request leaves out comes from the last route of the agent's main session. */
export async function sendText(
  ports: SendPorts,
  request: TargetRequest & { text: string; agentId?: string },
): Promise<SendResult> {
  const config = ports.config();
  const agentId = chosenAgent(config, request.agentId);
  const key = mainSessionKey(config, agentId);
  return ports.reader.read([key], () => {
    const lastRoute = ports.stores.agent(agentId).sessions.get(key)?.lastRoute;
    return sendTo(ports, agentId, resolveTarget(config, ports.channels, request, lastRoute), request.text);
  });
}
